import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { has, PYTHON, SAMPLE } from '../support/index.ts'
import { step, succeed } from '../support/steps.ts'
import { blocksOf, read } from './manual.ts'

const outputOf = (command, args, cwd) => succeed(step(command, args, { cwd }))

const readmeTest = () => /```ts\n([^]*?)```/.exec(readFileSync('README.md', 'utf8'))![1]!

test("the README's test is the quick-start example", () => {
  expect(readmeTest()).toBe(readFileSync('examples/quick-start.test.ts', 'utf8'))
})

/** `init` through npx, then the command that it prints: green, and red once a row is there twice. */
async function startWithInit(from, folder) {
  cpSync(SAMPLE, join(folder, 'data'), { recursive: true })
  const init = ['--yes', `--package=${from}`, 'vitest-llm-data', 'init', 'data/tokenizer', 'data/en.jsonl']
  const printed = (await outputOf('npx', init, folder)).trim().split('\n').at(-1)!
  const green = await step('sh', ['-c', printed], { cwd: folder })
  expect([green.status, green.stdout], green.stderr).toEqual([
    0,
    expect.stringMatching(/Tests +10 passed \| 1 skipped \(11\)/),
  ])

  const rows = readFileSync(join(folder, 'data/en.jsonl'), 'utf8')
  writeFileSync(join(folder, 'data/en.jsonl'), `${rows}${rows.split('\n')[0]}\n`)
  const red = await step('npm', ['test'], { cwd: folder })
  expect([red.status, red.stderr]).toEqual([1, expect.stringContaining('error duplicate: 1 document')])
}

/** The README's first command, which brings no Vitest. */
async function checkAsInReadme(from, folder) {
  const [command] = blocksOf('sh', ['README.md'])[0]!.code.split('\n')
  const [, printed] = /```text\n([^]*?)```/.exec(read('README.md'))!
  cpSync('test/fixtures/readme', folder, { recursive: true })
  const env = { npm_config_yes: 'true' }
  const red = await step('sh', ['-c', command!.replace(/git\+file:\S+/, from)], { cwd: folder, env })
  expect([red.status, red.stdout], red.stderr).toEqual([1, printed])
}

/** The manual's config for pre-commit, with a clone as its repository. */
async function commitWithHook(project, folder) {
  const rev = (await outputOf('git', ['rev-parse', 'HEAD'], project)).trim()
  const config = blocksOf('yaml', ['docs/check.md'])[0]!.code.replace('/path/to/vitest-llm-data', project)
  cpSync(`${SAMPLE}/en.jsonl`, join(folder, 'data/en.jsonl'))
  await outputOf('git', ['init'], folder)
  async function hook(text) {
    writeFileSync(join(folder, '.pre-commit-config.yaml'), text.replace('COMMIT', rev))
    await outputOf('git', ['add', '.'], folder)
    const env = { PRE_COMMIT_HOME: join(folder, '../hooks') }
    return step(resolve(PYTHON), ['-m', 'pre_commit', 'run'], { cwd: folder, env })
  }
  expect(await hook(config)).toMatchObject({ status: 0, stdout: expect.stringContaining('Passed') })
  cpSync(`${SAMPLE}/en.jsonl`, join(folder, 'data/again.jsonl'))
  for (const text of [config, config.split('\n').slice(0, -4).join('\n')])
    expect(await hook(text)).toMatchObject({ status: 1, stdout: expect.stringContaining('error duplicate') })
}

describe.skipIf(!has.install)("in an empty folder, the README's test and init's run", () => {
  // From a copy, because packing builds, and other tests are using dist/.
  async function copyOfProject(folder) {
    const listed = await outputOf('git', ['ls-files', '--cached', '--others', '--exclude-standard'], '.')
    for (const file of listed
      .trim()
      .split('\n')
      .filter((each) => existsSync(each)))
      cpSync(file, join(folder, file))
    return folder
  }
  const origins = {
    async 'npm pack'(project) {
      await outputOf('npm', ['ci', '--ignore-scripts'], project)
      return join(project, (await outputOf('npm', ['pack'], project)).trim().split('\n').at(-1)!)
    },
    async 'a git URL'(project) {
      const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid']
      for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'test']])
        await outputOf('git', args, project)
      return `git+${pathToFileURL(project).href}`
    },
  }

  test.each(Object.entries(origins))('installed from %s', { timeout: 600_000 }, async (_, origin) => {
    const root = mkdtempSync(join(tmpdir(), 'llm-data-'))
    onTestFinished(() => rmSync(root, { recursive: true, force: true }))
    const from = await origin(await copyOfProject(join(root, 'project')))
    if (from.endsWith('.tgz')) await startWithInit(from, join(root, 'newcomer'))
    if (from.endsWith('.tgz')) await checkAsInReadme(from, join(root, 'checker'))
    else await commitWithHook(join(root, 'project'), join(root, 'committer'))
    const user = join(root, 'user')
    mkdirSync(user)
    writeFileSync(join(user, 'package.json'), '{}')
    await outputOf('npm', ['install', '--save-dev', 'vitest', from], user)
    cpSync(SAMPLE, join(user, SAMPLE), { recursive: true })
    writeFileSync(join(user, 'data.test.ts'), readmeTest())

    expect(await outputOf('npx', ['vitest', 'run'], user)).toMatch(/Tests +3 passed \(3\)/)
    expect(await outputOf('npm', ['ls', '--all', '--parseable'], user)).not.toMatch(/onnxruntime|transformers/)

    rmSync(join(user, 'node_modules/vitest'), { recursive: true })
    const withoutVitest = "console.log(typeof (await import('vitest-llm-data')).measureTokenizer)"
    expect(await outputOf(process.execPath, ['--input-type=module', '-e', withoutVitest], user)).toBe('function\n')
  })
})
