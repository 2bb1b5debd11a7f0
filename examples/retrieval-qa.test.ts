import { questions, retrievalQa } from 'vitest-llm-data'
import { describeRetrievalQa } from 'vitest-llm-data/presets'

describeRetrievalQa({
  data: questions('examples/data/qa/questions.jsonl', { neighborSource: 'retrieved' }),
  tokenizer: 'examples/data/tokenizer',
  format: retrievalQa({ task: 'nq', maxLength: 512, neighborCount: 2 }),
  checks: { recall: { above: 0.9, groupBy: 'topic' } },
})
