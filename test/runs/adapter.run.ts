// Run by matchers/adapter.test.ts.
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test, vi } from 'vitest'
import { batches, corpus, loadTokenizer } from 'vitest-llm-data'
import 'vitest-llm-data/setup'
import { SAMPLE } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const uncased = await loadTokenizer(`${SAMPLE}/uncased`)

// oxlint-disable typescript/no-floating-promises
test('forgotten, on sound data', () => {
  expect(tokenizer).toRoundTrip('Sound')
})
test('forgotten, on a fault', async () => {
  expect(uncased).toRoundTrip('Fault')
  await sleep(200)
})
test('forgotten, under soft and not', () => {
  expect.soft(tokenizer).not.toRoundTrip('Sound')
})
test('awaited in a function that is not', () => {
  const stalled = async function* () {
    yield await sleep(60_000, { x: [1] }, { ref: false })
  }
  ;(async () => expect(stalled).toHaveBatchShape())()
})
// oxlint-enable typescript/no-floating-promises

test('awaited in every way', async () => {
  const later = expect(tokenizer).toRoundTrip('later')
  await Promise.all([expect(tokenizer).toRoundTrip('all'), expect.soft(tokenizer).toRoundTrip('soft')])
  await later
  await expect(Promise.resolve(tokenizer)).resolves.toRoundTrip('resolves')
  return expect(tokenizer).toRoundTrip('returned')
})

test('soft goes on', async () => {
  await expect.soft(uncased).toRoundTrip('One')
  await expect.soft(uncased).toRoundTrip('Two')
})

let made = 0
let closed = false
function* endless() {
  try {
    for (;;) yield { x: [[made++, made]], y: [[made, made + 1]] }
  } finally {
    closed = true
  }
}
test('an endless loader', { timeout: 300 }, () => expect(batches(endless)).toHaveShiftConsistency())
test('its work has stopped', async () => {
  await sleep(100)
  const before = made
  await sleep(100)
  expect([made, closed]).toEqual([before, true])
})

// WordPiece runs on the reference engine, which takes many seconds for this.
test('a huge document', { timeout: 300 }, () => expect(uncased).toRoundTrip('word '.repeat(4_000_000)))
test('the tokenizer works after a timeout', () => expect(uncased).toRoundTrip('again'))

let attempt = 0
test('a retry after a timeout', { timeout: 1000, retry: 1 }, () =>
  expect(batches(endless).take(attempt++ === 0 ? Infinity : 2)).toHaveShiftConsistency(),
)

test('a warning', () =>
  expect(uncased).toHaveFertilityBelow(2, corpus(`${SAMPLE}/ko.jsonl`), { warn: ['flattered-by-unknown-tokens'] }))

test('fake timers', async () => {
  vi.useFakeTimers()
  try {
    await expect(tokenizer).toRoundTrip(corpus(`${SAMPLE}/en.jsonl`))
  } finally {
    vi.useRealTimers()
  }
})

describe.concurrent('side by side', () => {
  const text = corpus(`${SAMPLE}/en.jsonl`)
  test('concurrent and sound', ({ expect }) => expect(tokenizer).toRoundTrip(text))
  test('concurrent and faulty', ({ expect }) => expect(uncased).toRoundTrip(text))
  test('concurrent with the global expect', () => expect(tokenizer).toHaveFertilityBelow(2, text))
})
