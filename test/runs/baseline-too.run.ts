// Runs beside baseline.run.ts, in another worker, and writes the same file.
import { expect, test } from 'vitest'

const baseline = `../../${process.env.FOLDER}/known.jsonl`

test.concurrent.for([1, 2, 3, 4, 5, 6])('set %i', async (i, { expect }) => {
  await expect([{ text: `\0 ${i}` }]).toHaveCleanText({ baseline })
})

test('two calls', async () => {
  await expect([{ text: '\0 first' }]).toHaveCleanText({ baseline })
  await expect([{ text: '\0 second' }]).toHaveCleanText({ baseline })
})
