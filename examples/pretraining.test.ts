import { corpus, loadTokenizer, pack } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'

const tokenizer = await loadTokenizer('examples/data/tokenizer')
const text = corpus('examples/data/*.jsonl')

describePretraining({
  tokenizer,
  corpus: text,
  loader: pack(text, { tokenizer, sequenceLength: 32, batchSize: 4 }),
  checks: {
    fertility: { below: 2 },
    shape: { shape: [4, 32] },
    // The sample text is over in a millisecond or two, which is too short to time well.
    throughput: { tokensPerSecond: 1000 },
  },
})
