import { describe, expect, test } from 'vitest'
import { chatTemplate, conversations, corpus, loadTokenizer, pack, predictions, tokenize } from 'vitest-llm-data'
import { preview } from 'vitest-llm-data/presets'
import { AWKWARD } from '../report/page-texts.ts'

const CHAT = 'examples/data/chat/conversations.jsonl'
const english = corpus('examples/data/en.jsonl')
const korean = corpus('examples/data/ko.jsonl')
const tokenizer = await loadTokenizer('examples/data/tokenizer', {
  name: 'v2',
  addTokens: ['<|turn|>', '<|end|>'],
  eos: '<|end|>',
})
const examples = (data, maxLength = 512) =>
  tokenize(data, { tokenizer, format: chatTemplate({ template: 'examples/data/chat/template.jinja', maxLength }) })
const round = (prompt, answer) => [
  { role: 'user', content: prompt },
  { role: 'assistant', content: answer },
]

test('round trip', () => expect(tokenizer).toRoundTrip(english))

test.skip('not today', () => {})

describe('a look', () => {
  test('at conversations', () => preview(conversations(CHAT)))

  test('at scripts', () => {
    const rows = [{ messages: round('뷁 means nothing', 'مرحبا بالعالم') }]
    return preview(examples(conversations(rows)), { tokenizer })
  })

  test('at predictions', () => {
    const rows = Array.from({ length: 1000 }, (_, i) => ({
      input: round(`What follows ${i}?`, String(i + 1)),
      prediction: `It is ${i + 1}.`,
      score: i / 3000,
      explanation: `Reason number ${i}.`,
    }))
    return preview(predictions(rows))
  })

  test('at targets alone', () => preview(predictions([{ input: 'Two and two?', target: 'Four.' }])))

  test('at awkward text', async () => {
    const chats = conversations(AWKWARD.map((text) => ({ messages: round(text, text) })))
    await preview(chats)
    await preview(examples(chats), { tokenizer })
    await preview(predictions(AWKWARD.map((text) => ({ input: text, prediction: text, explanation: text }))))
  })
})

test('an id is out of range', () => {
  const ids = [...Array.from({ length: 1500 }, (_, i) => 300 + (i % 50)), 99_999, 301, ...Array(40).fill(0)]
  const isReal = (i) => i < 1502
  const batch = {
    input_ids: [ids],
    attention_mask: [ids.map((_, i) => Number(isReal(i)))],
    labels: [ids.map((id, i) => (i >= 1000 && isReal(i) ? id : -100))],
  }
  return expect(batch).toHaveTokenIdsInRange({ tokenizer })
})

test('answers are cut', () => expect(examples(conversations(CHAT), 48)).toSurviveTruncation())

test('a warning', () => expect(['same', 'same']).toHaveNoDuplicates())

test('ranking', () =>
  expect(tokenizer).toRankFirst({ against: { v1: 'examples/data/previous' }, on: { english, korean } }))

test('loader', () => {
  const loader = pack(english, { tokenizer, sequenceLength: 16, batchSize: 2 })
  return expect(loader).toSustainThroughput(1)
})
