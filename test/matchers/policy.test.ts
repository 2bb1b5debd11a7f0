import { describe, expect, test } from 'vitest'
import { batches, corpus, dataset, loadTokenizer } from 'vitest-llm-data'
import { codesOf, errorCodesOf, failure, lastReport, SAMPLE } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const uncased = await loadTokenizer(`${SAMPLE}/uncased`)
const oneInFour = ['the ferry', 'the island', 'The tide', 'the moon']
const sound = { x: [[1, 2]], y: [[2, 3]] }

describe('the options of every matcher', () => {
  test('allow waives a code, and says so', async ({ task }) => {
    await expect(uncased).toRoundTrip(oneInFour, { allow: ['round-trip'] })
    expect(lastReport(task).notes).toEqual(['Allowed round-trip: 1 document came back changed'])
    await expect(uncased).not.toRoundTrip(oneInFour, { allow: ['round-trip-whitespace'] })
    expect(errorCodesOf(task)).toEqual(['round-trip'])
  })

  test('tolerate includes its share, and no more', async () => {
    await expect(uncased).toRoundTrip(oneInFour, { tolerate: { 'round-trip': 0.25 } })
    const message = await failure(expect(uncased).toRoundTrip(oneInFour, { tolerate: { 'round-trip': 0.24 } }))
    expect(message).toContain('round-trip is in 25%, and 24% is tolerated.')
  })

  test('tolerate adds up the findings of one code', async ({ task }) => {
    const side = (question) => [
      { role: 'user', content: question },
      { role: 'assistant', content: `About ${question}` },
    ]
    const pairs = [
      { chosen: 'one', rejected: 'two' },
      { chosen: side('tides'), rejected: side('ferries') },
      { prompt: 'a', chosen: 'b', rejected: 'c' },
      { prompt: 'd', chosen: 'e', rejected: 'f' },
    ]
    await expect(pairs).not.toBeValidPreferencePairs({ tolerate: { 'prompt-mismatch': 0.25 } })
    expect(errorCodesOf(task)).toEqual(['prompt-mismatch'])
    expect(lastReport(task).findings.map(({ count }) => count)).toEqual([1, 1])
    expect(lastReport(task).notes).toEqual(['prompt-mismatch is in 50%, and 25% is tolerated.'])
    await expect(pairs).toBeValidPreferencePairs({ tolerate: { 'prompt-mismatch': 0.5 } })
  })

  test('of a poll, only the last attempt is recorded', async ({ task }) => {
    const attempts = [uncased, uncased, tokenizer]
    await expect(uncased).not.toRoundTrip('Ferry')
    expect(errorCodesOf(task)).toEqual(['round-trip'])
    await expect.poll(() => attempts.shift()!, { interval: 1, timeout: 60_000 }).toRoundTrip('Ferry')
    expect(task.meta.llmData!.map(({ pass }) => pass)).toEqual([false, true])
  })

  test('warn passes, unless strict', async ({ task }) => {
    await expect(uncased).toRoundTrip(oneInFour, { warn: ['round-trip'] })
    expect(lastReport(task).findings).toMatchObject([{ code: 'round-trip', severity: 'warning' }])
    await expect(uncased).not.toRoundTrip(oneInFour, { warn: ['round-trip'], strict: true })
    expect(lastReport(task).findings).toMatchObject([{ code: 'round-trip' }])
    await expect(tokenizer).toRoundTrip(oneInFour, { strict: true })
  })

  test('redact hides the text of one check only', async ({ task }) => {
    const text = corpus(`${SAMPLE}/en.jsonl`)
    expect(await failure(expect(uncased).toRoundTrip(text, { redact: true }))).not.toContain('ferry')
    expect(JSON.stringify(lastReport(task))).not.toContain('ferry')
    expect(await failure(expect(uncased).toRoundTrip(text))).toContain('ferry')
  })

  test("users' text cannot act on a terminal or a CI log", async ({ task }) => {
    const message = await failure(expect(uncased).toRoundTrip(['A\u001b[2J\n::error::x ##[error]y \u202e']))
    expect(message).toContain('"A\\u001b[2J\\n::error::x ##\\u005berror]y \\u202e"')
    expect(codesOf(task)).toEqual({ 'round-trip': 1 })
  })
})

