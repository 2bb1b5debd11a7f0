import { expect, test } from 'vitest'
import { describePretraining } from 'vitest-llm-data/presets'
import { runVitest } from '../support/run-vitest.ts'

async function runCase(name) {
  const { status, tests, output } = await runVitest('pretraining', { plugin: false, env: { CASE: name } })
  const reports = Object.entries(tests).map(
    ([
      title,
      {
        reports: [report],
      },
    ]: [string, never]) => [title.split(':')[0], report],
  )
  const codes = Object.fromEntries(reports.map(([key, { findings }]) => [key, findings.map(({ code }) => code)]))
  return { status, output, codes, reports: Object.fromEntries(reports) }
}

test('sound data passes every check, and the figures are printed', async () => {
  const { status, codes, output } = await runCase('sound')
  expect(status).toBe(0)
  expect(Object.keys(codes).join(' ')).toBe(
    'roundTrip unknownTokens charactersPerToken fertility determinism shape idRange shift lossMask repeats eos packing throughput',
  )
  expect(output).toMatch(
    /A document has [\d.]+ tokens on average \(\d+ to \d+\) and [\d.]+ characters, [\d.]+ per token\./,
  )
})

test('each fault fails its own check, on an endless loader too', async () => {
  const { status, codes, reports } = await runCase('faulty')
  expect(status).toBe(1)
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
  const { status, reports } = await runCase('whitespace')
  expect(status).toBe(0)
  expect(Object.keys(reports)).toEqual(['roundTrip', 'unknownTokens', 'determinism'])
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
