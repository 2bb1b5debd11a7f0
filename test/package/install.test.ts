import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { has, run, SAMPLE } from '../support/index.ts'

async function succeed(command, args, cwd) {
  const { status, stdout, stderr } = await run(command, args, { cwd })
  expect(status, stdout + stderr).toBe(0)
  return stdout
}

const readmeTest = () => /```ts\n([^]*?)```/.exec(readFileSync('README.md', 'utf8'))![1]!

test("the README's test is the quick-start example", () => {
  expect(readmeTest()).toBe(readFileSync('examples/quick-start.test.ts', 'utf8'))
})

/** `init` through npx, then the command that it prints: green, and red once a row is there twice. */
async function startWithInit(from, folder) {
  cpSync(SAMPLE, join(folder, 'data'), { recursive: true })
  const env = { npm_config_prefer_offline: 'true' }
  const init = ['--yes', `--package=${from}`, 'vitest-llm-data', 'init', 'data/tokenizer', 'data/en.jsonl']
  const printed = (await succeed('npx', ['--prefer-offline', ...init], folder)).trim().split('\n').at(-1)!
  const green = await run('sh', ['-c', printed], { cwd: folder, env })
  expect([green.status, green.stdout], green.stderr).toEqual([0, expect.stringMatching(/Tests +9 passed \(9\)/)])

  const rows = readFileSync(join(folder, 'data/en.jsonl'), 'utf8')
  writeFileSync(join(folder, 'data/en.jsonl'), `${rows}${rows.split('\n')[0]}\n`)
  const red = await run('npm', ['test'], { cwd: folder })
  expect([red.status, red.stderr]).toEqual([1, expect.stringContaining('error duplicate: 1 document')])
}

describe.skipIf(!has.install)("in an empty folder, the README's test and init's run", () => {
  // From a copy, because packing builds, and other tests are using dist/.
  async function copyOfProject(folder) {
    const listed = await succeed('git', ['ls-files', '--cached', '--others', '--exclude-standard'], '.')
    for (const file of listed
      .trim()
      .split('\n')
      .filter((each) => existsSync(each)))
      cpSync(file, join(folder, file))
    return folder
  }
  const origins = {
    async 'npm pack'(project) {
      await succeed('npm', ['ci', '--ignore-scripts', '--prefer-offline'], project)
      return join(project, (await succeed('npm', ['pack', '--silent'], project)).trim().split('\n').at(-1)!)
    },
    async 'a git URL'(project) {
      const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid']
      for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'test']])
        await succeed('git', args, project)
      return `git+${pathToFileURL(project).href}`
    },
  }

  test.each(Object.entries(origins))('installed from %s', { timeout: 600_000 }, async (_, origin) => {
    const root = mkdtempSync(join(tmpdir(), 'llm-data-'))
    onTestFinished(() => rmSync(root, { recursive: true, force: true }))
    const from = await origin(await copyOfProject(join(root, 'project')))
    if (from.endsWith('.tgz')) await startWithInit(from, join(root, 'newcomer'))
    const user = join(root, 'user')
    mkdirSync(user)
    writeFileSync(join(user, 'package.json'), '{}')
    await succeed('npm', ['install', '--save-dev', '--prefer-offline', 'vitest', from], user)
    cpSync(SAMPLE, join(user, SAMPLE), { recursive: true })
    writeFileSync(join(user, 'data.test.ts'), readmeTest())

    expect(await succeed('npx', ['vitest', 'run'], user)).toMatch(/Tests +3 passed \(3\)/)
    expect(await succeed('npm', ['ls', '--all', '--parseable'], user)).not.toMatch(/onnxruntime|transformers/)

    rmSync(join(user, 'node_modules/vitest'), { recursive: true })
    const withoutVitest = "console.log(typeof (await import('vitest-llm-data')).measureTokenizer)"
    expect(await succeed(process.execPath, ['--input-type=module', '-e', withoutVitest], user)).toBe('function\n')
  })
})
