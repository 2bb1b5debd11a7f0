import { expect, test } from 'vitest'
import { inspectBatch, loadTokenizer, pack } from 'vitest-llm-data'
import { collect, failure } from '../support/index.ts'

const digits = { encode: (text) => Array.from(text, Number), decode: (ids) => ids.join(''), vocabularySize: 10 }
const tokenizer = await loadTokenizer(digits, { eos: 9, pad: 0 })

test('pack joins documents with EOS, and rows overlap by one token', async () => {
  expect(await collect(pack(['123', '45', '678'], { tokenizer, sequenceLength: 3, batchSize: 2 }))).toEqual([
    {
      input_ids: [
        [1, 2, 3],
        [9, 4, 5],
      ],
      targets: [
        [2, 3, 9],
        [4, 5, 9],
      ],
    },
    { input_ids: [[9, 6, 7]], targets: [[6, 7, 8]] },
  ])
})

test('pack refuses too little text, and a tokenizer without EOS', async () => {
  expect(await failure(collect(pack('12', { tokenizer, sequenceLength: 3 })))).toContain(
    'gives 3 tokens, and one row takes 4',
  )
  expect(() => pack('12', { tokenizer: digits, sequenceLength: 1 })).toThrow('names no EOS token')
})

test('inspectBatch, worked by hand', async () => {
  const batch = {
    input_ids: [Int32Array.of(1, 77, 9), Int32Array.of(4, 9, 0)],
    targets: [
      [77, 9, 4],
      [5, 0, 0],
    ],
    source: 'web',
  }
  expect(await inspectBatch(batch, tokenizer)).toEqual({
    shapes: { input_ids: [2, 3], targets: [2, 3] },
    dtype: 'int32',
    minId: 0,
    maxId: 77,
    convention: 'shifted',
    shiftConsistency: 3 / 4,
    eos: { count: 2, share: 2 / 5 },
    preview: '1<id 77>9',
  })
})

test('inspectBatch previews 100 tokens, and leaves out what it cannot know', async () => {
  expect(await inspectBatch({ x: Array.from({ length: 300 }, () => 1) }, digits)).toMatchObject({
    preview: '1'.repeat(100),
    shiftConsistency: undefined,
    eos: undefined,
  })
})
