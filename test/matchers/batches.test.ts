import { describe, expect, test } from 'vitest'
import { batches, corpus, loadTokenizer, pack } from 'vitest-llm-data'
import { timedFigure } from '../../dist/src/checks/throughput/rates.js'
import { codesOf, collect, DATA, errorCodesOf, fileWith, has, jsonLines, lastReport } from '../support/index.ts'
import { modelFolder } from '../support/model-folders.ts'

// Pad is 0, BOS 1 and EOS 2. The layouts are those of the named producers.
const X = -100
const SOUND = {
  transformers: { input_ids: [[1, 40, 41, 2, 0]], attention_mask: [[1, 1, 1, 1, 0]], labels: [[X, 40, 41, 2, X]] },
  'camel case': { inputIds: [[1, 40, 41]], labels: [[1, 40, 41]] },
  shift_labels: { input_ids: [[1, 40, 41]], labels: [[1, 40, 41]], shift_labels: [[40, 41, X]] },
  nanoGPT: [
    [
      [40, 41, 42],
      [50, 51, 52],
    ],
    [
      [41, 42, 43],
      [-1, 52, 53],
    ],
  ],
  Megatron: {
    tokens: [[40, 41, 2, 0]],
    labels: [[41, 2, 0, 0]],
    loss_mask: [[1, 1, 0, 0]],
    attention_mask: [[[[false]]]],
  },
  torchtitan: [{ input: [1, 40, 41, 1, 50, 0, 0], positions: [0, 1, 2, 0, 1, 0, 1] }, [40, 41, 2, 50, 2, X, X]],
  flattened: { input_ids: [[1, 40, 1, 50]], labels: [[X, 40, X, 50]], position_ids: [[0, 1, 0, 1]] },
  'shifted, then padded': {
    x: [
      [1, 40, 41, 9, 9],
      [1, 50, 51, 52, 9],
    ],
    y: [
      [40, 41, 2, X, X],
      [50, 51, 52, 2, X],
    ],
  },
  'shifted, then padded with a mask': {
    input_ids: [[1, 40, 7, 7]],
    targets: [[40, 2, 7, 7]],
    attention_mask: [[1, 1, 0, 0]],
  },
  'shifted, then padded on the left': {
    input_ids: [[0, 0, 1, 40]],
    targets: [[0, 0, 40, 2]],
    attention_mask: [[0, 0, 1, 1]],
  },
  'shifted, then packed with lengths': {
    input_ids: [[1, 40, 1, 50]],
    targets: [[40, 2, 50, 2]],
    seq_lengths: [[2, 2]],
  },
  'shifted, then packed with offsets': {
    input_ids: [[1, 40, 1, 50]],
    targets: [[40, 2, 50, 2]],
    cu_seq_lens_q: [0, 2, 4],
  },
  'positions that run on, beside offsets': {
    tokens: [[10, 11, 20, 21]],
    labels: [[11, 12, 21, 22]],
    position_ids: [[0, 1, 2, 3]],
    cu_seqlens: [[0, 2, 4]],
  },
  'offsets through all rows': {
    x: [
      [1, 10, 1, 20],
      [1, 30, 31, 1],
    ],
    y: [
      [10, 2, 20, 2],
      [30, 31, 2, 40],
    ],
    cu_seqlens: [0, 2, 4, 7, 8],
  },
  'int64 with dims': {
    input_ids: { data: BigInt64Array.of(1n, 40n, 1n, 50n), dims: [2, 2], type: 'int64' },
    labels: { data: BigInt64Array.of(-100n, 40n, -100n, 50n), dims: [2, 2], type: 'int64' },
  },
  'typed rows': { x: [Uint16Array.of(40, 41)], y: [Uint16Array.of(41, 42)] },
  'a Map': new Map([
    ['input_ids', [1, 40]],
    ['labels', [1, 40]],
  ]),
  'texts under the name of a tensor': { input: ['Hi.'], x: [[40, 41]], target: ['Ho.'], y: [[41, 42]] },
  'unbatched rows': [
    { input_ids: [1, 40], labels: [1, 40] },
    { input_ids: [1, 50, 51], labels: [X, 50, 51] },
  ],
  'two pairs': [
    [[[1, 2]], [[2, 3]]],
    [[[4, 5]], [[5, 6]]],
  ],
}

