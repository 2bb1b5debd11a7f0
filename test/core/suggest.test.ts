import { expect, test } from 'vitest'
import { chatTemplate, conversations, corpus, dataset } from 'vitest-llm-data'
import { describeDataset } from 'vitest-llm-data/presets'
import { failure, fileWith, jsonLines } from '../support/index.ts'

const ROWS = [{ text: 'A.', language: 'en' }]
const file = () => fileWith('a.jsonl', jsonLines(ROWS))
const withRole = (role) =>
  expect(conversations([{ messages: [{ role, content: 'A.' }] }])).toBeWellFormedConversations()

test.each([
  ['an option', () => expect(ROWS).toHaveNoDuplicates({ similiarity: 1 } as never), 'similarity'],
  ["an option in Python's spelling", () => chatTemplate({ max_length: 9 } as never), 'maxLength'],
  ["an option's value", () => dataset('a', { format: 'parqet' as never }), 'parquet'],
  ["a preset's check", () => describeDataset({ data: ROWS, checks: { duplicate: false } as never }), 'duplicates'],
  ['a code', () => expect(ROWS).toHaveCleanText({ allow: ['emtpy-text' as never] }), 'empty-text'],
  ['a column', () => expect(corpus(file(), { text: 'txet' })).toHaveCleanText(), '"text"'],
  ['a column to group by', () => expect(ROWS).toHaveCleanText({ groupBy: 'langauge' }), '"language"'],
  ['a role', () => withRole('asistant'), 'assistant'],
  ['a role in capitals', () => withRole('USER'), 'user'],
])('%s gets its nearest name', async (_, attempt, name) => {
  expect(await failure(attempt)).toContain(`Did you mean ${name}?`)
})

test.each([
  ['an option', () => expect(ROWS).toHaveNoDuplicates({ threshold: 1 } as never)],
  ['a column', () => expect(ROWS).toHaveCleanText({ groupBy: 'id' })],
  ['a role', () => withRole('bot')],
  ['a column under redact', () => expect(ROWS).toHaveCleanText({ groupBy: 'langauge', redact: true })],
])('%s that is like none, or may not be shown, gets none', async (_, attempt) => {
  expect(await failure(attempt)).not.toContain('Did you mean')
})
