import { describe, expect, test } from 'vitest'
import { batches } from 'vitest-llm-data'
import { codesOf, errorCodesOf, failure, lastReport } from '../support/index.ts'

// Pad is 0, BOS 1 and EOS 2.
const X = -100
const eos = { eosId: 2 }
const row = (fields) =>
  Object.fromEntries(
    Object.entries(fields).map(([name, text]) => [
      name,
      typeof text === 'string' ? [text.split(' ').map((id) => (id === 'X' ? X : Number(id)))] : text,
    ]),
  )
const two = { input_ids: '40 41 2 50 51 2', labels: 'X 41 2 X 51 2' }
const restarts = { ...two, position_ids: '0 1 2 0 1 2' }
const causal = [[[0, 1, 2, 3, 4, 5].map((i) => [0, 1, 2, 3, 4, 5].map((j) => j > i))]]
const additive = [[[0, 1, 2, 3, 4, 5].map((i) => [0, 1, 2, 3, 4, 5].map((j) => (j > i || i > 2 !== j > 2 ? -1e9 : 0)))]]

describe('toKeepDocumentsApart', () => {
  test.for(
    Object.entries({
      'positions alone': restarts,
      'lengths alone': { ...two, cu_seqlens: [0, 3, 6] },
      'a numbered mask': { ...two, attention_mask: '1 1 1 2 2 2' },
      'an additive mask': { ...restarts, attention_mask: additive },
      'a causal mask beside lengths': { ...restarts, attention_mask: causal, cu_seqlens: [0, 3, 6] },
      'lengths that are filled up with -1': { ...restarts, cu_seqlens: [0, 3, 6, -1, -1] },
      'a row that starts inside a document': { ...two, position_ids: '57 58 59 0 1 2' },
      'a chat, with its length': { ...two, position_ids: '0 1 2 3 4 5', seq_lengths: '6' },
      'two chats, with positions': { input_ids: '40 2 41 2 50 2 51 2', position_ids: '0 1 2 3 0 1 2 3' },
      'a delimiter before each document': { x: '2 40 2 50', y: '40 2 50 2', positions: '0 1 0 1' },
      'padding that is EOS': { input_ids: '40 41 2 2 2', labels: '40 41 2 X X' },
      'padding on the left': { input_ids: '2 2 40 2', attention_mask: '0 0 1 1', position_ids: '1 1 0 1' },
      'padding that the lengths leave out': {
        input_ids: '40 2 50 2 0 0',
        position_ids: '0 1 0 1 0 0',
        seq_lengths: '2 2',
      },
    }),
  )('quiet on %s', async ([, fields]) => {
    await expect(row(fields)).toKeepDocumentsApart({ ...eos, padId: 0, strict: true })
  })

  test.for([
    ['packing-leak', 3, two],
    ['packing-leak', 3, { ...two, position_ids: '0 1 2 3 4 5' }],
    ['packing-leak', 3, { ...two, position_ids: '0 1 2 3 4 5', seq_lengths: '3 3' }],
    ['packing-leak', 3, { ...restarts, attention_mask: causal }],
    ['packing-leak', 3, { ...restarts, labels: two.input_ids }],
    ['packing-leak', 1, { tokens: '40 2 50 2', labels: '2 50 2 60', position_ids: '0 1 0 1' }],
    ['boundary-mismatch', 2, { ...restarts, seq_lengths: '2 4' }],
    ['boundary-mismatch', 3, { ...restarts, seq_idx: '0 0 0 0 1 1' }],
    ['boundary-mismatch', 3, { ...two, cu_seq_lens_q: [0, 3, 6], cu_seq_lens_k: [0, 6] }],
    ['boundary-mismatch', undefined, { ...restarts, seq_lengths: '3 4' }],
    ['boundary-mismatch', undefined, { ...restarts, cu_seqlens: [0, 3] }],
    ['boundary-mismatch', undefined, { ...restarts, cu_seqlens: [3, 6] }],
    ['boundary-mismatch', undefined, { ...restarts, cu_seqlens: [0, 6, 3, 6] }],
    ['boundary-mismatch', undefined, { ...restarts, cu_seqlens: [0, 3, 6], max_length_q: 2 }],
  ] as const)('%s at position %s (%#)', async ([code, position, fields], { task }) => {
    await expect(row(fields)).not.toKeepDocumentsApart(eos)
    expect(lastReport(task).findings).toMatchObject([{ code, count: 1 }])
    expect(lastReport(task).findings[0].cases[0].location).toEqual({ batch: 0, row: 0, position })
  })

  test('without a tokenizer, one restart in any batch makes EOS the end of a turn, unless the option says otherwise', async ({
    task,
  }) => {
    const chats = [row({ ...two, position_ids: '0 1 2 3 4 5' }), row(restarts)]
    await expect(chats).toKeepDocumentsApart(eos)
    expect(lastReport(task).notes).toEqual([expect.stringContaining('inside a document 1 time')])
    await expect(chats).not.toKeepDocumentsApart({ ...eos, eosEndsDocument: true })
    expect(codesOf(task)).toEqual({ 'packing-leak': 1 })
  })

  test('with no end of a document in sight, there is no verdict', async () => {
    expect(await failure(expect(row(two)).toKeepDocumentsApart())).toContain('the EOS id is not known')
    expect(await failure(expect(row(two)).not.toKeepDocumentsApart({ eosId: 9 }))).toContain('EOS (id 9) ends none')
    expect(await failure(expect(row(restarts)).toKeepDocumentsApart({ eosEndsDocument: true }))).toContain('needs')
  })
})

