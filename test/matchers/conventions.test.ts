import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadTokenizer, promptCompletion, pythonLoader, tokenize } from 'vitest-llm-data'
import { codesOf, collect, errorCodesOf, failure, fileWith, has, lastReport, PYTHON, SAMPLE } from '../support/index.ts'

// Pad is 0, BOS 1 and EOS 2. Every batch is written by hand, as its producer lays out these two documents.
const X = -100
const ids = { padId: 0, eosId: 2 }
const DOCUMENTS = [
  { input_ids: [1, 40, 41, 42, 2], labels: [X, 40, 41, 42, 2] },
  { input_ids: [1, 50, 2], labels: [X, 50, 2] },
]
const PAIR = [
  { input_ids: [1, 30, 40, 41, 2], completion_mask: [0, 0, 1, 1, 1] },
  { input_ids: [1, 30, 50, 2], completion_mask: [0, 0, 1, 1] },
]
const rows = (text) =>
  text.split('|').map((row) =>
    row
      .trim()
      .split(' ')
      .map((id) => (id === 'X' ? X : Number(id))),
  )
const flat = (text) => rows(text)[0]
const padded = { input_ids: rows('1 40 41 42 2 | 1 50 2 0 0'), attention_mask: rows('1 1 1 1 1 | 1 1 1 0 0') }
const joined = { input_ids: rows('1 40 41 42 2 1 50 2'), labels: rows('X 40 41 42 2 X 50 2') }
const restarting = rows('0 1 2 3 4 0 1 2')
const megatron = {
  tokens: rows('1 40 41 42 2 1 50 2 0 0'),
  labels: rows('40 41 42 2 1 50 2 0 0 0'),
  loss_mask: [Float32Array.from(flat('1 1 1 1 0 1 1 0 0 0'))],
  position_ids: rows('0 1 2 3 4 0 1 2 0 1'),
}
const segments = flat('0 0 0 0 0 1 1 1 2 2')
const blocked = segments.map((own, i) => segments.map((other, j) => j > i || other !== own))

// `real` of `of` positions are no padding. `stop` is the field and index that train the first EOS, and `leak` a field
// that would let documents run together. Where documents are not kept apart, `apart` is false.
const CONVENTIONS = {
  transformers: {
    batch: { ...padded, labels: rows('1 40 41 42 2 | 1 50 2 X X') },
    real: 8,
    of: 10,
    stop: ['labels', 4],
  },
  shift_labels: {
    batch: { ...padded, labels: padded.input_ids, shift_labels: rows('40 41 42 2 X | 50 2 X X X') },
    shifted: true,
    real: 8,
    of: 10,
    stop: ['shift_labels', 3],
  },
  flattening: {
    batch: {
      ...joined,
      position_ids: restarting,
      seq_idx: rows('0 0 0 0 0 1 1 1'),
      cu_seq_lens_q: Int32Array.of(0, 5, 8),
      cu_seq_lens_k: Int32Array.of(0, 5, 8),
      max_length_q: 5,
      max_length_k: 5,
    },
    real: 8,
    of: 8,
    stop: ['labels', 4],
    leak: 'position_ids',
  },
  nanoGPT: {
    batch: { x: rows('41 42 2 1 | 40 41 42 2'), y: rows('42 2 1 50 | 41 42 2 1') },
    shifted: true,
    real: 8,
    of: 8,
    stop: ['y', 1],
    apart: false,
  },
  'llm.c': {
    batch: { inputs: rows('39 40 2 41 | 42 2 50 51'), targets: rows('40 2 41 42 | 2 50 51 52') },
    shifted: true,
    real: 8,
    of: 8,
    apart: false,
    stop: ['targets', 1],
  },
  'Megatron, with a square mask': {
    batch: { ...megatron, attention_mask: [[blocked]] },
    shifted: true,
    real: 8,
    of: 10,
    stop: ['loss_mask', 3],
    leak: 'position_ids',
  },
  'Megatron, with cu_seqlens': {
    batch: { ...megatron, cu_seqlens: rows('0 5 8 10 10 10 10 10 10 10 10'), max_seqlen: [5] },
    shifted: true,
    real: 8,
    of: 10,
    stop: ['loss_mask', 3],
    leak: 'position_ids',
  },
  torchtitan: {
    batch: { input: flat('1 40 41 42 1 50 0 0'), positions: flat('0 1 2 3 0 1 0 1'), y: flat('40 41 42 2 50 2 X X') },
    wrap: ({ y, ...inputs }) => [inputs, y],
    shifted: true,
    real: 6,
    of: 8,
    leak: 'positions',
  },
  'TRL SFT, with masks': {
    batch: {
      ...padded,
      labels: padded.input_ids,
      completion_mask: padded.attention_mask,
      assistant_masks: rows('0 1 1 1 1 | 0 1 1 0 0'),
    },
    real: 8,
    of: 10,
    stop: ['assistant_masks', 4],
  },
  'TRL SFT, a packed row': {
    batch: { input_ids: joined.input_ids[0], labels: joined.input_ids[0], seq_lengths: [5, 3] },
    real: 8,
    of: 8,
    stop: ['labels', 4],
  },
  'TRL SFT, padding-free': {
    batch: {
      input_ids: rows('1 40 41 42 2 1 50 2 0 0'),
      labels: rows('X 40 41 42 2 X 50 2 X X'),
      position_ids: rows('0 1 2 3 4 0 1 2 0 0'),
    },
    real: 8,
    of: 10,
    stop: ['labels', 4],
    leak: 'position_ids',
  },
  'TRL DPO': {
    batch: {
      input_ids: rows('1 30 40 41 2 | 1 30 50 2 0'),
      attention_mask: rows('1 1 1 1 1 | 1 1 1 1 0'),
      completion_mask: rows('0 0 1 1 1 | 0 0 1 1 0'),
      ref_chosen_logps: [-1.5],
    },
    pair: true,
    real: 9,
    of: 10,
    stop: ['completion_mask', 4],
  },
  'TRL DPO, a prepared row': {
    batch: { prompt_ids: [1, 30], chosen_ids: [40, 41, 2], rejected_ids: [50, 2] },
    pair: true,
    real: 9,
    of: 10,
  },
  'TRL DPO, before 2026': {
    batch: {
      prompt_input_ids: rows('0 1 30'),
      prompt_attention_mask: rows('0 1 1'),
      chosen_input_ids: rows('40 41 2'),
      chosen_attention_mask: rows('1 1 1'),
      rejected_input_ids: rows('50 2'),
      rejected_attention_mask: rows('1 1'),
    },
    pair: true,
    real: 9,
    of: 12,
  },
}

