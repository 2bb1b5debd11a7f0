import { expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { z } from 'zod'
import { peakMemory } from './peak-memory.js'

test('schema', async ({ task }) => {
  const start = performance.now()
  await expect(dataset(process.env.FILE)).toMatchRowSchema(
    z.object({ id: z.number().int(), source: z.string(), text: z.string().min(1) }),
  )
  const result = { rows: task.meta.llmData[0].checked, seconds: (performance.now() - start) / 1000, peak: peakMemory() }
  process.stdout.write(`\nRESULT ${JSON.stringify(result)}\n`)
})