test.each(Object.entries(SOUND))('no alarm on %s', async (_, batch) => {
  await expect(batch).toHaveShiftConsistency({ strict: true })
  await expect(batch).toHaveBatchShape({ strict: true })
  await expect(batch).toHaveTokenIdsInRange({ vocabularySize: 60, strict: true })
})

describe('shift', () => {
  test.for([
    ['labels-shifted-twice', 1, { input_ids: [[1, 40, 41, 2]], labels: [[X, 41, 2, X]] }],
    ['labels-shifted-twice', 0, { input_ids: [[1, 40, 41, 2]], labels: [[40, 41, 2, 1]] }],
    ['labels-not-shifted', 0, { tokens: [[1, 40, 41]], labels: [[1, 40, 41]] }],
    ['labels-mismatch', 1, { input_ids: [[1, 40, 41, 2]], labels: [[X, 1, 40, 41]] }],
    ['labels-mismatch', 2, { input_ids: [[1, 40, 41, 2]], labels: [[1, 40, 0, 2]] }],
    ['labels-mismatch', 1, { x: [[40, 41, 42]], y: [[41, 9, X]] }],
    ['labels-mismatch', 0, { x: [[40, 0]], y: [[9, 41]] }],
    ['labels-not-shifted', 0, { tokens: [[5, 6, 6, 7]], labels: [[5, 6, 6, 7]], position_ids: [[0, 0, 0, 0]] }],
    ['labels-mismatch', undefined, { input_ids: [[1, 40, 41]], labels: [[40, 41]] }],
  ] as const)('%s at position %s', async ([code, position, batch], { task }) => {
    await expect(batch).not.toHaveShiftConsistency()
    expect(lastReport(task).findings).toMatchObject([{ code, count: 1 }])
    expect(lastReport(task).findings[0].cases[0].location).toEqual({ batch: 0, row: 0, position })
  })

  test('the convention can be stated', async () => {
    await expect({ input_ids: [[1, 40]], labels: [[40, 41]] }).toHaveShiftConsistency({ convention: 'shifted' })
    await expect({ x: [[1, 40]], y: [[1, 40]] }).toHaveShiftConsistency({ convention: 'aligned' })
  })

  test('EOS explains a boundary only where the inputs were shifted without it', async ({ task }) => {
    const byDocument = { x: [[1, 40, 1, 50]], y: [[40, 2, 50, 2]] }
    await expect(byDocument).not.toHaveShiftConsistency()
    expect(errorCodesOf(task)).toEqual(['labels-mismatch'])
    await expect(byDocument).toHaveShiftConsistency({ eosId: 2 })
    await expect({ x: [[40, 2, 50, 51, 52]], y: [[2, 50, 2, 52, 53]] }).not.toHaveShiftConsistency({ eosId: 2 })
    expect(errorCodesOf(task)).toEqual(['labels-mismatch'])
  })

  test('a run of EOS labels is no series of documents', async ({ task }) => {
    await expect({ x: [[10, 11, 12, 13, 14]], y: [[2, 2, 13, 14, 15]] }).not.toHaveShiftConsistency({ eosId: 2 })
    expect(errorCodesOf(task)).toEqual(['labels-mismatch'])
  })

  test('a given pad id holds on both sides, whatever other rows end with', async () => {
    await expect({ x: [[9, 9, 10, 11]], y: [[9, 9, 11, 12]] }).toHaveShiftConsistency({ padId: 9 })
    await expect({
      x: [
        [10, 11, 13, 13],
        [20, 21, 22, 9],
      ],
      y: [
        [11, 13, X, X],
        [21, 22, 2, X],
      ],
    }).toHaveShiftConsistency({ padId: 9 })
  })

  test('field names and the ignore value can be given, and survive take and map', async () => {
    const named = batches([{ src: [[1, 40, 41]], gold: [[40, 999, 42]] }], {
      fields: { ids: 'src', labels: 'gold' },
      ignoreIndex: 999,
    })
    await expect(named.take(1).map((batch) => batch)).toHaveShiftConsistency()
    await expect(named).toHaveTokenIdsInRange({ vocabularySize: 60 })
  })

  test('a row from a file is located in it', async ({ task }) => {
    const file = fileWith(
      'rows.jsonl',
      jsonLines([
        { input_ids: [1, 40], labels: [1, 40] },
        { input_ids: [1, 40], labels: [1, 7] },
      ]),
    )
    await expect(batches(file)).not.toHaveShiftConsistency()
    expect(errorCodesOf(task)).toEqual(['labels-mismatch'])
    expect(lastReport(task).findings[0].cases[0].location).toEqual({ file, line: 2, position: 1 })
  })

  test("a file's row that holds a whole batch keeps its number", async ({ task }) => {
    const stored = [40, 40, 7].map((label) => ({ input_ids: [[1, 40]], labels: [[1, label]] }))
    const file = fileWith('batches.json', stored)
    await expect(batches(file)).not.toHaveShiftConsistency()
    expect(errorCodesOf(task)).toEqual(['labels-mismatch'])
    expect(lastReport(task).findings[0].cases[0].location).toMatchObject({ file, batch: 2, row: 0, position: 1 })
  })
})

