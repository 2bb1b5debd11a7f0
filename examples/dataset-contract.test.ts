import { corpus, dataset } from 'vitest-llm-data'
import { describeDataset } from 'vitest-llm-data/presets'
import { z } from 'zod'

describeDataset({
  data: dataset('examples/data/questions.csv'),
  schema: z.object({
    question: z.string().endsWith('?'),
    answer: z.string().min(1),
    topic: z.enum(['travel', 'food', 'nature']),
  }),
  heldOut: corpus('examples/data/en.jsonl'),
  tokenizer: 'examples/data/tokenizer',
  checks: {
    size: { files: 1, rows: [5, 100], groupBy: 'topic', shares: { food: [0.2, 0.5] } },
    duplicates: { similarity: 0.8 },
  },
})
