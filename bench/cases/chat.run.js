import { expect, test } from 'vitest'
import { chatTemplate, conversations, loadTokenizer, tokenize } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

test('chat', async ({ task }) => {
  const { FILE, TOKENIZER } = process.env
  const tokenizer = await loadTokenizer(TOKENIZER)
  const start = performance.now()
  await expect(tokenize(conversations(FILE), { tokenizer, format: chatTemplate() })).toHaveSoundLossMask()
  const { rows, tokens } = task.meta.llmData[0].metrics
  process.stdout.write(
    `\nRESULT ${JSON.stringify({ rows, tokens, seconds: (performance.now() - start) / 1000, peak: peakMemory() })}\n`,
  )
})
