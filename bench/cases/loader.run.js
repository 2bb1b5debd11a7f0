import { expect, test } from 'vitest'
import { pythonLoader } from 'vitest-llm-data'

const { KIND, FOLDER, BATCHES } = process.env

test('a DataLoader', async ({ task }) => {
  const loader = pythonLoader('bench/cases/loaders.py:make', { python: '.venv', args: { kind: KIND, data: FOLDER } })
  await expect(loader).toSustainThroughput(1, { batches: Number(BATCHES), print: false })
  const { tokens, tokensPerSecond } = task.meta.llmData[0].metrics
  process.stdout.write(`\nRESULT ${JSON.stringify({ tokens, tokensPerSecond })}\n`)
})