// Each gets the assertion, so that it runs with and without `.not`.
const MISUSE = [
  [
    42,
    (it) => it.toRoundTrip('a'),
    'toRoundTrip: expected a tokenizer from `await loadTokenizer(...)`, but got a number.',
  ],
  [Promise.resolve(tokenizer), (it) => it.toRoundTrip('a'), 'but got a promise (is an await missing?)'],
  [
    tokenizer,
    (it) => it.toRoundTrip(),
    'the text must be a corpus(...), a string or an array of strings, but is undefined',
  ],
  [tokenizer, (it) => it.toRoundTrip('data/train.jsonl.gz'), 'looks like a path'],
  [tokenizer, (it) => it.toRoundTrip(['a', './my data/*.txt']), 'looks like a path'],
  [tokenizer, (it) => it.toRoundTrip(SAMPLE), 'looks like a path'],
  [tokenizer, (it) => it.toRoundTrip('train-00.gz'), 'looks like a path'],
  [
    tokenizer,
    (it) => it.toRoundTrip('a', { minExact: 1 }),
    'unknown option "minExact". The options are minExactRatio,',
  ],
  [
    tokenizer,
    (it) => it.toRoundTrip('a', { minExactRatio: 99 }),
    'minExactRatio must be a number from 0 to 1, but is 99.',
  ],
  [tokenizer, (it) => it.toRoundTrip('a', { allow: ['roundtrip-whitespace'] }), 'Did you mean round-trip-whitespace?'],
  [
    tokenizer,
    (it) => it.toRoundTrip('a', { tolerate: { 'round-trip': 5 } }),
    "tolerate['round-trip'] must be a number from 0 to 1",
  ],
  [tokenizer, (it) => it.toRoundTrip('a', {}, {}), 'too many arguments'],
  [tokenizer, (it) => it.toHaveFertilityBelow(2, 'a', { tolerate: { fertility: 1 } }), 'fertility does not count rows'],
  [tokenizer, (it) => it.toHaveFertilityBelow('a', 2), 'limit must be a number above 0'],
  [tokenizer, (it) => it.toHaveFertilityBelow(NaN, 'a'), 'limit must be a number above 0, but is NaN'],
  [tokenizer, (it) => it.toHaveCharactersPerTokenWithin([5, 3], 'a'), 'range must be [low, high]'],
  [tokenizer, (it) => it.toEncodeDeterministically('a', { repeats: 1 }), 'repeats must be a whole number from 2'],
  [tokenizer, (it) => it.toRankFirst({ on: { a: 'a' } }), 'the option against is required'],
  [tokenizer, (it) => it.toRankFirst({ against: {}, on: { a: 'a' } }), 'against must give at least one name'],
  [tokenizer, (it) => it.toRankFirst({ against: { uncased }, on: corpus('a') }), 'on must give at least one name'],
  [
    tokenizer,
    (it) => it.toRankFirst({ against: { uncased }, on: { a: 'a' }, by: ['words'] }),
    'by must be an array of fertility',
  ],
  [
    tokenizer,
    (it) => it.toRankFirst({ against: { uncased }, on: { a: 'a' }, required: ['cased'] }),
    'required names "cased"',
  ],
  [
    tokenizer,
    (it) => it.toRankFirst({ against: { b: { source: 'b', end: 1 } }, on: { a: 'a' } }),
    'unknown option "end"',
  ],
  [tokenizer, (it) => it.toSustainThroughput(1), 'to time a tokenizer, give it text'],
  [tokenizer, (it) => it.toSustainThroughput(1, { on: 'a', batches: 2 }), 'batches is for a loader'],
  [tokenizer, (it) => it.toHaveShiftConsistency(), 'but got a tokenizer'],
  ['data.jsonl', (it) => it.toHaveBatchShape(), 'but got a string'],
  [sound, (it) => it.toHaveShiftConsistency({ convention: 'next' }), "convention must be one of 'shifted', 'aligned'"],
  [sound, (it) => it.toHaveBatchShape({ dtype: 'long' }), 'dtype must be one of'],
  [sound, (it) => it.toHaveTokenIdsInRange({}), 'give { vocabularySize }'],
  [sound, (it) => it.toHavePackingEfficiencyAbove(90), 'ratio must be a number from 0 to 1'],
  [sound, (it) => it.toHavePackingEfficiencyAbove(0.9), 'no pad or EOS id is known'],
  [sound, (it) => it.toHaveEosRatioWithin([0, 1], { tokenizer: uncased }), 'the EOS id is not known'],
  [[sound, sound], (it) => it.toSustainThroughput(1), 'already in memory'],
  [batches([sound, sound]).take(2), (it) => it.toSustainThroughput(1), 'already in memory'],
  [() => [sound, sound], (it) => it.toSustainThroughput(1), 'already in memory'],
] as const

