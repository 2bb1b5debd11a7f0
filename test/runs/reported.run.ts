// Run by report/reporter.test.ts, on the files in FOLDER.
import { describe, expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'

const at = (name) => dataset(`${process.env.FOLDER}/${name}`)
let attempt = 0

describe('rows', () => {
  test('sound', () => expect(at('sound.jsonl')).toHaveCleanText())
  test('``` <img src=x> [a](b) | @team', () => expect(at('a,b: 100%.jsonl')).toHaveCleanText({ groupBy: 'kind' }))
  test('warned', () => expect(at('warned.jsonl')).toHaveCleanText())
  test('expected', () => expect(at('expected.jsonl')).not.toHaveCleanText())
  test('broken', () => expect(at('broken.jsonl')).toHaveCleanText())
  test('retried', { retry: 1 }, () => expect(at(attempt++ ? 'sound.jsonl' : 'expected.jsonl')).toHaveCleanText())
  test('in memory', () => expect([{ text: '' }]).toHaveCleanText())
  test('another assertion', async () => {
    for await (const row of at('sound.jsonl')) expect(row.text).toBe('')
  })
  test.skip('skipped', () => {})
})
