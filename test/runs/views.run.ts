// Run by matchers/views.test.ts, which reads the views. Whether a test here passes is of no account.
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import {
  batches,
  collate,
  conversations,
  corpus,
  llmStudio,
  loadTokenizer,
  markerChat,
  pack,
  predictions,
  preferencePairs,
  promptCompletion,
  pythonLoader,
  shards,
  tokenize,
} from 'vitest-llm-data'
import { preview } from 'vitest-llm-data/presets'
import { fileWith, PYTHON, SAMPLE } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const [en, ko] = [corpus(`${SAMPLE}/en.jsonl`), corpus(`${SAMPLE}/ko.jsonl`)]
const times = (length, make) => Array.from({ length }, (_, i) => make(i))
const chat = (rounds, tag = 'SECRET') => ({
  messages: times(rounds * 2, (i) => ({ role: i % 2 ? 'assistant' : 'user', content: `${tag} ${i}` })),
})
const scored = (i) => ({ prompt: `SECRET ${i}`, output: `a${i}`, score: ((i * 7919) % 1000) / 10, reason: `why ${i}` })
const pairs = preferencePairs([
  { prompt: 'SECRET?', chosen: 'Yes.', rejected: 'No.' },
  { prompt: 'Why?', chosen: 'So.', rejected: 'So.' },
])
const outside = await preview([chat(1)]).catch((error) => error)

test('outside a test', () => Promise.reject(outside))
test('a path', () => preview('data.jsonl' as never))
test('a corpus', () => preview(en))
test('lengths', () => preview(conversations(times(17 * 7, (i) => chat((i % 17) + 1)))))
test('a long turn', () => preview([{ messages: [{ role: 'user', content: `<${'😀'.repeat(10_000)}>` }] }]))
test('5,000 scored', () => preview(predictions(times(5000, scored))))
test('5,000 judged', () => expect(predictions(times(5000, scored))).toScoreAbove(60))
test('900 scored', () => preview(predictions(times(900, scored))))
test('5,000 unscored', () => preview(predictions(times(5000, (i) => ({ input: `q${i}`, explanation: `why ${i}` })))))
test('endless', () =>
  preview(function* () {
    const x = new Int32Array(3)
    for (let i = 0; ; i++) yield { input_ids: [x.fill(i), x, x] }
  }))
test('endless conversations', { timeout: 100 }, () =>
  preview(function* () {
    while (true) yield chat(1)
  }),
)
test('llmStudio', () =>
  preview(collate(tokenize([chat(2, 'Hi')], { tokenizer, format: llmStudio({ maxLength: 96 }) }))))
test('shifted', () =>
  preview({
    x: [
      [5, 6, 7],
      [5, 6, 7],
    ],
    y: [
      [6, 7, 8],
      [6, 9, -100],
    ],
  }))
test('packed', () => preview(pack(ko, { tokenizer, sequenceLength: 64, batchSize: 2 }).take(1)))
test('shards', () =>
  preview(
    shards(fileWith('a.bin', Buffer.from(Uint16Array.from(times(9, (i) => 10 + i)).buffer)), {
      dtype: 'uint16',
      sequenceLength: 4,
      batchSize: 2,
    }),
  ))
test.skipIf(!existsSync(PYTHON))('python', () => {
  const file = fileWith(
    'data.py',
    'def make():\n    while True:\n        yield {"input_ids": [[7, 8]] * 500, "prompt_input_ids": [[7]] * 500}\n',
  )
  return preview(pythonLoader(`${file}:make`, { python: PYTHON }))
})
test('raw pairs', () => preview(pairs))
test('collated pairs', () => preview(collate(tokenize(pairs, { tokenizer, format: promptCompletion() }))))
test.concurrent('concurrent', ({ task }) => preview([chat(1)], { task }))

test('shift', () => {
  const ids = new Int32Array(4)
  // An iterator, which cannot be read twice, and one buffer for all its batches.
  function* loader() {
    for (let i = 0; i < 50; i++) {
      ids.set([i, 60, 61, 62])
      yield {
        input_ids: [[1, 2, 3, 4], ids],
        labels: [
          [1, 2, 3, 4],
          [i, 60, i % 10 === 0 ? 9 : 61, 62],
        ],
      }
    }
  }
  return expect(batches(loader())).toHaveShiftConsistency()
})
test('range', () =>
  expect({
    input_ids: [
      [1, 2],
      [3, 70_000],
    ],
  }).toHaveTokenIdsInRange({ tokenizer }))
test('range, misshapen', () =>
  expect({ input_ids: [[1], [2]], attention_mask: [[1], [1]], prompt_input_ids: 'none' }).toHaveTokenIdsInRange({
    tokenizer,
  }))