const NO_DATA = [
  [tokenizer, (it) => it.toRoundTrip([]), 'not one document came from an array'],
  [tokenizer, (it) => it.toRoundTrip(['', ' \n']), 'has 2 documents, but not one word'],
  [tokenizer, (it) => it.toRoundTrip(corpus(`${SAMPLE}/en.jsonl`).filter(() => false)), 'en.jsonl (filtered)'],
  [tokenizer, (it) => it.toRoundTrip(corpus('no/such.jsonl')), 'no/such.jsonl: There is no such file'],
  [tokenizer, (it) => it.toRoundTrip(dataset(`${SAMPLE}/en.jsonl`)), 'en.jsonl:1: This item is an object, not text'],
  [tokenizer, (it) => it.toEncodeDeterministically(['']), 'are empty'],
  [tokenizer, (it) => it.toSustainThroughput(1, { on: [''] }), 'gave no tokens'],
  [{ encode: () => [], decode: () => '' }, (it) => it.toHaveFertilityBelow(2, 'a'), 'made no token at all'],
  [
    tokenizer,
    (it) => it.toRankFirst({ against: { gone: 'no/such' }, on: { a: 'a' } }),
    'No baseline could be measured',
  ],
  [
    tokenizer,
    (it) => it.toRankFirst({ against: { uncased }, on: { a: corpus('no/such.txt') } }),
    'no/such.txt: There is no such',
  ],
  [[], (it) => it.toHaveBatchShape(), 'not one batch came from an array'],
  [{ input_ids: [[]] }, (it) => it.toHaveTokenIdsInRange({ vocabularySize: 9 }), 'hold no token'],
  [{ input_ids: [[1, 2]] }, (it) => it.toHaveShiftConsistency(), 'no labels to compare'],
  [{ input_ids: [[1, 2]], labels: [[-100, -100]] }, (it) => it.toHaveShiftConsistency(), 'nothing to compare'],
  [{ x: [[1]], y: [[2]] }, (it) => it.toHaveShiftConsistency(), 'nothing to compare'],
  [{ input_ids: [1], labels: '[1]' }, (it) => it.toHaveBatchShape(), 'The field labels is a string, not a tensor'],
  [{ pixels: [[1]] }, (it) => it.toHaveBatchShape(), 'Its fields: "pixels"'],
  [{ input_ids: [[1, null]] }, (it) => it.toHaveBatchShape(), 'batch 0: The field input_ids holds null at position 1'],
  [{ input_ids: [[0, 0]] }, (it) => it.toHaveEosRatioWithin([0, 1], { tokenizer }), 'hold only padding'],
  [() => [sound].values(), (it) => it.toSustainThroughput(1), 'after 1 batch of warm-up'],
] as const

test.each([...MISUSE, ...NO_DATA].map(([subject, call, message]) => ({ subject, call, message })))(
  'throws, also under not: $message',
  async ({ subject, call, message }) => {
    expect(await failure(call(expect(subject)))).toContain(message)
    expect(await failure(call(expect(subject).not))).toContain(message)
  },
)

test('a sentence that mentions a file is text', async () => {
  await expect(tokenizer).toRoundTrip([
    'Open notes.txt',
    'https://example.org/a.json',
    'and/or',
    'him/her, see results.csv',
    '/',
    '2 * 3 / 4',
  ])
})

test('a matcher cannot hide inside another', () => {
  expect(() => expect(uncased).toEqual((expect.not as never as Record<string, Function>).toRoundTrip!('a'))).toThrow(
    'cannot be used inside another matcher',
  )
})
