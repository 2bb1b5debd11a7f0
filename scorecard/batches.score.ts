import { setTimeout as sleep } from 'node:timers/promises'
import { plant, quiet } from './harness.ts'
import { chunks, flattened, LAYOUTS, megatron, nanoGpt, padded, someTokens, WIDTH } from './real-batches.ts'
import { below, rotate, sum } from './real-text.ts'

const idsOf = (batch) => batch.input_ids ?? batch.x ?? batch.tokens

/** `spoil` changes one row of a batch that is not the first or last, and may return more of the location. */
function plantInRow(code, label, layouts, spoil, check) {
  plant(code, label, async (dice) => {
    const tokens = await someTokens(dice)
    const all = rotate(dice, layouts)(tokens, dice)
    const index = 1 + below(dice, all.length - 2)
    const batch = all[index]
    const row = below(dice, idsOf(batch).length)
    const [ids, labels] = [idsOf(batch)[row], (batch.labels ?? batch.y)[row]]
    const trained = [...ids.keys()].filter((i) => labels[i] !== -100 && batch.loss_mask?.[row][i] !== 0).slice(1, -1)
    const place = spoil({ ...tokens, all, batch, row, ids, labels, position: dice.pick(trained) }, dice)
    return { check: () => check(dice.expect(all), tokens), at: { batch: index, row, ...place } }
  })
}

const shift = (subject, { tokenizer }) => subject.toHaveShiftConsistency({ tokenizer })
const shape = (subject) => subject.toHaveBatchShape()
const apart = (subject, { tokenizer }) => subject.toKeepDocumentsApart({ tokenizer })

function shiftLeft({ labels }) {
  labels.push(-100)
  labels.shift()
}

function copyInputs({ ids, labels }) {
  labels.splice(0, Infinity, ...ids)
}

function changeLabel({ labels, position }) {
  labels[position] = labels[position] === 500 ? 501 : 500
  return { position }
}

plantInRow('labels-shifted-twice', 'one row shifted for a model that shifts', [padded, flattened], shiftLeft, shift)
plantInRow('labels-not-shifted', 'one row whose targets are its inputs', [nanoGpt, megatron], copyInputs, shift)
plantInRow('labels-mismatch', 'one wrong label', LAYOUTS, changeLabel, shift)

function shorten({ ids, labels }, { pick }) {
  pick([ids, labels]).pop()
}

function toFloats({ batch }, { pick }) {
  const name = pick(
    Object.keys(batch)
      .slice(0, 2)
      .filter((key) => key !== 'attention_mask'),
  )
  batch[name] = batch[name].map((values) => Float32Array.from(values))
  return { row: undefined }
}

plantInRow('batch-shape', 'one row that is a token short', [padded, nanoGpt, megatron], shorten, shape)
plantInRow('batch-dtype', 'one batch of floats', LAYOUTS, toFloats, shape)

function leaveVocabulary({ ids, labels, position, tokenizer: { vocabularySize } }, { pick }) {
  const [values, id] = pick([
    [ids, vocabularySize],
    [ids, -100],
    [labels, vocabularySize],
    [labels, -7],
  ])
  values[position] = id
  return { position }
}

plantInRow(
  'id-out-of-range',
  'one id or label outside the vocabulary',
  LAYOUTS,
  leaveVocabulary,
  (subject, { tokenizer }) => subject.toHaveTokenIdsInRange({ tokenizer }),
)

const sixteenBits = (tokens) =>
  nanoGpt(tokens).map(({ x, y }) => ({
    x: x.map((ids) => Uint16Array.from(ids)),
    y: y.map((ids) => Uint16Array.from(ids)),
  }))

plant('dtype-too-narrow', '16-bit batches for a larger vocabulary', async (dice) => {
  const [all, vocabularySize] = [sixteenBits(await someTokens(dice)), dice.pick([65_537, 100_277, 151_936])]
  return { check: () => dice.expect(all).toHaveTokenIdsInRange({ vocabularySize }), mentions: 'uint16' }
})

quiet('16 bits for exactly 65,536 tokens', async (dice) => {
  await dice.expect(sixteenBits(await someTokens(dice))).toHaveTokenIdsInRange({ vocabularySize: 65_536 })
})

function runOn({ batch, row, ids }) {
  batch.position_ids[row] = [...ids.keys()]
}

function crossEnd({ ids, labels, batch }, { pick }) {
  const position = pick(batch.cu_seq_lens_q.slice(1, -1))
  labels[position] = ids[position]
  return { position }
}

function moveOffset({ batch }, dice) {
  batch.cu_seq_lens_q[1 + below(dice, 4)] += dice.pick([-1, 1])
}

