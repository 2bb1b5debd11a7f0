// Batches that are sound in a form of their own, and faults that only a whole loader shows.
import { describe, expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { codesOf, errorCodesOf, failure, lastReport, SAMPLE } from '../support/index.ts'

const X = -100
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
let state = 1
const below = (limit) => (state = (state * 48271) % 2147483647) % limit
const inBatches = (rows) => times(Math.ceil(rows.length / 4), (i) => ({ input_ids: rows.slice(4 * i, 4 * i + 4) }))

describe('repeats', () => {
  const stream = times(20_000, () => 3 + below(1000))
  const windowAt = (start) => stream.slice(start, start + 64)
  const epoch = times(100, (i) => windowAt(64 * i))
  const drawn = times(2000, () => windowAt(below(19_900)))

  test('random windows repeat by chance, but not as two workers with one seed do', async ({ task }) => {
    await expect(inBatches(drawn)).toHaveNoRepeatedSequences()
    expect(lastReport(task).metrics.repeats).toBe(2000 - new Set(drawn.map(String)).size)
    expect(lastReport(task).metrics.repeats).toBeGreaterThan(50)
    await expect(inBatches([...drawn, ...drawn.slice(0, 200)])).not.toHaveNoRepeatedSequences()
    expect(Object.keys(codesOf(task))).toEqual(['repeated-sequence'])
  })

  test('with endless, only the first epoch counts', async ({ task }) => {
    const again = [...epoch, ...epoch.toReversed(), ...epoch.slice(0, 30)]
    await expect(inBatches(again)).toHaveNoRepeatedSequences({ endless: true })
    await expect(inBatches(again)).not.toHaveNoRepeatedSequences()
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
    await expect(inBatches(again.toSpliced(50, 0, epoch[3]))).not.toHaveNoRepeatedSequences({ endless: true })
    expect(codesOf(task)).toEqual({ 'repeated-sequence': 1 })
    const stuck = times(50, () => ({ input_ids: epoch.slice(0, 4) }))
    await expect(stuck).not.toHaveNoRepeatedSequences({ endless: true })
    expect(codesOf(task)).toEqual({ 'repeated-sequence': 196 })
  })

  test.for([41, 42, 63, 150])(
    'after a document of %i tokens, one is found again across the ends of rows',
    async (first, { task }) => {
      const documents = times(6, (i) => [...stream.slice(200 * i, 200 * i + (i ? 149 + i : first)), 2])
      const cut = (all) => times(Math.floor(all.flat().length / 64), (i) => all.flat().slice(64 * i, 64 * i + 64))
      const options = { by: 'document', eosId: 2 } as const
      await expect(inBatches(cut(documents))).toHaveNoRepeatedSequences(options)
      await expect(inBatches(cut(documents.toSpliced(4, 0, documents[1])))).not.toHaveNoRepeatedSequences(options)
      expect(codesOf(task)).toEqual({ 'repeated-sequence': 1 })
    },
  )
})

describe('an encoder-decoder model', () => {
  const inputs = {
    input_ids: [
      [40, 41, 42, 43, 1],
      [50, 51, 1, 0, 0],
    ],
    attention_mask: [
      [1, 1, 1, 1, 1],
      [1, 1, 1, 0, 0],
    ],
  }
  const labels = [
    [60, 61, 1],
    [70, 1, X],
  ]
  const decoder_input_ids = [
    [0, 60, 61],
    [0, 70, 1],
  ]
  const ids = { padId: 0, eosId: 1 }

  test.for([{ decoder_input_ids }, {}])('is sound with %j', async (more, { task }) => {
    const batch = { ...inputs, labels, ...more }
    await expect(batch).toHaveBatchShape()
    await expect(batch).toHaveTokenIdsInRange({ vocabularySize: 71 })
    await expect(batch).not.toHaveTokenIdsInRange({ vocabularySize: 70 })
    expect(errorCodesOf(task)).toEqual(['id-out-of-range'])
    await expect(batch).toHaveSoundLossMask(ids)
  })

  test("has its shift judged by the decoder's inputs", async ({ task }) => {
    await expect({ ...inputs, labels, decoder_input_ids }).toHaveShiftConsistency(ids)
    await expect({
      ...inputs,
      labels,
      decoder_input_ids: [
        [60, 61, 1],
        [70, 1, 0],
      ],
    }).not.toHaveShiftConsistency(ids)
    expect(codesOf(task)).toEqual({ 'labels-not-shifted': 2 })
    expect(await failure(expect({ ...inputs, labels }).toHaveShiftConsistency(ids))).toContain(
      'There is no shift to check',
    )
  })

  test('may not train its padding', async ({ task }) => {
    await expect({
      ...inputs,
      labels: [
        [60, 61, 1],
        [70, 1, 0],
      ],
    }).not.toHaveSoundLossMask(ids)
    expect(codesOf(task)).toEqual({ 'padding-in-loss': 1 })
  })

  test("is not what a decoder's batch with short labels is", async ({ task }) => {
    await expect({
      ...inputs,
      labels: [
        [41, 42, 43, 1],
        [51, 1, X, X],
      ],
    }).not.toHaveBatchShape()
    expect(codesOf(task)).toEqual({ 'batch-shape': 1 })
  })
})

describe('chats', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' })
  const template = '{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}'
  const pad = tokenizer.special.pad!
  const turn = (role, text) => `<|turn|>${role}\n${text}<|end|>\n`
  const round = (ask) => turn('user', ask) + turn('assistant', 'the ferry is in')
  const system = turn('system', 'be brief')
  async function padded(...texts) {
    const rows = await Promise.all(texts.map((text) => tokenizer.encode(text)))
    const fill = (row, value) => times(150, (i) => row[i] ?? value)
    return {
      input_ids: rows.map((row) => fill(row, pad)),
      attention_mask: rows.map((row) =>
        fill(
          row.map(() => 1),
          0,
        ),
      ),
      labels: rows.map((row) => fill(row, X)),
    }
  }

  test("the end of a turn is not a document's, and a new system message is", async ({ task }) => {
    const sound = await padded(system + round('a') + round('b'), system + round('c') + round('b'))
    await expect(sound).toKeepDocumentsApart({ tokenizer })
    await expect(sound).toHaveNoRepeatedSequences({ tokenizer, by: 'document' })
    const joined = await padded(system + round('a') + system + round('b'), system + round('b'))
    await expect(joined).not.toKeepDocumentsApart({ tokenizer })
    expect(codesOf(task)).toEqual({ 'packing-leak': 1 })
    await expect(joined).not.toHaveNoRepeatedSequences({ tokenizer, by: 'document' })
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
  })

  test('plain text after EOS is a new document, also where other documents are stated', async ({ task }) => {
    const ids = await tokenizer.encode('the ferry<|end|>')
    const row = (restarts) => ({
      input_ids: [[...ids, ...ids]],
      position_ids: [times(2 * ids.length, (i) => (restarts ? i % ids.length : i))],
    })
    await expect([row(true), row(false)]).not.toKeepDocumentsApart({ tokenizer })
    expect(lastReport(task).findings).toMatchObject([{ code: 'packing-leak', cases: [{ location: { batch: 1 } }] }])
  })

  test('in which nothing is masked do not pass for want of a template', async ({ task }) => {
    const batch = await padded(round('a'))
    await expect(batch).not.toHaveSoundLossMask({ tokenizer })
    expect(codesOf(task)).toEqual({ 'turns-not-found': 1 })
    await expect(batch).toHaveSoundLossMask({ tokenizer, trainOn: 'all' })
    await expect(await padded('the ferry<|end|>')).toHaveSoundLossMask({ tokenizer, template: null })
  })

  test('that are cut from one stream go on in the next row', async ({ task }) => {
    const ids = await tokenizer.encode(times(12, (i) => round(`the ${i}`)).join(''))
    const rows = times(Math.floor(ids.length / 41), (i) => ids.slice(41 * i, 41 * i + 41))
    const options = { tokenizer, template, trainOn: 'all' } as const
    await expect({ input_ids: rows, labels: rows }).toHaveSoundLossMask(options)
    const cut = [(await tokenizer.encode(round('a'))).slice(0, -3)]
    await expect({ input_ids: cut, labels: cut }).not.toHaveSoundLossMask(options)
    expect(codesOf(task)).toEqual({ 'truncated-ending': 1 })
  })
})

test.for([
  ['padding-attended', { input_ids: [[0, 0, 40, 41, 2]], labels: [[X, X, X, 41, 2]] }],
  ['padding-attended', { input_ids: [[40, 41, 2, 0]], labels: [[X, 41, 2, X]] }],
  [
    'truncated-ending',
    {
      input_ids: [
        [40, 41, 42, 43, 2],
        [40, 41, 42, 43, 44],
      ],
      labels: [
        [X, X, 42, 43, 2],
        [X, X, 42, 43, 44],
      ],
    },
  ],
] as const)('%s without a template (%#)', async ([code, batch], { task }) => {
  const attention_mask = batch.input_ids.map((row) => row.map(() => 1))
  await expect({ ...batch, attention_mask }).not.toHaveSoundLossMask({ padId: 0, eosId: 2 })
  expect(codesOf(task)).toEqual({ [code]: 1 })
})
