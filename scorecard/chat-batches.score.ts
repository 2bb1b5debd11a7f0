// A trainer's batches of chats, under real templates: cuts, padding, and where a turn ends and no document does.
import { batches } from 'vitest-llm-data'
import { modelFor } from './chat/models.ts'
import { below, CHATS, hasSystem, MULTI, sample, SINGLE, SYSTEM, WORDY } from './chat/rows.ts'
import { collateAs, encodeChat } from './chat/trainer.ts'
import { plant, quiet } from './harness.ts'

const closes = ({ unclosed }) => !unclosed
/** Its EOS ends each answer, and so may stand inside a chat. */
const endsTurnsWithEos = ({ unclosed, stops }) => !unclosed && stops.length === 1
const encodeAll = (model, rows) => Promise.all(rows.map((row) => encodeChat(model, row)))

plant('truncated-ending', "the trainer's limit cuts one answer", async ({ seed, random, pick, expect }) => {
  const model = await modelFor(seed, closes)
  const long = await encodeChat(model, pick(WORDY))
  const { start, end } = long.answers.at(-1)
  const limit = start + 2 + below(random, end - start - 2)
  const short = (await encodeAll(model, sample(random, CHATS, 80))).filter(({ ids }) => ids.length <= limit)
  const index = below(random, short.length + 1)
  const sequences = short.toSpliced(index, 0, { ids: long.ids.slice(0, limit), mask: long.mask.slice(0, limit) })
  const layout = pick(['right', 'left', 'packed'])
  const made = collateAs(layout, sequences, model.padId)
  // The collator of this trainer pads by three more than it has to, which one that cuts does not.
  const trim = (row) => (layout === 'right' ? row.slice(0, -3) : layout === 'left' ? row.slice(3) : row)
  const all = made.batches.map((batch) =>
    Object.fromEntries(Object.entries(batch).map(([name, rows]) => [name, rows.map(trim)])),
  )
  return { check: () => expect(all).toHaveSoundLossMask({ tokenizer: model.tokenizer }), at: made.locate(index) }
})

plant('padding-attended', 'one row whose mask is all ones', async ({ seed, random, pick, expect }) => {
  const model = await modelFor(seed)
  const padId = pick([model.padId, model.eosId])
  const made = collateAs(pick(['left', 'right']), await encodeAll(model, sample(random, CHATS)), padId)
  const at = made.locate(below(random, 40))
  made.batches[at.batch].attention_mask[at.row].fill(1)
  return {
    check: () => expect(batches(made.batches, { padId })).toHaveSoundLossMask({ tokenizer: model.tokenizer }),
    at,
  }
})

plant('turns-not-found', 'one row of another template', async ({ seed, random, pick, expect }) => {
  const [model, index] = [await modelFor(seed), below(random, 40)]
  const [ask, answer] = pick(SINGLE).messages
  const ids = [...(await model.encode(`### Human: ${ask.content}\n### Bot: ${answer.content}`)).ids, model.eosId]
  const sequences = (await encodeAll(model, sample(random, CHATS))).with(index, { ids, mask: ids.map(() => 1) })
  const made = collateAs('right', sequences, model.padId)
  return {
    check: () => expect(made.batches).toHaveSoundLossMask({ tokenizer: model.tokenizer }),
    at: made.locate(index),
  }
})

plant(
  'packing-leak',
  'two chats in one padded row, the second with a system message',
  async ({ seed, random, pick, expect }) => {
    const model = await modelFor(
      seed,
      (facts) => endsTurnsWithEos(facts) && !facts.losesSystem && !/DeepSeek/.test(facts.template),
    )
    const index = below(random, 40)
    const sequences = await encodeAll(model, sample(random, CHATS))
    const second = await encodeChat(model, { messages: [SYSTEM, ...pick(SINGLE).messages] })
    sequences[index] = {
      ids: [...sequences[index].ids, ...second.ids],
      mask: [...sequences[index].mask, ...second.mask],
    }
    const made = collateAs('right', sequences, model.padId)
    return {
      check: () => expect(made.batches).toKeepDocumentsApart({ tokenizer: model.tokenizer }),
      at: made.locate(index),
    }
  },
)

plant('packing-leak', 'packed chats without their positions', async ({ seed, random, expect }) => {
  const model = await modelFor(seed, endsTurnsWithEos)
  const made = collateAs('packed', await encodeAll(model, sample(random, SINGLE)), model.padId)
  const all = made.batches.map(({ input_ids, labels }) => ({ input_ids, labels }))
  return { check: () => expect(all).toKeepDocumentsApart({ tokenizer: model.tokenizer }), at: { batch: 0 } }
})

quiet("chats of several rounds: padded, packed, and with torchtune's names", async ({ seed, random, expect }) => {
  const model = await modelFor(seed, endsTurnsWithEos)
  const { tokenizer } = model
  const rows = [
    ...sample(random, MULTI, 15),
    ...sample(
      random,
      CHATS.filter((row) => hasSystem(row) && !MULTI.includes(row)),
      10,
    ),
  ]
  const sequences = await encodeAll(model, rows)
  const packed = collateAs('packed', sequences, model.padId).batches
  const torchtune = packed.map(({ input_ids, labels, position_ids }) => ({
    tokens: input_ids,
    labels,
    input_pos: position_ids,
  }))
  for (const all of [
    collateAs('right', sequences, model.padId).batches,
    collateAs('left', sequences, model.eosId).batches,
    packed,
    torchtune,
  ]) {
    await expect(all).toKeepDocumentsApart({ tokenizer })
    await expect(all).toHaveNoRepeatedSequences({ by: 'document', tokenizer })
    await expect(all).toHaveShiftConsistency({ tokenizer })
  }
})
