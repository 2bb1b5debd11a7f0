import { expect, test } from 'vitest'
import { shards } from 'vitest-llm-data'
import { peakMemory } from './peak-memory.js'

test('shards', async ({ task }) => {
  const start = performance.now()
  await expect(shards(process.env.SHARD, { dtype: process.env.DTYPE })).toHaveSoundShards({
    vocabularySize: 5000,
    eosId: 4999,
  })
  const seconds = (performance.now() - start) / 1000
  process.stdout.write(`\nRESULT ${JSON.stringify({ ...task.meta.llmData[0].metrics, seconds, peak: peakMemory() })}\n`)
})
