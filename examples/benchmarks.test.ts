// With a PyTorch model, or one for the package onnxruntime-node:
//   MODEL=train/model.py:make_model npm start -- benchmarks
//   MODEL=hf://Xenova/all-MiniLM-L6-v2 npm start -- benchmarks
import { corpus, loadTokenizer, pack } from 'vitest-llm-data'
import { describeBatchBenchmarks } from 'vitest-llm-data/presets'

const { MODEL } = process.env
const tokenizer = await loadTokenizer('examples/data/tokenizer')

describeBatchBenchmarks({
  loader: pack(corpus('examples/data/*.jsonl'), { tokenizer, sequenceLength: 32, batchSize: 4 }),
  stepMs: 250,
  ...(MODEL && { model: MODEL, batchSizes: [1, 4, 16], sequenceLengths: [32, 128] }),
})
