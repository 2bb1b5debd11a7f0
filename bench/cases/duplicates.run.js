import { expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

const ROWS = Number(process.env.ROWS)
const EVERY = 1000

// One row in a thousand repeats a row from far back, under a new id.
function* rows() {
  for (let id = 1; id <= ROWS; id++) {
    const n = id % EVERY === 0 ? (id / EVERY - 1) * (EVERY / 2) + 1 : id
    yield { id, prompt: `What is ${n} added to itself? Answer in one short sentence.`, answer: `It is ${2 * n}.` }
  }
}

test('duplicates', async ({ task }) => {
  const start = performance.now()
  await expect(dataset(rows)).not.toHaveNoDuplicates()
  const seconds = (performance.now() - start) / 1000
  const [{ checked, metrics }] = task.meta.llmData
  expect([checked, metrics.duplicates]).toEqual([ROWS, ROWS / EVERY])
  process.stdout.write(`\nRESULT ${JSON.stringify({ seconds, peak: peakMemory(), found: metrics.duplicates })}\n`)
})