describe('shape', () => {
  const rows = (count) => ({ input_ids: Array.from({ length: count }, () => [1, 2, 3]) })

  test('only the last of several batches may be smaller', async ({ task }) => {
    await expect([rows(4), rows(4), rows(1)]).toHaveBatchShape({ shape: [4, 3] })
    await expect([rows(4), rows(1), rows(4)]).not.toHaveBatchShape({ shape: [4, 3] })
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
    expect(lastReport(task).findings[0].cases).toMatchObject([{ location: { batch: 1 } }])
    await expect([rows(4), rows(5)]).not.toHaveBatchShape({ shape: [4, 3] })
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
    await expect(rows(1)).not.toHaveBatchShape({ shape: [4, 3] })
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
    await expect([rows(1), rows(5)]).toHaveBatchShape({ shape: [null, 3] })
    await expect(rows(1)).not.toHaveBatchShape({ shape: [null] })
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
  })

  test('fields must agree, in every batch', async ({ task }) => {
    await expect({ ...rows(2), attention_mask: [1, 1, 1] }).not.toHaveBatchShape()
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
    await expect({ ...rows(2), position_ids: [0, 1, 2, 3] }).not.toHaveBatchShape()
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
    await expect({ ...rows(2), position_ids: [0, 1, 2] }).toHaveBatchShape()
    await expect([
      { ...rows(1), labels: [[1, 2, 3]] },
      { ...rows(1), labels: null },
    ]).not.toHaveBatchShape()
    expect(errorCodesOf(task)).toEqual(['batch-shape'])
  })

  test('dtype', async ({ task }) => {
    await expect({ input_ids: [Int32Array.of(1)] }).toHaveBatchShape({ dtype: 'int32' })
    await expect({ input_ids: [Int32Array.of(1)] }).not.toHaveBatchShape({ dtype: 'int64' })
    expect(errorCodesOf(task)).toEqual(['batch-dtype'])
    await expect({ input_ids: [[1], [2]], labels: [[1], [2.5]] }).not.toHaveBatchShape()
    expect(codesOf(task)).toEqual({ 'batch-dtype': 1 })
  })
})

