import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { onnxModel, pythonLoader } from 'vitest-llm-data'
import { describeBatchBenchmarks } from 'vitest-llm-data/presets'
import { replay, waitShare } from '../../dist/src/benchmarks/starvation.js'
import { benchmarkSuite } from '../../dist/src/suites/batch-benchmarks.js'
import { errorCodesOf, failure, fileWith, has, lastReport, PYTHON } from '../support/index.ts'
import { DECODER, GREEDY, ONNX_ENV } from '../support/onnx.ts'
import { checksOf } from '../support/run-suite.ts'

Object.assign(process.env, ONNX_ENV)

const batch = {
  input_ids: [
    [1, 2, 3, 4, 5],
    [6, 7, 8, 9, 10],
  ],
}
async function* waiting(waits) {
  for (const ms of [0, ...waits]) {
    if (ms > 0) await sleep(ms)
    yield batch
  }
}
const bursts = (workers, ms) => Array.from({ length: workers * 5 }, (_, i) => (i % workers === workers - 1 ? ms : 0))

test.each([
  ['steady', [90, 100, 90], 1, { steps: 0, neededPrefetch: 1 }],
  ['four workers', bursts(4, 360), 8, { steps: 0, neededPrefetch: 4 }],
  ['sixteen workers', bursts(16, 1590), 16, { steps: 0, neededPrefetch: 16 }],
  ['the same bursts with nothing made ahead', bursts(4, 360), 1, { steps: 5, waitedMs: 1300, first: 3 }],
  [
    'a long lead is worth no more than the queue holds',
    [...Array(50).fill(0), 1000],
    8,
    { steps: 1, waitedMs: 200, first: 50 },
  ],
  ['two stalls that the queue covers only one by one', [0, 500, 0, 500], 5, { steps: 1, waitedMs: 300, first: 3 }],
])('steps of 100 ms: %s', (_, waits, prefetch, expected) => {
  expect(replay(waits, 100, prefetch)).toMatchObject(expected)
})

test.each([
  ['a loader that is ahead', [50, 50, 50, 50], 0],
  ['one at half the speed, however much it prefetches', [200, 200, 200, 200], 0.5],
  ['a stall of 1,000 ms, of which the queue covers 800', [...Array(17).fill(0), 1000], 0.1],
])('the share of the time that steps of 100 ms wait: %s', (_, waits, share) => {
  expect(waitShare(waits, 100, 8)).toBeCloseTo(share)
})

test('a stall passes under the assumed prefetch, with a note, and no list of waits is reported', async ({ task }) => {
  await expect(waiting([...Array(30).fill(0), 300])).toKeepUpWith({ stepMs: 200 })
  expect(lastReport(task).notes.at(-1)).toMatch(/only if it works \d+ batches ahead, and 16 are assumed/)
  await expect(waiting([0])).toSustainThroughput(1)
  expect(JSON.stringify(task.meta)).not.toContain('waitsMs')
})

test('a loader that falls behind fails, however much it may prefetch, and margin raises the bar', async ({ task }) => {
  await expect(waiting([20, 20])).not.toKeepUpWith({ stepMs: 10 }, { prefetch: 1000 })
  expect(errorCodesOf(task)).toEqual(['too-slow'])
  await expect(waiting([20, 20])).toKeepUpWith({ stepMs: 5000 })
  await expect(waiting([20, 20])).not.toKeepUpWith({ stepMs: 5000 }, { margin: 500 })
  expect(errorCodesOf(task)).toEqual(['too-slow'])
})

test.each([
  [[batch], { stepMs: 1 }, {}, 'already in memory'],
  [() => [], 100, {}, 'a model from pythonModel() or onnxModel(), or { stepMs }'],
  [() => [], Promise.resolve(), {}, 'is an await missing?'],
  [() => [], {}, {}, 'stepMs is required'],
  [() => [], { stepMs: 1, margin: 1 }, {}, 'unknown option "margin"'],
  [() => [], { stepMs: 1 }, { margin: -1 }, 'a share from 0'],
  [() => [], { stepMs: 1 }, { batchSize: 1 }, 'are for a model'],
])('misuse throws, also under not: %#', async (loader, consumer, options, message) => {
  expect(await failure(expect(loader as never).not.toKeepUpWith(consumer as never, options))).toContain(message)
})