test('mask', () =>
  expect({
    input_ids: [[5, 6, 0, 0]],
    attention_mask: [[1, 1, 0, 0]],
    labels: [[-100, 6, 0, 0]],
  }).toHaveSoundLossMask())
test('apart', () =>
  expect({ input_ids: [[5, 2, 6, 7, 2]], position_ids: [[0, 1, 2, 3, 4]] }).toKeepDocumentsApart({ eosId: 2 }))
test('repeats', () =>
  expect({ input_ids: [times(40, (i) => i + 5), times(40, (i) => i + 5)] }).toHaveNoRepeatedSequences())
test('match', () => expect({ input_ids: [[5, 6, 7]] }).toMatchExamples({ input_ids: [[5, 6, 8]] }))
test('truncation', () => {
  const rows = [1, 2, 3, 40].map((length) => ({ prompt: 'SECRET', completion: ' the'.repeat(length) }))
  return expect(tokenize(rows, { tokenizer, format: promptCompletion({ maxLength: 20 }) })).toSurviveTruncation()
})
test('well formed', () => {
  const empty = chat(1)
  empty.messages[1].content = ''
  return expect([...times(9, () => chat(1)), empty]).toBeWellFormedConversations()
})
test('valid raw pairs', () => expect(pairs).toBeValidPreferencePairs())
test('valid pair batches', () =>
  expect(collate(tokenize(pairs, { tokenizer, format: markerChat() }))).toBeValidPreferencePairs())

const outOfRange = { input_ids: [[1, 70_000]] }
const withBlanks = (rounds, ...turns) => ({
  messages: chat(rounds).messages.map((message, i) => (turns.includes(i) ? { ...message, content: '' } : message)),
})
test('several ids', () =>
  expect({ input_ids: [[1, 70_000, 2, -1, 3]], labels: [[1, -100, 2, -100, 70_000]] }).toHaveTokenIdsInRange({
    tokenizer,
  }))
test('several labels', () =>
  expect({ input_ids: [[1, 2, 3, 4, 5, 6]], labels: [[1, 2, 9, 4, -100, 9]] }).toHaveShiftConsistency())
test('several documents', () =>
  expect({ input_ids: [[5, 2, 6, 7, 2, 8, 2]], position_ids: [[0, 1, 2, 3, 4, 5, 6]] }).toKeepDocumentsApart({
    eosId: 2,
    eosEndsDocument: true,
  }))
test('several differences', () =>
  expect({ input_ids: [[5, 60, 7, 8, 61, 62, 9]] }).toMatchExamples({ input_ids: [[5, 6, 7, 8, 9]] }))
test('differences in any order', () => {
  const rows = times(5, (row) => times(40, (i) => 100 * (row + 1) + i))
  const changed = rows.map((ids) => ids.with(20, 7).with(22, 8)).reverse()
  return expect({ input_ids: changed }).toMatchExamples({ input_ids: rows }, { order: 'any' })
})
test('only in the reference', () =>
  expect([{ input_ids: [[5, 6]] }, { input_ids: [[7, 8]] }]).toMatchExamples([
    {
      input_ids: [
        [5, 6],
        [7, 8],
      ],
    },
    { input_ids: [[9, 10]] },
  ]))
test('several turns', () => expect([withBlanks(3, 1, 3)]).toBeWellFormedConversations())
test('one branch', () => {
  const replies = ['', 'Fine.'].map((text) => ({ role: 'assistant', text, replies: [] }))
  const tree = { message_tree_id: 'a', prompt: { role: 'prompter', text: 'Well?', replies } }
  return expect(conversations([tree])).toBeWellFormedConversations()
})
test('allowed', () => expect(outOfRange).toHaveTokenIdsInRange({ tokenizer, allow: ['id-out-of-range'] }))
test('warned', () => expect(outOfRange).toHaveTokenIdsInRange({ tokenizer, warn: ['id-out-of-range'] }))
test('many faulty', () =>
  expect([...times(300, () => withBlanks(1, 1)), ...times(2, () => withBlanks(2, 3))]).toBeWellFormedConversations())

test('gate', () =>
  expect(tokenizer).toRankFirst({ against: { previous: `${SAMPLE}/previous` }, on: { en }, report: process.env.GATE }))
test('parity', () => expect(tokenizer).toHaveLanguageParityBelow(1.1, { en: ['the the'], ko: ['도서관은 아침에'] }))
async function* stalling() {
  for (let i = 0; ; i++) yield await sleep(i === 3 ? 50 : 1, { input_ids: [[1, 2, 3, 4]] })
}
test('rate', () => expect(stalling).toSustainThroughput(7, { batches: 6 }))
test('keep up', () => expect(stalling).toKeepUpWith({ stepMs: 500 }, { batches: 6 }))
