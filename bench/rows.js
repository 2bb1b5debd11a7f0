// Real rows, repeated with a number in each so that no two are alike.
import { readFileSync, writeFileSync } from 'node:fs'
import { corpus } from 'vitest-llm-data'
import { DATA } from './support.js'

const rowsIn = (path) =>
  readFileSync(`${DATA}/${path}`, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
const [CHATS, PAIRS] = ['chat/tulu3-sft-sample.jsonl', 'preference/oasst-pairs-messages.jsonl'].map(rowsIn)
const PASSAGES = []
for await (const text of corpus(`${DATA}/text/en/c4-sample.jsonl.gz`)) PASSAGES.push(text)

function numbered(messages, number) {
  const first = messages.findIndex(({ role }) => role === 'user')
  return messages.with(first, { ...messages[first], content: `${number}. ${messages[first].content}` })
}

const nth = (rows, i) => rows[i % rows.length]
const passage = (i) => nth(PASSAGES, i).slice(0, 600).toWellFormed()
const question = (i) => `${i}. ${nth(PAIRS, i).prompt}`

export const ROWS = {
  chat: (i) => ({ id: i, messages: numbered(nth(CHATS, i).messages, i) }),
  preference: (i) => ({
    prompt: question(i),
    chosen: numbered(nth(PAIRS, i).chosen, i),
    rejected: numbered(nth(PAIRS, i).rejected, i),
  }),
  prompts: (i) => ({ prompt: numbered(nth(CHATS, i).messages, i).slice(0, 1), answer: String(i) }),
  triplets: (i) => ({ query: question(i), pos: [passage(i)], neg: [passage(i + 1), passage(i + 2)] }),
  questions: (i) => ({
    question: question(i),
    answers: [passage(i).split(' ')[2] ?? 'none'],
    ctxs: [{ title: 'A page', text: passage(i) }],
  }),
  documents: (i) => ({ id: i, text: `${i}. ${nth(PASSAGES, i)}` }),
}

export function writeNumbered(file, kind, count, first = 0) {
  writeFileSync(file, Array.from({ length: count }, (_, i) => `${JSON.stringify(ROWS[kind](first + i))}\n`).join(''))
}