describe.each(Object.keys(CONVENTIONS))('%s', (producer) => {
  const { batch: fields, wrap = (each) => each, ...facts } = CONVENTIONS[producer]
  const batch = wrap(fields)
  const [idsName] = Object.keys(fields)
  /** The batch, with one row of one field changed. */
  function changed(name, change, row = 0) {
    const copy = structuredClone(fields[name])
    change(typeof copy[0] === 'number' ? copy : copy[row])
    return wrap({ ...fields, [name]: copy })
  }

  test('shape and range', async ({ task }) => {
    await expect(batch).toHaveBatchShape({ dtype: 'int64', strict: true })
    await expect(changed(idsName, (row) => (row[1] = 1.5))).not.toHaveBatchShape()
    expect(errorCodesOf(task)).toEqual(['batch-dtype'])
    await expect(batch).toHaveTokenIdsInRange({ vocabularySize: 60, strict: true })
    await expect(changed(idsName, (row) => (row[1] = 60))).not.toHaveTokenIdsInRange({ vocabularySize: 60 })
    expect(Object.keys(codesOf(task))).toEqual(['id-out-of-range'])
  })

  test('shift, or pairs', async ({ task }) => {
    if (facts.pair) {
      expect(await failure(expect(batch).toHaveShiftConsistency())).toContain('no labels')
      await expect(batch).toBeValidPreferencePairs({ strict: true })
      await expect(batch).not.toBeValidPreferencePairs({ maxLength: 2 })
      expect(codesOf(task)).toEqual({ 'identical-after-truncation': 1 })
      return
    }
    await expect(batch).toHaveShiftConsistency({ strict: true })
    await expect(batch).not.toHaveShiftConsistency({ convention: facts.shifted ? 'aligned' : 'shifted' })
    expect(codesOf(task)).toHaveProperty(facts.shifted ? 'labels-shifted-twice' : 'labels-not-shifted')
  })

  test('padding and EOS', async ({ task }) => {
    await expect(batch).toHavePackingEfficiencyAbove(facts.real / facts.of - 0.01, ids)
    expect(lastReport(task).metrics).toMatchObject({ realTokens: facts.real, positions: facts.of })
    await expect(batch).not.toHavePackingEfficiencyAbove(facts.real / facts.of, ids)
    expect(errorCodesOf(task)).toEqual(['packing-efficiency'])
    await expect(batch).toHaveEosRatioWithin([2 / facts.real, 2 / facts.real], ids)
    await expect(batch).not.toHaveEosRatioWithin([0, 1 / facts.real], ids)
    expect(errorCodesOf(task)).toEqual(['eos-ratio'])
  })

  test('documents apart, and repeats', async ({ task }) => {
    if (facts.apart === false) await expect(batch).not.toKeepDocumentsApart(ids)
    else await expect(batch).toKeepDocumentsApart({ ...ids, strict: true })
    expect(errorCodesOf(task)).toEqual(facts.apart === false ? ['packing-leak'] : [])
    if (facts.leak) {
      await expect(changed(facts.leak, (row) => row.forEach((_, i) => (row[i] = i)))).not.toKeepDocumentsApart(ids)
      expect(codesOf(task)).toEqual({ 'packing-leak': 1 })
    }
    await expect(batch).toHaveNoRepeatedSequences(ids)
    await expect([batch, batch, batch]).not.toHaveNoRepeatedSequences(ids)
    expect(errorCodesOf(task)).toEqual(['repeated-sequence'])
    expect(lastReport(task).findings[0].summary).toContain('every sequence comes exactly 3 times')
  })

  test('loss mask and examples', async ({ task }) => {
    await expect(batch).toHaveSoundLossMask({ ...ids, bosId: 1, strict: true })
    if (facts.apart !== false) {
      const reference = facts.pair ? PAIR : DOCUMENTS
      await expect(batch).toMatchExamples(reference, ids)
      await expect(batch).not.toMatchExamples(reference.toReversed(), ids)
      expect(errorCodesOf(task)).toEqual(['example-mismatch'])
    }
    if (!facts.stop) return
    const [name, at] = facts.stop
    await expect(changed(name, (row) => (row[at] = name.includes('mask') ? 0 : X))).not.toHaveSoundLossMask(ids)
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 1 })
  })
})

