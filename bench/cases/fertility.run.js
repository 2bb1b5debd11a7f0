import { expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'

const tokenizer = await loadTokenizer(process.env.FILE)

test('fertility', async ({ task }) => {
  // WikiText spells out <unk>, which is Mistral's unknown token.
  const start = performance.now()
  await expect(tokenizer).toHaveFertilityBelow(100, corpus(process.env.FOLDER), {
    allow: ['flattered-by-unknown-tokens'],
  })
  const seconds = (performance.now() - start) / 1000
  process.stdout.write(`\nRESULT ${JSON.stringify({ tokens: task.meta.llmData[0].metrics.tokens, seconds })}\n`)
})