describe('toHaveNoRepeatedSequences', () => {
  const of = (...keys) => keys.map((key) => ({ input_ids: [[1, key, 2]] }))

  test('says when all repeat alike, and only then', async ({ task }) => {
    const summary = async (subject) => {
      await expect(subject).not.toHaveNoRepeatedSequences()
      expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
      return lastReport(task).findings[0].summary
    }
    expect(await summary(of(5, 5, 6, 6, 7, 7))).toBe('3 repeats: every sequence comes exactly 2 times')
    expect(await summary(of(5, 5, 6, 6, 7))).toBe('2 repeats: 2 of 3 distinct sequences come exactly 2 times')
    expect(await summary(of(5, 6, 7, 5))).toBe('1 repeat')
    await expect(of(5, 6, 7, 5)).toHaveNoRepeatedSequences({ tolerate: { 'repeated-sequence': 0.25 } })
  })

  test('padding hides no repeat, and is none', async ({ task }) => {
    const left = row({ input_ids: '9 9 1 5 2', attention_mask: '0 0 1 1 1' })
    await expect([...of(5), left]).not.toHaveNoRepeatedSequences()
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
    await expect([...of(5), row({ input_ids: '1 5 2 7 7' })]).not.toHaveNoRepeatedSequences({ padId: 7 })
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
    const empty = [
      row({ input_ids: '0 0' }),
      row({ input_ids: '7 8', attention_mask: '0 0' }),
      row({ x: '9 9', y: 'X X' }),
    ]
    await expect([...of(5), ...empty, ...empty]).toHaveNoRepeatedSequences()
    expect(lastReport(task).metrics).toMatchObject({ sequences: 1, paddingRows: 6 })
    expect(await failure(expect(empty).toHaveNoRepeatedSequences())).toContain('only padding')
  })

  test.for(
    Object.entries({
      handles: (rank) => batches(rank),
      functions: (rank) => () => rank,
      iterators: (rank) => rank.values(),
      arrays: (rank) => rank,
      'arrays of pairs': (rank) => rank.map(({ input_ids }) => [input_ids, input_ids]),
    }),
  )('across ranks, given as %s', async ([, wrap], { task }) => {
    await expect([of(5, 6), of(7, 8)].map(wrap)).toHaveNoRepeatedSequences()
    await expect([of(4, 5), of(6, 7), of(7, 8)].map(wrap)).not.toHaveNoRepeatedSequences()
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
    expect(lastReport(task).findings).toMatchObject([
      {
        cause: expect.stringContaining('by rank'),
        cases: [{ location: { batch: 0, row: 0 }, note: 'in loader 2, the same as batch 1, row 0 in loader 1' }],
      },
    ])
  })

  test('a list of loaders and batches, or with an empty loader, is refused', async () => {
    expect(await failure(expect([() => of(5), ...of(6)]).toHaveNoRepeatedSequences())).toContain('mixes loaders')
    expect(await failure(expect([of(5), []]).toHaveNoRepeatedSequences())).toContain('nothing to check')
  })

  test('one answer may be set against several others', async ({ task }) => {
    const pair = (rejected) => ({ prompt_ids: [1, 30], chosen_ids: [40, 2], rejected_ids: [rejected, 2] })
    await expect([pair(50), pair(51)]).toHaveNoRepeatedSequences()
    await expect([pair(50), pair(50)]).not.toHaveNoRepeatedSequences()
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
  })

  test('by document, a repeat is found in another packing', async ({ task }) => {
    const packed = [row(restarts), row({ input_ids: '50 51 2 60 2', position_ids: '0 1 2 0 1' })]
    await expect(packed).toHaveNoRepeatedSequences(eos)
    await expect(packed).not.toHaveNoRepeatedSequences({ ...eos, by: 'document' })
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
  })

  test('many rows that differ in one token raise no alarm', async ({ task }) => {
    const input_ids = Array.from({ length: 20_000 }, (_, i) => [1, 3 + (i % 200), 3 + Math.floor(i / 200), 2])
    await expect({ input_ids }).toHaveNoRepeatedSequences()
    expect(lastReport(task).metrics.distinct).toBe(20_000)
  })
})
