// Run by matchers/contract.test.ts.
import { corpus, dataset } from 'vitest-llm-data'
import { describeDataset } from 'vitest-llm-data/presets'
import { z } from 'zod'
import { SAMPLE } from '../support/index.ts'

describeDataset({
  data: dataset(process.env.DATA!),
  schema: z.object({ text: z.string() }),
  heldOut: { questions: dataset(`${SAMPLE}/questions.csv`), korean: corpus(`${SAMPLE}/ko.jsonl`) },
  tokenizer: `${SAMPLE}/tokenizer`,
  checks: { size: { rows: 30 } },
})
