// Run by matchers/pretraining.test.ts.
import { corpus, loadTokenizer, pack } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import { SAMPLE } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const text = corpus(`${SAMPLE}/*.jsonl`)

describePretraining({
  tokenizer,
  corpus: text,
  loader: pack(text, { tokenizer, sequenceLength: 32 }),
  strict: true,
  checks: { fertility: { below: 2 }, charactersPerToken: { within: [3, 4] }, throughput: { tokensPerSecond: 1 } },
})