describe('id range', () => {
  test.for([
    [true, { input_ids: [[0, 9]], labels: [[X, 9]] }],
    [false, { input_ids: [[0, 10]] }],
    [false, { input_ids: [[X, 9]], labels: [[X, 9]] }],
    [false, { input_ids: [[1, 9]], labels: [[-1, 9]] }],
    [false, { input_ids: [[1, NaN]] }],
    [false, { input_ids: [[1, 1.5]] }],
  ] as const)('passes: %s, on %j', async ([passes, batch], { task }) => {
    await (passes ? expect(batch) : expect(batch).not).toHaveTokenIdsInRange({ vocabularySize: 10 })
    expect(errorCodesOf(task)).toEqual(passes ? [] : ['id-out-of-range'])
  })

  test('a type is judged by what it can hold', async ({ task }) => {
    await expect({ x: Uint16Array.of(1) }).toHaveTokenIdsInRange({ vocabularySize: 65_536 })
    await expect({ x: Uint16Array.of(1) }).not.toHaveTokenIdsInRange({ vocabularySize: 65_537 })
    expect(errorCodesOf(task)).toEqual(['dtype-too-narrow'])
    await expect({ x: Int16Array.of(1) }).not.toHaveTokenIdsInRange({ vocabularySize: 50_257 })
    expect(errorCodesOf(task)).toEqual(['dtype-too-narrow'])
  })
})

test.for([
  [
    'the mask wins over the pad id',
    { input_ids: [[0, 0, 5, 7]], attention_mask: [[1, 1, 1, 0]] },
    { padId: 0, eosId: 2 },
    3,
    0,
  ],
  [
    'a mask of another shape is none',
    { input_ids: [[5, 2, 0, 0]], attention_mask: [[[1]]] },
    { padId: 0, eosId: 2 },
    2,
    1,
  ],
  [
    "Megatron's causal mask is none",
    {
      input_ids: [
        [5, 2],
        [6, 7],
      ],
      attention_mask: [
        [
          [
            [false, true],
            [false, false],
          ],
        ],
      ],
    },
    { eosId: 2 },
    4,
    1,
  ],
  [
    'an untrained tail',
    { input_ids: [[10, 11, 2, 0, 0]], targets: [[11, 2, 0, 0, 0]], loss_mask: [[1, 1, 0, 0, 0]] },
    { eosId: 2 },
    3,
    1,
  ],
  ['EOS only in shifted labels', { input_ids: [[1, 10, 1, 12]], targets: [[10, 2, 12, 2]] }, { eosId: 2 }, 4, 2],
  ['pad is EOS', { input_ids: [[40, 2, 41, 2, 2, 2]] }, { padId: 2, eosId: 2 }, 4, 2],
  ['pad is EOS, on the left', { input_ids: [[2, 2, 40, 2]] }, { eosId: 2 }, 2, 1],
  [
    'EOS of the row before',
    {
      input_ids: [
        [40, 41],
        [2, 50],
      ],
    },
    { eosId: 2 },
    4,
    1,
  ],
] as const)('padding: %s', async ([, batch, ids, real, eos], { task }) => {
  const positions = batch.input_ids.flat().length
  await expect(batch).not.toHavePackingEfficiencyAbove(real / positions, ids)
  expect(errorCodesOf(task)).toEqual(['packing-efficiency'])
  expect(lastReport(task).metrics).toMatchObject({ realTokens: real, positions })
  await expect(batch).toHaveEosRatioWithin([eos / real, eos / real], ids)
})

test("a matcher's pad id wins over that of the batches", async ({ task }) => {
  const padded = batches({ x: [[9, 9, 9, 10, 0]], y: [[9, 9, 9, 0, 11]] }, { padId: 0 })
  await expect(padded).toHavePackingEfficiencyAbove(0, { padId: 9 })
  expect(lastReport(task).metrics.realTokens).toBe(2)
  await expect(padded).toHaveShiftConsistency({ padId: 9 })
})

test('where pad is EOS, a doubled or a trained EOS still counts', async () => {
  await expect({ x: [[40, 2, 2, 41]] }).toHaveEosRatioWithin([0.5, 0.5], { eosId: 2 })
  await expect({ input_ids: [[40, 2, 2, 2]], labels: [[40, 2, 2, 2]] }).toHaveEosRatioWithin([0.75, 0.75], { eosId: 2 })
})

