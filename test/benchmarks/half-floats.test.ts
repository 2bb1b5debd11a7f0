import { expect, test } from 'vitest'
import { benchmarkBatches, onnxModel } from 'vitest-llm-data'
import { fileWith, has } from '../support/index.ts'
import { echo, IDS, ONNX_ENV } from '../support/onnx.ts'

Object.assign(process.env, ONNX_ENV)

// The fault that this guards against needs a Node with Float16Array, which is 24 or later.
test.runIf(has.onnx)('an input of 16-bit floats reaches the model', async () => {
  const file = fileWith('model.onnx', echo({ input_ids: IDS, attention_mask: ['float16', 'batch', 'sequence'] }))
  const model = await onnxModel(file, { device: 'cpu' })
  const { metrics } = await benchmarkBatches(model, { batchSizes: [2], sequenceLengths: [3], batches: 2, warmup: 0 })
  expect(metrics.rows).toMatchObject([{ outcome: 'timed', passes: 2 }])
})
