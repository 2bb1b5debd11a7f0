import { expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'

const tokenizer = await loadTokenizer(process.env.FILE)

test('fertility', async ({ task }) => {
  const start = performance.now()
  await expect(tokenizer).toHaveFertilityBelow(100, corpus(process.env.FOLDER))
  const seconds = (performance.now() - start) / 1000
  process.stdout.write(`\nRESULT ${JSON.stringify({ tokens: task.meta.llmData[0].metrics.tokens, seconds })}\n`)
})
