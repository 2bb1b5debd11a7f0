import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { folderWith, jsonLines, lastReport, SAMPLE } from '../support/index.ts'
import { megatron } from '../support/shards.ts'

const lines = (name) => readFileSync(`${SAMPLE}/${name}.jsonl`, 'utf8').trimEnd().split('\n')
const texts = [...lines('en'), ...lines('ko')].map((line) => JSON.parse(line).text.slice(0, 60))

function rows(count, from) {
  return jsonLines(
    Array.from({ length: count }, (_, i) => ({
      text: i % 97 === 5 ? ' ' : i === 1 ? 'a\u2028b \ud800 [UNK] ☃' : texts[(from + i * 7) % texts.length],
      source: `s${(from + i) % 3}${i === 2 ? from : ''}`,
    })),
  )
}

/** More documents than a bootstrap has units, in files of odd sizes, one of which is empty. */
export const ROWS = 2 + 4500 + 333
export function unevenCorpus() {
  return folderWith({
    'train-0.jsonl': rows(2, 0),
    'train-1.jsonl': '',
    'train-2.jsonl.gz': gzipSync(rows(4500, 11)),
    'train-3.jsonl': rows(333, 500),
    'test-0.jsonl': rows(9, 3),
  })
}

/** Each has another fault, for a vocabulary of 100 and the EOS id 0. */
export function faultyShards() {
  const cut = megatron('c', [[5, 6, 0]])
  return folderWith({
    ...megatron('a', [
      [1, 2, 0],
      [3, 400, 0],
    ]),
    ...megatron('b', [[0], [4, 5], [7, 0]]),
    ...cut,
    'c.bin': cut['c.bin']!.subarray(2),
  })
}

/** The report of an assertion, pass or fail. */
export async function reportOf(task, assertion: Promise<void>) {
  const before = task.meta.llmData?.length ?? 0
  await assertion.catch((error) => {
    if ((task.meta.llmData?.length ?? 0) === before) throw error
  })
  const report = lastReport(task)
  expect(report.checked).toBeGreaterThan(0)
  return { ...report, notes: report.notes.filter((note) => !note.startsWith('Ray read')) }
}

const say = (role, content) => ({ role, content })
const made = (make) => Array.from({ length: 300 }, (_, i) => ({ ...make(i), source: `s${i % 3}` }))
/** The last rows repeat something of rows far before them. */
const twinOf = (i, count) => (i >= 300 - count ? (i - 290) * 11 : i)

/** Six with two questions in a row, three with a NUL, twelve too long for 100 tokens, and four with another answer. */
export const faultyChats = made((i) => ({
  messages: [
    say('user', `Is it ${twinOf(i, 4)}?`),
    ...(i % 50 === 7 ? [say('user', 'Well?')] : []),
    say('assistant', i % 25 === 3 ? texts.slice(0, 9).join(' ') : `It is ${i}.${i % 100 === 5 ? '\0' : ''}`),
  ],
}))

/** Five whose sides are the same, and four that reverse an earlier one. */
export const faultyPairs = made((i) => {
  const n = twinOf(i, 4)
  const sides = [`It is ${n}.`, i % 60 === 1 ? `It is ${n}.` : `Not ${n}, no.`].map((text) => [say('assistant', text)])
  const [chosen, rejected] = n === i ? sides : sides.reverse()
  return { prompt: [say('user', `Is it ${n}?`)], chosen, rejected }
})

/** Five repeats, three empty answers, and two that are numbers. */
export const faultyTable = made((i) => ({
  question: `What is ${i >= 295 ? i - 240 : i}?`,
  answer: i % 100 === 1 ? '' : i % 150 === 2 ? 7 : 'A number.',
}))

/** Three with another ground truth than before, two repeats, and six too long for 100 tokens. */
export const faultyPrompts = made((i) => ({
  prompt: [say('user', `What is ${twinOf(i, 5)}?${i % 50 === 2 ? texts.slice(0, 9).join(' ') : ''}`)],
  answer: String(twinOf(i, 2)),
}))

/** Three whose negative is the positive of an earlier row with their query. */
export const faultyTriplets = made((i) => ({
  query: `Where is ${twinOf(i, 3)}?`,
  pos: [`It is at ${i}.`],
  neg: [twinOf(i, 3) === i ? 'Nowhere.' : `It is at ${twinOf(i, 3)}.`],
}))

/** In a small file, a compressed one and a large one. */
export function inFiles(rows) {
  const [a, b, c] = [rows.slice(0, 10), rows.slice(10, 60), rows.slice(60)].map(jsonLines)
  return `${folderWith({ 'a.jsonl': a, 'b.jsonl.gz': gzipSync(b), 'c.jsonl': c })}/*`
}
