import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { expect, test } from 'vitest'
import * as main from 'vitest-llm-data'
import * as presets from 'vitest-llm-data/presets'
import { BUILT, folderWith, has, readJson, run } from '../support/index.ts'
import { ONNX_ENV } from '../support/onnx.ts'
import { folderWithSamples } from './manual-files.ts'
import { blocksOf, read } from './manual.ts'

const IMPORTS = `import { expect, test } from 'vitest'
import { ${Object.keys(main).join(', ')} } from 'vitest-llm-data'
import { ${Object.keys(presets).join(', ')} } from 'vitest-llm-data/presets'
import { z } from 'zod'`

const sourceOf = ({ code }) => /^\/\/ (src\/\S+)\n/.exec(code)?.[1]
const isConfig = ({ code }) => code.includes('export default')
const needsOtherMachines = ({ code }) => /hf:\/\/|Xenova\/|\bray\(/.test(code)

const blocks = blocksOf('ts')
const examples = blocks
  .filter((block) => !sourceOf(block))
  .map(({ name, code }) => ({
    file: `${name}.${isConfig({ code }) ? 'config' : 'test'}.ts`,
    code: /^import /m.test(code) ? code : `${IMPORTS}\ntest('${name}', async () => {\n${code}})\n`,
  }))
const filesOf = (list) => Object.fromEntries(list.map(({ file, code }) => [file, code]))

test.runIf(has.slow)('the new check that the manual shows compiles, once its code is added', async () => {
  const [block] = blocks.filter(sourceOf)
  const folder = folderWith({ 'tsconfig.json': { ...readJson('tsconfig.json'), include: [sourceOf(block)] } })
  cpSync('src', `${folder}/src`, { recursive: true })
  mkdirSync(dirname(`${folder}/${sourceOf(block)}`))
  writeFileSync(`${folder}/${sourceOf(block)}`, block!.code)
  writeFileSync(
    `${folder}/src/core/codes.ts`,
    read('src/core/codes.ts').replace('CODES = {', "$&'too-many-words': rowError,"),
  )
  const { status, stdout } = await run('npx', ['tsc', '--noEmit', '-p', folder])
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' })
})

test('every example compiles against the built package', async () => {
  const folder = folderWith({
    ...filesOf(examples),
    'tsconfig.json': {
      compilerOptions: { module: 'nodenext', types: ['node'], strict: true, skipLibCheck: true, noEmit: true },
    },
  })
  const tsc = await run(process.execPath, ['node_modules/typescript/bin/tsc', '--pretty', 'false', '-p', folder])
  expect(tsc).toMatchObject({ status: 0, stdout: '' })
})

// One example starts a real TRL trainer, twice.
test.skipIf(!has.install)('every example that needs no other machine passes', { timeout: 600_000 }, async () => {
  const local = examples
    .filter((example) => !needsOtherMachines(example))
    .map(({ file, code }) => ({ file, code: code.replace("device: 'cuda'", "device: 'cpu'") }))
  const configs = local.filter(isConfig)
  const folder = folderWithSamples({
    ...filesOf(local),
    // Every config is loaded, and the run uses the one that writes a report.
    'vitest.config.ts': `
      const configs = [${configs.map(({ file }) => `await import('./${file}')`).join(', ')}]
      export default {
        ...configs[${configs.findIndex(({ code }) => code.includes('report:'))}].default,
        test: { include: ['*.test.ts'], isolate: false, maxWorkers: 1, server: { deps: { external: [${BUILT}] } } },
      }`,
  })
  const { status, stdout, stderr } = await run(process.execPath, [resolve('node_modules/vitest/vitest.mjs'), 'run'], {
    cwd: folder,
    env: { ...ONNX_ENV, VIRTUAL_ENV: resolve('.venv'), HF_HOME: resolve(folder, 'cache'), HF_HUB_OFFLINE: '1' },
  })
  expect(status, stdout + stderr).toBe(0)

  const { tests } = readJson(`${folder}/data-report/report.json`)
  const passed = new Set(tests.flatMap(({ file, state }) => (state === 'passed' ? file : [])))
  expect(passed).toEqual(new Set(local.flatMap((example) => (isConfig(example) ? [] : example.file))))
})
