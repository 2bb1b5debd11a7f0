// Run by report/github.test.ts, on the files in FOLDER: twelve tests that warn, and twelve that fail.
import { expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'

const numbers = Array.from({ length: 12 }, (_, i) => i)
const file = (n) => dataset(`${process.env.FOLDER}/${n}.jsonl`)

test.for(numbers)('warns %i', async (n, { annotate }) => {
  await annotate('A warning of its own.', 'warning')
  return expect(file(n)).toHaveCleanText({ warn: ['empty-text'] })
})
test.for(numbers)('fails %i', (n) => expect(file(n)).toHaveCleanText())
