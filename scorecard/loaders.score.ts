// What describePretraining makes of a loader, with nothing but its defaults.
import { corpus } from 'vitest-llm-data'
import { describePretraining } from 'vitest-llm-data/presets'
import { jsonLines } from '../test/support/index.ts'
import { plant, preset, quiet } from './harness.ts'
import { chunks, someTokens, WIDTH } from './real-batches.ts'
import { below, documentsOf, ENGLISH, KOREAN, sample, write } from './real-text.ts'
import { whole } from './real-tokenizers.ts'

const windowsOf = ({ documents }) => chunks(documents.flat(), WIDTH).slice(0, -1)
const causal = (rows) => chunks(rows, 4).map((input_ids) => ({ input_ids, labels: input_ids.map((row) => [...row]) }))
const shuffled = (dice, rows) => sample(dice, rows, rows.length)

function loaded(code, label, make) {
  preset(code, label, async (dice) => {
    const tokens = await someTokens(dice)
    const { loader, ...target } = make(tokens, dice)
    // How fast this machine is today is no fault of the data.
    return {
      ...target,
      check: () => describePretraining({ tokenizer: tokens.tokenizer, loader, checks: { throughput: false } }),
    }
  })
}

/** As nanoGPT draws them. */
function drawn({ documents }, dice, count) {
  const ids = documents.flat()
  return Array.from({ length: count }, () => below(dice, ids.length - WIDTH)).map((at) => ids.slice(at, at + WIDTH))
}

const twice = (batches) => batches.flatMap((batch) => [batch, batch])
const forEver = (epoch) =>
  function* () {
    for (;;) yield* epoch()
  }

loaded('repeated-sequence', 'two workers read the whole stream', (tokens) => ({
  loader: twice(causal(windowsOf(tokens))),
  at: { batch: 1 },
}))
loaded('repeated-sequence', 'two workers draw windows with one seed', (tokens, dice) => ({
  loader: twice(causal(drawn(tokens, dice, 200))),
  at: { batch: 1 },
}))
loaded('repeated-sequence', 'two workers of an endless loader read the whole stream', (tokens) => ({
  loader: forEver(() => twice(causal(windowsOf(tokens)))),
  at: { batch: 1 },
}))
loaded('stop-token-not-trained', 'every EOS is masked', (tokens) => ({
  loader: causal(windowsOf(tokens)).map(({ input_ids }) => ({
    input_ids,
    labels: input_ids.map((row) => row.map((id) => (id === tokens.eos ? -100 : id))),
  })),
}))
loaded('padding-in-loss', 'one row is filled up with EOS, which is trained', (tokens, dice) => {
  const [rows, index] = [windowsOf(tokens), below(dice, 20)]
  rows[index].fill(tokens.eos, 70)
  return {
    loader: causal(rows).map((batch) => ({
      ...batch,
      attention_mask: batch.input_ids.map((row) => row.map((_, i) => Number(row !== rows[index] || i <= 70))),
    })),
    at: { batch: index >> 2, row: index % 4 },
  }
})

loaded(undefined, 'random windows', (tokens, dice) => ({ loader: causal(drawn(tokens, dice, dice.pick([400, 2000]))) }))
loaded(undefined, 'an endless loader that drops its last rows', (tokens, dice) => {
  const epochs = Array.from({ length: 150 }, () => causal(shuffled(dice, windowsOf(tokens))).slice(0, -1))
  return { loader: () => epochs.flat().values() }
})
loaded(undefined, 'a loader without labels', (tokens) => ({
  loader: causal(windowsOf(tokens)).map(({ input_ids }) => ({ input_ids })),
}))

preset('unknown-token', 'the tokenizer loses only the last file', async (dice) => {
  const plain = ENGLISH.flatMap(documentsOf)
    .slice(0, 1100)
    .map((text) => ({ text: text.slice(0, 60).replaceAll(/[^a-z ]/g, '') || 'a' }))
  const korean = sample(dice, documentsOf(KOREAN[0]), 5).map((text) => ({ text }))
  const [folder, tokenizer] = [
    write({ 'a.jsonl': jsonLines(plain), 'b.jsonl': jsonLines(korean) }),
    await whole('bert-base-cased'),
  ]
  return { check: () => describePretraining({ tokenizer, corpus: corpus(folder) }), at: { file: `${folder}/b.jsonl` } }
})

plant('repeated-sequence', 'a document comes again, where only EOS divides', async (dice) => {
  const { tokenizer, documents } = await someTokens(dice)
  const repeated = dice.pick(documents.slice(0, 30).filter(({ length }) => length > 40))
  const rows = chunks(documents.toSpliced(40 + below(dice, 30), 0, repeated).flat(), WIDTH)
  return { check: () => dice.expect(causal(rows)).toHaveNoRepeatedSequences({ by: 'document', tokenizer }) }
})

quiet('documents that only EOS divides, in order and shuffled', async (dice) => {
  const tokens = await someTokens(dice)
  for (const rows of [windowsOf(tokens), shuffled(dice, windowsOf(tokens))])
    await dice.expect(causal(rows)).toHaveNoRepeatedSequences({ by: 'document', tokenizer: tokens.tokenizer })
})

/** The id of no token of text. */
const PAD = 99_999

function seq2seq({ documents }) {
  const fill = (rows, value) =>
    rows.map((row) => [...row, ...Array(Math.max(...rows.map(({ length }) => length)) - row.length).fill(value)])
  return chunks(documents, 8).map((part) => {
    const [inputs, targets] = [part.slice(0, 4), part.slice(4)]
    return {
      input_ids: fill(inputs, PAD),
      attention_mask: fill(
        inputs.map((row) => row.map(() => 1)),
        0,
      ),
      labels: fill(targets, -100),
      decoder_input_ids: fill(targets, PAD).map((row) => [PAD, ...row.slice(0, -1)]),
    }
  })
}

quiet("an encoder-decoder model's batches", async (dice) => {
  const tokens = await someTokens(dice)
  const batches = seq2seq(tokens)
  await dice.expect(batches).toHaveBatchShape()
  await dice.expect(batches).toHaveShiftConsistency({ padId: PAD })
  await dice.expect(batches).toHaveSoundLossMask({ padId: PAD, eosId: tokens.eos })
})

plant('labels-not-shifted', "a decoder's inputs that are its labels", async (dice) => {
  const [batches, batch, row] = [seq2seq(await someTokens(dice)), below(dice, 10), below(dice, 4)]
  batches[batch].decoder_input_ids[row] = batches[batch].labels[row].map((id) => Math.abs(id))
  return { check: () => dice.expect(batches).toHaveShiftConsistency({ padId: PAD }), at: { batch, row } }
})
