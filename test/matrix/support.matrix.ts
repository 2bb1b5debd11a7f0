// `npm run matrix`: the packed package, at both ends of the versions that package.json promises.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { readJson } from '../support/index.ts'
import { step, succeed } from '../support/steps.ts'
import { install, OWN_TESTS, WATCH_TESTS } from './install.ts'

const VERSIONS = [
  { node: '20', vitest: '4.1.4' },
  { node: '24', vitest: '5.1.2' },
]

/** Each test of the project: its state, and for each of its checks the codes. */
const EXPECTED = [
  'concurrent and sound passed toRoundTrip()',
  'concurrent and faulty failed toHaveNoUnknownTokens(unknown-token)',
  'concurrent and negated passed toHaveFertilityBelow(fertility)',
  'concurrent and warned passed toHaveFertilityBelow(flattered-by-unknown-tokens)',
  'conversations passed toBeWellFormedConversations()',
  'text passed toHaveCleanText()',
  'content passed toHaveSoundContent()',
  'template passed toHaveSoundChatTemplate()',
  'lossMask passed toHaveSoundLossMask()',
  'truncation passed toSurviveTruncation()',
  'a preview passed preview()',
  'the plugin raises the timeout passed',
  'the pool is the one that was asked for passed',
  "the fast engine's threads agree with the reference engine passed toRoundTrip()",
  'a sound Python loader passed toHaveShiftConsistency() toSustainThroughput()',
  'a faulty Python loader failed toHaveShiftConsistency(labels-not-shifted)',
]

const outline = (tests) =>
  tests.map(({ names, state, checks, errors }) => {
    const verdicts = checks.map(({ check, findings }) => `${check}(${findings.map(({ code }) => code).join()})`)
    return [names.at(-1).split(':')[0], state, ...verdicts, ...errors].join(' ')
  })

let root, tarball
beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), 'llm-data-'))
  const printed = await succeed(step('npm', ['pack', '--pack-destination', root]))
  tarball = join(root, printed.trim().split('\n').at(-1)!)
})
afterAll(() => rmSync(root, { recursive: true, force: true }))

test.each([
  ['publint@0.3.25', ['--strict']],
  ['@arethetypeswrong/cli@0.18.5', ['--profile', 'esm-only']],
])('%s accepts the package', (tool, flags) => succeed(step('npx', ['--yes', tool, tarball, ...flags], { cwd: root })))

describe.each(VERSIONS)('Vitest $vitest on Node $node', (versions) => {
  let folder, inFolder
  beforeAll(async () => {
    folder = mkdtempSync(join(root, 'user-'))
    inFolder = await install(tarball, folder, versions)
  })

  async function report(args, env = {}) {
    const REPORT = mkdtempSync(join(folder, 'report-'))
    const ran = await inFolder('node', ['node_modules/vitest/vitest.mjs', 'run', ...args], { REPORT, ...env })
    const output = ran.stdout + ran.stderr
    expect(output.match(/\] Report: /g), output).toHaveLength(1)
    expect(output).not.toMatch(/deprecat|Warning:|prevents .* from exiting/i)
    const written = readJson(join(REPORT, 'report.json'))
    expect(written).toMatchObject({
      versions: { vitest: versions.vitest, node: expect.stringMatching(`^${versions.node}\\.`) },
      errors: [],
    })
    return { ...written, status: ran.status, output, page: readFileSync(join(REPORT, 'index.html'), 'utf8') }
  }

  test.each(['forks', 'threads'])('in the %s pool', async (POOL) => {
    const { status, tests, output, page } = await report([], { POOL })
    expect(outline(tests)).toEqual(EXPECTED)
    expect(status).toBe(1)
    expect(output).toMatch(/error unknown-token[^]*examples\/data\/ko\.jsonl:1\b/)
    expect(output).toContain('at batch 7, row 0')
    expect(page).toContain('a faulty Python loader')
  })

  test('as two projects, in two shards whose reports are merged', async () => {
    for (const index of [1, 2]) {
      const { shard, tests } = await report([`--shard=${index}/2`, '--reporter=blob'])
      expect(shard).toEqual({ index, count: 2 })
      expect(tests.length).toBeLessThan(2 * EXPECTED.length)
    }
    const { status, outcome, tests } = await report(['--merge-reports'])
    for (const pool of ['forks', 'threads'])
      expect(outline(tests.filter(({ project }) => project === pool))).toEqual(EXPECTED)
    expect([status, outcome]).toEqual([1, 'failed'])
  })

  test.each([
    ['awaiting, timeouts, retries and snapshots, with and without the plugin', OWN_TESTS],
    ['watch mode', WATCH_TESTS],
  ])('%s', async (_, include) => {
    const own = {
      include,
      testTimeout: 180_000,
      hookTimeout: 180_000,
      setupFiles: ['vitest-llm-data/setup'],
    }
    writeFileSync(join(folder, 'own.config.js'), `export default { test: ${JSON.stringify(own)} }`)
    const printed = await succeed(inFolder('npx', ['vitest', 'run', '--config', 'own.config.js'], {}, 540))
    expect(printed).toContain(`Test Files  ${include.length} passed`)
  })

  test('the command line', async () => {
    expect(await succeed(inFolder('npx', ['--no', 'vitest-llm-data', 'init', 'examples/data/en.jsonl']))).toContain(
      'data.test.ts',
    )
  })

  test.each([
    ['nodenext', 'nodenext'],
    ['preserve', 'bundler'],
  ])('the types, with module %s', async (module, moduleResolution) => {
    const files = ['test/types/api.check.ts', 'vitest.config.js']
    const compilerOptions = { module, moduleResolution, types: ['node'], strict: true, noEmit: true, checkJs: true }
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ files, compilerOptions }))
    const tsc = resolve('node_modules/typescript/bin/tsc')
    const { stdout, stderr } = await inFolder('node', [tsc, '--pretty', 'false', '--listFiles'])
    expect(stdout, stderr).toContain('node_modules/vitest-llm-data/dist/matchers/all.d.ts')
    // Without skipLibCheck, so that our declarations are checked too. Those of other packages are not ours to mend.
    const errors = stdout.split('\n').filter((line) => line.includes('error TS'))
    expect(errors.filter((line) => !/^node_modules\/(?!vitest-llm-data\/)/.test(line))).toEqual([])
  })
})
