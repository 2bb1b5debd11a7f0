// A small trainer, for the tests that match batches to their source.
import { readFileSync } from 'node:fs'
import { loadTokenizer } from 'vitest-llm-data'
import { fileWith, jsonLines, SAMPLE } from './index.ts'

const CHAT_ML =
  '{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}'

export const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, {
  addTokens: ['<|im_start|>', '<|im_end|>'],
  eos: '<|im_end|>',
  chatTemplate: CHAT_ML,
})
export const documents = readFileSync(`${SAMPLE}/en.jsonl`, 'utf8')
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line).text as string)
export const say = (role, content) => ({ role, content })

/** Every third has a system message, and every fourth a second round. */
export const chats = Array.from({ length: 42 }, (_, i) => ({
  messages: [
    ...(i % 3 ? [] : [say('system', 'Answer in few words.')]),
    say('user', `Read note ${i}:\n${documents[i % documents.length]!.slice(0, 60).trim()}`),
    say('assistant', `Note ${i} says: ${documents[(i + 7) % documents.length]!.slice(0, 120).trim()}`),
    ...(i % 4 ? [] : [say('user', `And part ${i}?`), say('assistant', `Part ${i} is the same.`)]),
  ],
}))

export const saved = (rows) => fileWith('train.jsonl', jsonLines(rows))
export const groups = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size))

let seed = 1
export const mixed = (items) =>
  items
    .map((item) => [(seed = (seed * 48_271) % 2_147_483_647), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item)

const encoded = new Map()
const encode = (text) => encoded.get(text) ?? encoded.set(text, tokenizer.encode(text)).get(text)

/** In ChatML, with loss on each answer and its stop token. */
export function chatIds(rows) {
  return Promise.all(
    rows.map(async ({ messages }) => {
      const row = { input_ids: [] as number[], labels: [] as number[] }
      for (const { role, content } of messages) {
        for (const [i, text] of [`<|im_start|>${role}\n`, `${content}<|im_end|>`, '\n'].entries()) {
          const ids = await encode(text)
          row.input_ids.push(...ids)
          row.labels.push(...ids.map((id) => (i === 1 && role === 'assistant' ? id : -100)))
        }
      }
      return row
    }),
  )
}

export const documentIds = (texts) =>
  Promise.all(texts.map(async (text) => [...(await encode(text)), tokenizer.special.eos!]))

/** Rows of one stream, of which the last may be shorter. Without a length, each list of ids is a row. */
export const windows = (ids, length?) => (length ? groups(ids.flat(), length) : ids).map((input_ids) => ({ input_ids }))

export function padded(rows, { left = false } = {}) {
  return groups(rows, 4).map((some) => {
    const width = Math.max(...some.map(({ input_ids }) => input_ids.length))
    const field = (of, filler) =>
      some.map((row) => {
        const rest = Array(width - row.input_ids.length).fill(filler)
        return left ? [...rest, ...of(row)] : [...of(row), ...rest]
      })
    return {
      input_ids: field(({ input_ids }) => input_ids, tokenizer.special.pad),
      labels: field(({ labels }) => labels, -100),
      attention_mask: field(({ labels }) => labels.map(() => 1), 0),
    }
  })
}

/** Five rows in one, with positions that restart. */
export function packed(rows) {
  return groups(rows, 5).map((some) => ({
    input_ids: [some.flatMap(({ input_ids }) => input_ids)],
    labels: [some.flatMap(({ labels }) => labels)],
    position_ids: [some.flatMap(({ labels }) => [...labels.keys()])],
  }))
}
