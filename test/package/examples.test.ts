import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { startHub } from '../support/hub-server.ts'
import { BUILT, fileWith, has, jsonLines, run } from '../support/index.ts'

const AS_NPM_START = 'examples/vitest.config.ts'

/** The same, but Node loads the package, as it does where that is installed. Through Vite it runs far more slowly. */
const asInstalled = () =>
  fileWith(
    'vitest.config.js',
    `import config from '../../${AS_NPM_START}'
    export default { ...config, test: { ...config.test, isolate: false, server: { deps: { external: [${BUILT}] } } } }`,
  )

const runExamples = (args, env = {}, config = asInstalled()) =>
  run(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--config', config, ...args], { env })

test.runIf(has.slow)('the examples pass', async () => {
  // Not those that time a loader against a fixed figure: other tests run beside these.
  const { status, stdout, stderr } = await runExamples(['-t', '^(?!.*throughput)'])
  expect(status, stdout + stderr).toBe(0)
  expect(stdout).toMatch(/polyglot-ko \(candidate\) +2\.269 #1 +3\.022 #1/)
})

test.runIf(has.slow)('the Korean gate fails for GPT-2, and says why', async () => {
  const { status, stderr } = await runExamples(['korean-gate'], { CANDIDATE: 'gpt2' })
  expect(status).toBe(1)
  expect(stderr).toContain('On kmmlu it is #5 by fertility: 8.215, against 2.115 for polyglot-ko.')
})

test.runIf(has.slow)('the Hub gate runs on corpora of its make-up, and refuses a file short of a row', async () => {
  const row = { text: '마을 도서관', char_count: 6, byte_count: 16, word_count: 2 }
  const exam = (rows) => `question,answer,A,B,C,D\n${'배는,1,아침,저녁,겨울,하루\n'.repeat(rows)}`
  const server = await startHub({
    ...Object.fromEntries(Array.from({ length: 8 }, (_, n) => [`dev/${n}.jsonl.gz`, gzipSync(jsonLines([row]))])),
    ...Object.fromEntries(
      Array.from({ length: 45 }, (_, n) => [`data/${n}-test.csv`, exam(n === 0 ? 35_030 - 44 : 1)]),
    ),
  })
  const gate = (config?) =>
    runExamples(['hub-gate'], { DEVELOPMENT: `org/name@${server.commit}`, AUDIT: `org/name@${server.commit}` }, config)
  expect(await gate()).toMatchObject({ status: 0, stdout: expect.stringContaining('kmmlu (audit): 35,030 documents') })
  server.commit = 'f'.repeat(40)
  server.files['data/0-test.csv'] = exam(1)
  expect(await gate(AS_NPM_START)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('holds 45 rows, but expect.rows is 35,030'),
  })
})
