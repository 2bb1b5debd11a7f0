// Run by benchmarks/keep-up.test.ts.
import { setTimeout as sleep } from 'node:timers/promises'
import { describeBatchBenchmarks } from 'vitest-llm-data/presets'
import { DECODER } from '../support/onnx.ts'

describeBatchBenchmarks({
  model: DECODER,
  device: 'cpu',
  batchSizes: [1, 2],
  sequenceLengths: [8],
  async *loader() {
    for (let i = 0; i < 3; i++) yield sleep(100, { input_ids: [[1, 2, 3]] })
  },
  stepMs: 10_000,
  checks: { throughput: { batches: 2 } },
})