test.skipIf(!has.slow)('a real DataLoader, whose workers deliver in bursts, feeds the step', async ({ task }) => {
  const file = fileWith(
    'loader.py',
    `
import time, torch
class Rows(torch.utils.data.Dataset):
    def __len__(self): return 25
    def __getitem__(self, i):
        time.sleep(0.3)
        return {"input_ids": torch.ones(2, 5, dtype=torch.long)}
def make(): return torch.utils.data.DataLoader(Rows(), batch_size=None, num_workers=6)
`,
  )
  await expect(pythonLoader(`${file}:make`, { python: PYTHON })).toKeepUpWith({ stepMs: 150 }, { prefetch: 12 })
  // Evenly spaced, they would come every 50 ms. A busy machine starts the workers apart, which shortens the pauses.
  expect(lastReport(task).metrics.loader.slowestBatchMs).toBeGreaterThan(75)
})

describe.skipIf(!has.onnx)('with a model', () => {
  test("it is timed at the size of the loader's batches, also from an iterator", async ({ task }) => {
    const model = await onnxModel(DECODER, { device: 'cpu' })
    await expect(waiting([200])).not.toKeepUpWith(model)
    expect(errorCodesOf(task)).toEqual(['too-slow'])
    expect(lastReport(task).metrics).toMatchObject({ device: 'cpu', rows: [{ batchSize: 2, sequenceLength: 5 }] })
    const sizeFor = async (...shapes) => {
      const made = shapes.map(([rows, length]) => ({ input_ids: Array(rows).fill(Array(length).fill(1)) }))
      await expect(made.values()).toKeepUpWith(model, { warmup: 0, allow: ['too-slow'] })
      return lastReport(task).metrics.rows[0]
    }
    expect(await sizeFor([4, 8], [4, 8], [1, 8])).toMatchObject({ batchSize: 4, sequenceLength: 8 })
    expect(await sizeFor([4, 2], [4, 20], [4, 8])).toMatchObject({ batchSize: 4, sequenceLength: 10 })
    expect(await failure(expect(model as never).toKeepUpWith(model))).toContain('the loader comes first')
    expect(await failure(expect(model).toSustainThroughput(1, { on: 'a' } as never))).toContain('not for a model')
  })

  test.skipIf(!has.python)('and from a loader that is timed inside Python', async ({ task }) => {
    const file = fileWith(
      'loader.py',
      'import time\ndef make():\n    for _ in range(3):\n        time.sleep(0.1)\n        yield {"input_ids": [[1] * 7] * 3}\n',
    )
    await expect(pythonLoader(`${file}:make`, { python: PYTHON })).not.toKeepUpWith(
      await onnxModel(DECODER, { device: 'cpu' }),
    )
    expect(errorCodesOf(task)).toEqual(['too-slow'])
    expect(lastReport(task).metrics.rows).toMatchObject([{ batchSize: 3, sequenceLength: 7 }])
  })

  test('a length at which nothing fits fails, and with no rate at all the matcher throws', async () => {
    const model = await onnxModel(fileWith('greedy.onnx', GREEDY), { device: 'cpu' })
    const at = (...sequenceLengths) => ({ batches: 2, batchSizes: [1], sequenceLengths })
    expect(await failure(expect(model).toSustainThroughput(1, at(8, 4096)))).toContain(
      'no batch size fits in memory at a sequence length of 4,096',
    )
    expect(await failure(expect(model).not.toSustainThroughput(1, at(4096)))).toContain('nothing to time')
  })

  test.skipIf(!has.slow)('the preset runs each check', async () => {
    const suite = benchmarkSuite({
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
    expect(await checksOf(suite)).toEqual(['throughput passed', 'keepsUp failed too-slow', 'feedsStep passed'])
  })
})

test.each([
  [{}, 'nothing to check'],
  [{ model: DECODER, stepMs: 100 }, 'stepMs needs a loader'],
  [{ loader: () => [], stepMs: 100, batchSizes: [1] }, 'need a model'],
  [{ model: DECODER, checks: { keepsUp: {} } }, 'needs the option loader'],
  [{ model: Promise.resolve() }, 'is an await missing?'],
])('misuse of the preset throws: %j', (options, message) => {
  expect(() => describeBatchBenchmarks(options as never)).toThrow(message)
})
