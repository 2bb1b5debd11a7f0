import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { vi } from 'vitest'
import { main } from '../../dist/src/cli/main.js'
import { BUILT, folderWith, readJson, run, SAMPLE } from '../support/index.ts'

export const TOKENIZER = resolve(SAMPLE, 'tokenizer')

export function sampleRows(name) {
  return readFileSync(`${SAMPLE}/${name}`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
}

/** Runs the command line in a folder, in this process. */
export async function cli(folder, ...args) {
  const lines: string[] = []
  const spies = (['log', 'error'] as const).map((name) =>
    vi.spyOn(console, name).mockImplementation((line) => lines.push(line)),
  )
  const home = process.cwd()
  process.chdir(folder)
  try {
    return { status: await main(args), output: lines.join('\n') }
  } finally {
    process.chdir(home)
    for (const spy of spies) spy.mockRestore()
  }
}

/** A project that has the package installed. */
export function installedIn(files) {
  const folder = folderWith({ 'package.json': '{}', ...files })
  mkdirSync(`${folder}/node_modules`)
  symlinkSync(resolve('.'), `${folder}/node_modules/vitest-llm-data`, 'junction')
  return folder
}

/** One real Vitest run of all tests in a folder. For each file: how many tests it has, and why they failed. */
export async function runGenerated(folder, env = {}) {
  const linked = `import config from './vitest.config.mts'
    export default { ...config, test: { include: ['*.test.ts'], server: { deps: { external: [${BUILT}] } } } }`
  writeFileSync(`${folder}/linked.mts`, linked)
  const flags = ['--config=linked.mts', '--no-isolate', '--maxWorkers=1', '--outputFile=run.json']
  const { stdout, stderr } = await run(
    process.execPath,
    [resolve('node_modules/vitest/vitest.mjs'), 'run', ...flags, '--reporter=default', '--reporter=json'],
    { cwd: folder, env },
  )
  const files = readJson(`${folder}/run.json`).testResults.map(({ name, status, message, assertionResults }) => [
    /([^/]+)\.test\.ts$/.exec(name)![1],
    {
      status,
      checks: assertionResults.map(({ title }) => title.split(':')[0]),
      failures: [message, ...assertionResults.flatMap(({ failureMessages }) => failureMessages)].join('\n'),
    },
  ])
  return { files: Object.fromEntries(files), output: stdout + stderr }
}

export function errorCodes(text) {
  return [...new Set(Array.from(text.matchAll(/^ *error ([a-z-]+):/gm), ([, code]) => String(code)))].sort()
}