plantInRow('packing-leak', 'one row whose positions run on past stated lengths', [flattened], runOn, apart)
plantInRow('packing-leak', 'one row whose positions run on past EOS', [megatron], runOn, apart)
plantInRow('packing-leak', "one label across a document's end", [flattened], crossEnd, apart)
plantInRow('boundary-mismatch', 'one offset that is off by one', [flattened], moveOffset, apart)

function repeatRow({ all, batch, row }) {
  for (const key in batch) batch[key][row] = all[0][key][0]
}

plantInRow(
  'repeated-sequence',
  'one row that came before',
  [padded, nanoGpt, megatron],
  repeatRow,
  (subject, { tokenizer }) => subject.toHaveNoRepeatedSequences({ tokenizer }),
)

plant('repeated-sequence', 'workers that each read the whole stream', async (dice) => {
  const workers = dice.pick([2, 3, 4])
  const all = rotate(dice, LAYOUTS)(await someTokens(dice), dice).flatMap((batch) => Array(workers).fill(batch))
  return { check: () => dice.expect(all).toHaveNoRepeatedSequences(), at: { batch: 1 }, mentions: `${workers} times` }
})

const filled = ({ documents }) => documents.flat().length / (documents.length * WIDTH)
const eosShare = ({ documents }) => documents.length / sum(documents.map(({ length }) => length))

plant('packing-efficiency', 'padding a hundredth over the limit', async (dice) => {
  const tokens = await someTokens(dice)
  return { check: () => dice.expect(padded(tokens, dice)).toHavePackingEfficiencyAbove(filled(tokens) + 0.01) }
})

plant('eos-ratio', 'EOS left out or doubled', async (dice) => {
  const tokens = await someTokens(dice)
  const [{ tokenizer, eos }, usual, twice] = [tokens, eosShare(tokens), dice.pick([true, false])]
  const documents = tokens.documents.map((ids) => (twice ? [...ids, eos] : ids.slice(0, -1)))
  const all = rotate(dice, LAYOUTS)({ documents, eos }, dice)
  return { check: () => dice.expect(all).toHaveEosRatioWithin([usual * 0.7, usual * 1.3], { tokenizer }) }
})

quiet('four layouts, with padding, ignored labels and a smaller last batch', async (dice) => {
  const tokens = await someTokens(dice)
  const [{ tokenizer }, layout, usual] = [tokens, rotate(dice, LAYOUTS), eosShare(tokens)]
  const all = layout(tokens, dice)
  await dice.expect(all).toHaveShiftConsistency({ tokenizer })
  await dice.expect(all).toHaveBatchShape({ shape: layout === flattened ? [1, null] : [6, WIDTH] })
  await dice.expect(all).toHaveTokenIdsInRange({ tokenizer })
  await dice.expect(all).toHaveNoRepeatedSequences({ tokenizer })
  await dice.expect(all).toHaveEosRatioWithin([usual * 0.9, usual * 1.1], { tokenizer })
  await dice.expect(all).toHavePackingEfficiencyAbove((layout === padded ? filled(tokens) : 1) - 0.001, { tokenizer })
  if (layout === megatron || layout === flattened) await dice.expect(all).toKeepDocumentsApart({ tokenizer })
})

quiet('packed chats whose turns end in EOS', async (dice) => {
  const { tokenizer, documents } = await someTokens(dice)
  const all = flattened({ documents: chunks(documents, 2).map((turns) => turns.flat()) })
  await dice.expect(all).toKeepDocumentsApart({ tokenizer })
})

quiet('rows of padding only', async (dice) => {
  const { tokenizer, eos, documents } = await someTokens(dice)
  await dice
    .expect(padded({ eos, documents: [...documents, [], [], []] }, dice))
    .toHaveNoRepeatedSequences({ tokenizer })
})

async function loaderThatWaits(dice, wait) {
  const [batch] = nanoGpt(await someTokens(dice))
  return async function* () {
    for (let i = 0; ; i++) yield await sleep(wait(i), batch)
  }
}

plant('too-slow', 'a loader at half the rate', async (dice) => {
  const loader = await loaderThatWaits(dice, () => 4)
  return { check: () => dice.expect(loader).toSustainThroughput((2 * 6 * WIDTH) / 0.004, { batches: 10 }) }
})

plant('too-slow', 'one stall that outlasts the batches that are ready', async (dice) => {
  const stall = 4 + below(dice, 12)
  const loader = await loaderThatWaits(dice, (i) => (i === stall ? 60 : 0))
  return { check: () => dice.expect(loader).toKeepUpWith({ stepMs: 10 }, { batches: 20, prefetch: 2 }) }
})

quiet('a loader with time to spare', async (dice) => {
  const loader = await loaderThatWaits(dice, () => 1)
  await dice.expect(loader).toSustainThroughput(5000, { batches: 10 })
  await dice.expect(loader).toKeepUpWith({ stepMs: 500 }, { batches: 10 })
})