test('a batch of pairs equals the prepared rows that it was made from', async ({ task }) => {
  const prepared = [30, 31].map((id) => ({ prompt_ids: [1, id], chosen_ids: [40, 2], rejected_ids: [50, 2] }))
  const batch = {
    input_ids: rows('1 30 40 2 | 1 31 40 2 | 1 30 50 2 | 1 31 50 2'),
    completion_mask: rows('0 0 1 1 | 0 0 1 1 | 0 0 1 1 | 0 0 1 1'),
  }
  await expect(batch).toMatchExamples(prepared)
  await expect(batch).not.toMatchExamples(prepared.toReversed())
  expect(errorCodesOf(task)).toEqual(['example-mismatch'])
})

test('a run of EOS that is stated as a segment is all padding', async ({ task }) => {
  const batch = { input_ids: rows('40 2 41 2 2'), labels: rows('X 2 41 X X'), position_ids: rows('0 1 2 0 1') }
  await expect(batch).toMatchExamples([{ input_ids: [40, 2, 41], labels: [X, 2, 41] }], { eosId: 2 })
  await expect(batch).toHavePackingEfficiencyAbove(0.5, { eosId: 2 })
  expect(lastReport(task).metrics.realTokens).toBe(3)
})

test('an answer that was cut and then padded to a multiple is known as cut', async ({ task }) => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<user>', '<assistant>', '<end>'] })
  // Like Phi-3's, it leaves out the results of tools, and ends in EOS.
  const template =
    "{% for m in messages if m.role != 'tool' %}<{{ m.role }}>{{ m.content }}<end>{% endfor %}{{ '<assistant>' if add_generation_prompt else eos_token }}"
  const prompt = await tokenizer.encode('<user>Which tree?<end><assistant>')
  const check = async (answer, width) => {
    const labels = [...prompt.map(() => X), ...(await tokenizer.encode(answer))]
    const tokens = [...prompt, ...labels.slice(prompt.length)]
    const pad = (values, filler) => [Array.from({ length: width }, (_, i) => values[i] ?? filler)]
    const batch = {
      input_ids: pad(tokens, 0),
      labels: pad(labels, X),
      attention_mask: pad(
        tokens.map(() => 1),
        0,
      ),
    }
    await expect(batch).toHaveSoundLossMask({
      tokenizer,
      template,
      warn: ['stop-token-not-trained', 'truncated-ending'],
    })
    return codesOf(task)
  }
  expect(await check('An oak', 32)).toEqual({ 'truncated-ending': 1 })
  expect(await check('An oak', 33)).toEqual({ 'stop-token-not-trained': 1 })
  expect(await check(`An oak<end>${tokenizer.idToToken(tokenizer.special.eos!)}`, 33)).toEqual({})
})

test('as in TRL, a token that spans the end of the prompt is trained', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const data = [{ prompt: 'It is ', completion: 'the ferry' }]
  const [{ ids: made, lossMask }] = await collect(tokenize(data, { tokenizer, format: promptCompletion() }))
  expect(await tokenizer.decode(made.slice(lossMask.indexOf(1), -1))).toMatch(/^ the ferry/)
})

test.skipIf(!has.python)('a Python loader sends the fields of pairs and of lengths', async ({ task }) => {
  const file = fileWith('data.py', 'def make(batch):\n    return [batch]\n')
  const from = (batch) => pythonLoader(`${file}:make`, { python: resolve(PYTHON), args: { batch } })
  await expect(from(CONVENTIONS['TRL DPO, before 2026'].batch)).toMatchExamples(PAIR)
  await expect(from(CONVENTIONS['TRL DPO, before 2026'].batch)).toBeValidPreferencePairs()
  await expect(from({ ...joined, cu_seq_lens_q: [0, 5, 8], max_length_q: 4 })).not.toKeepDocumentsApart()
  expect(codesOf(task)).toEqual({ 'boundary-mismatch': 1 })
})
