import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import { pretrainingSuite } from '../../dist/src/suites/pretraining.js'
import { editedTokenizer, SAMPLE } from '../support/index.ts'
import { runSuite } from '../support/run-suite.ts'
import { runVitest } from '../support/run-vitest.ts'

async function runWith(options) {
  const checks = (await runSuite(pretrainingSuite(options))).filter(({ name }) => name !== 'boundaries')
  const byName = (pick) => Object.fromEntries(checks.map(({ name, reports }) => [name, pick(reports[0])]))
  return {
    states: new Set(checks.map(({ state }) => state)),
    codes: byName(({ findings }) => findings.map(({ code }) => code)),
    reports: byName((report) => report),
  }
}

test('sound data passes every check, and the figures are printed', async () => {
  const { status, tests, output } = await runVitest('pretraining', { plugin: false })
  expect(status).toBe(0)
  const passed = Object.keys(tests).filter((title) => tests[title].reports[0]?.pass)
  expect(passed.map((title) => title.split(':')[0]).join(' ')).toBe(
    'roundTrip unknownTokens charactersPerToken fertility determinism content shape idRange shift lossMask repeats eos packing throughput',
  )
  expect(output).toMatch(
    /A document has [\d.]+ tokens on average \(\d+ to \d+\) and [\d.]+ characters, [\d.]+ per token\./,
  )
})

test('each fault fails its own check, on an endless loader too', async () => {
  const { states, codes, reports } = await runWith({
    tokenizer: `${SAMPLE}/uncased`,
    corpus: corpus(`${SAMPLE}/*.jsonl`),
    async *loader() {
      for (;;) yield await sleep(5, { input_ids: [[7, 999, 0, 0], [7]], labels: [[999, 0, 0, 0], [7]] })
    },
    batches: 3,
    checks: { determinism: false, content: false, eos: { eosId: 2 } },
  })
  expect(states).toEqual(new Set(['failed']))
  expect(codes).toEqual({
    roundTrip: ['round-trip'],
    unknownTokens: ['unknown-token'],
    shape: ['batch-shape'],
    idRange: ['id-out-of-range'],
    shift: ['labels-shifted-twice'],
    lossMask: ['padding-in-loss', 'no-trained-tokens'],
    repeats: ['repeated-sequence'],
    eos: ['eos-ratio'],
    packing: ['packing-efficiency'],
    throughput: ['too-slow'],
  })
  expect(reports.throughput.expected).toBe('at least 30,000 tokens per second')
})

test('take counts documents that are not blank, and only warns about whitespace at the ends', async () => {
  const { states, reports } = await runWith({
    tokenizer: editedTokenizer((file) => (file.pre_tokenizer.add_prefix_space = true)),
    corpus: corpus(function* () {
      for (;;) yield* [{ text: ' \n' }, { text: 'the ferry' }]
    }),
    take: 1000,
  })
  expect(states).toEqual(new Set(['passed']))
  expect(Object.keys(reports)).toEqual(['roundTrip', 'unknownTokens', 'determinism', 'content'])
  expect(reports.roundTrip).toMatchObject({
    checked: 1000,
    findings: [{ code: 'round-trip-whitespace', severity: 'warning', count: 1000 }],
  })
})

test.each([
  [{ tokenizer: 'a' }, 'there is nothing to check'],
  [{ corpus: 'a' }, 'the option tokenizer is required'],
  [{ tokenizer: 'a', corpus: 'a', limit: 5 }, 'unknown option "limit"'],
  [{ tokenizer: 'a', corpus: 'a', checks: { speed: false } }, 'in checks: unknown option "speed"'],
  [{ tokenizer: 'a', corpus: 'a', checks: { shift: {} } }, 'the check shift needs the option loader'],
  [{ tokenizer: 'a', corpus: 'data/a.jsonl' }, 'looks like a path'],
])('misuse throws: %j', (options, message) => {
  expect(() => describePretraining(options as never)).toThrow(message)
})
