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