test('a sample keeps copies of a buffer that the loader reuses', async ({ task }) => {
  function* reusing() {
    const buffer = new Int32Array(1)
    for (const id of [99, 99, 1]) yield { x: buffer.fill(id) }
  }
  await expect(batches(reusing).sample(3)).not.toHaveTokenIdsInRange({ vocabularySize: 10 })
  expect(codesOf(task)).toEqual({ 'id-out-of-range': 2 })
})

describe('throughput', () => {
  test('a rate has three digits, and more only where it is close to the limit', async ({ task }) => {
    expect([716.206, 4.2718, 81_204.4].map((rate) => timedFigure(rate, 1))).toEqual(['716', '4.27', '81,204'])
    expect(timedFigure(715.8, 716)).toBe('715.8')
    await expect([{ x: [1] }, { x: [1] }].values()).toSustainThroughput(1, { allow: ['too-slow'] })
    expect(lastReport(task).expected).toBe('at least 1 token per second')
  })

  test('no work is done ahead of the clock, in a file or in pack', async () => {
    let calls = 0
    const file = fileWith('rows.jsonl', jsonLines(Array.from({ length: 200 }, () => ({ x: [1] }))))
    await expect(batches(file).map((batch) => (calls++, batch))).toSustainThroughput(1e-6, { batches: 5 })
    expect(calls).toBe(6)

    calls = 0
    const tokenizer = { encode: () => (calls++, [1, 1, 1]), decode: () => '', special: { eos: 2 } }
    const text = Array.from({ length: 200 }, () => 'abc')
    await expect(pack(text, { tokenizer, sequenceLength: 4, batchSize: 1 })).toSustainThroughput(1e-6, { batches: 5 })
    expect(calls).toBe(7)
  })

  test('counts the timed batches only, asks for no more, and closes the loader', async ({ task }) => {
    let made = 0
    let closed = false
    function* loader() {
      try {
        for (;;) yield { input_ids: [[++made, 0]], attention_mask: [[1, 0]] }
      } finally {
        closed = true
      }
    }
    await expect(loader).toSustainThroughput(1e-6, { batches: 25, warmup: 3 })
    const { batches: timed, tokens, seconds, rates, tokensPerSecond, realTokensPerSecond } = lastReport(task).metrics
    expect([made, closed, timed, tokens, rates.length]).toEqual([28, true, 25, 50, 3])
    expect([tokensPerSecond, realTokensPerSecond]).toEqual([50 / seconds, 25 / seconds])
  })

  test("a loader's error arrives, with how far it came", async () => {
    function* loader() {
      yield* [{ x: [1] }, { x: [1] }]
      throw new Error('disk gone')
    }
    await expect(expect(loader).toSustainThroughput(1)).rejects.toThrow('After 2 items, the source threw.\n  disk gone')
  })
})

test.skipIf(!has.shared)('real packed text raises no alarm, and one bad label among it is found', async ({ task }) => {
  const tokenizer = await loadTokenizer(modelFolder('smollm2'))
  const loader = pack(corpus(`${DATA}/text/en/moby-dick.jsonl.gz`), { tokenizer, sequenceLength: 512 }).take(20)
  await expect(loader).toSustainThroughput(1, { strict: true })
  const all = await collect(loader)
  const options = { tokenizer, strict: true }
  await expect(all).toHaveShiftConsistency(options)
  await expect(all).toHaveBatchShape({ shape: [8, 512], strict: true })
  await expect(all).toHaveTokenIdsInRange(options)
  await expect(all).toHavePackingEfficiencyAbove(0.9999, options)
  await expect(all).toHaveEosRatioWithin([0.001, 0.05], options)

  all[13]!.targets[5]![200]!++
  await expect(all).not.toHaveShiftConsistency(options)
  expect(errorCodesOf(task)).toEqual(['labels-mismatch'])
  expect(lastReport(task).findings).toMatchObject([
    { count: 1, cases: [{ location: { batch: 13, row: 5, position: 200 } }] },
  ])
})
