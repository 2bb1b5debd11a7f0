// Run by matchers/retrieval-qa.test.ts.
import { questions, retrievalQa } from 'vitest-llm-data'
import { describeRetrievalQa } from 'vitest-llm-data/presets'
import { SAMPLE } from '../support/index.ts'

describeRetrievalQa({
  data: questions(`${SAMPLE}/qa/questions.jsonl`, { neighborSource: 'retrieved' }),
  tokenizer: `${SAMPLE}/tokenizer`,
  format: retrievalQa({ task: 'nq', ...JSON.parse(process.env.FORMAT!) }),
  checks: { recall: { above: 0.9 } },
})
