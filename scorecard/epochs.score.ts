// What describeLoader makes of ranks, epochs and checkpoints, in each way that rows are laid out.
import { describeLoader } from 'vitest-llm-data/presets'
import { preset } from './harness.ts'
import { chunks } from './real-batches.ts'
import { below, CORPORA, documentsOf, once, sample } from './real-text.ts'
import { LOSSLESS, whole } from './real-tokenizers.ts'

const WIDTH = 128

const encoded = once(async (name) => {
  const tokenizer = await whole(name)
  const texts = [...new Set(CORPORA.flatMap((corpus) => documentsOf(corpus).slice(0, 120)))]
  return Promise.all(texts.map(async (text) => Array.from<number>(await tokenizer.encode(text.slice(0, 2000)))))
})

const fill = (values, value) => [...values, ...Array(WIDTH - values.length).fill(value)]
const short = (ids) => ids.slice(-WIDTH)

function bins(documents) {
  const all: number[][][] = []
  for (const ids of documents.map(short)) {
    const bin = all.slice(-3).find((each) => each.flat().length + ids.length <= WIDTH)
    if (bin) bin.push(ids)
    else all.push([ids])
  }
  return all
}

/** From a rank's documents to its rows. */
const LAYOUTS = {
  padded: (documents) =>
    documents.map(short).map((ids) => ({
      input_ids: fill(ids, 0),
      attention_mask: fill(
        ids.map(() => 1),
        0,
      ),
    })),
  bins: (documents) =>
    bins(documents).map((bin) => ({ input_ids: bin.flat(), position_ids: bin.flatMap((ids) => [...ids.keys()]) })),
  windows: (documents) =>
    chunks(documents.flat(), WIDTH)
      .slice(0, -1)
      .map((input_ids) => ({ input_ids })),
}

const stack = (rows) => Object.fromEntries(Object.keys(rows[0]).map((key) => [key, rows.map((row) => row[key])]))
const dealt = (items, { rank, ranks }) => items.filter((_, i) => i % ranks === rank)
const shuffled = (dice, items) => sample(dice, items, items.length)

/** A sound pipeline, of which `change` replaces some steps. The seeds take the layouts in turn. */
function pipeline(code, label, change = (_sound, _dice) => ({})) {
  preset(code, label, async (dice) => {
    const layout = Object.keys(LAYOUTS)[dice.seed % 3]!
    const name = dice.pick(LOSSLESS)
    const tokenizer = await whole(name)
    const documents = sample(dice, await encoded(name), 300 + below(dice, 40)).map((ids) => [
      ...ids.slice(0, 10 + below(dice, dice.pick([50, 400]))),
      tokenizer.special.eos,
    ])
    const [size, dropsLast] = [layout === 'bins' ? 1 : dice.pick([2, 4]), dice.pick([true, false])]
    const orders = once((_seed) => shuffled(dice, documents))
    const sound = {
      documents,
      orders,
      order: ({ epoch }) => orders(epoch),
      rows: LAYOUTS[layout],
      // As DistributedSampler does: it fills up from the start, or drops the end.
      share: (rows, call) => {
        const count = (dropsLast ? Math.floor : Math.ceil)(rows.length / call.ranks) * call.ranks
        return dealt([...rows, ...rows].slice(0, count), call)
      },
      batches: (rows) =>
        chunks(rows, size)
          .filter(({ length }) => !dropsLast || length === size)
          .map(stack),
      resume: (batches, { resumeAfter }) => batches.slice(resumeAfter),
      options: {},
      target: {},
    }
    const { order, rows, share, batches, resume, options, target } = { ...sound, ...change(sound, dice) }
    const given = { ranks: dice.pick([2, 3, 4]), epochs: 2, resumeAfter: 5, ...dice.pick([{ tokenizer }, {}]) }
    const loader = (call) => resume(batches(share(rows(order(call), call), call)), call)
    return { ...target, check: () => describeLoader({ loader, ...given, ...options }) }
  })
}

pipeline(undefined, 'a sound loader')
pipeline(undefined, 'a fifth of the data is there twice', ({ documents }, dice) => {
  const orders = once((_epoch) => shuffled(dice, [...documents, ...documents.slice(0, 60)]))
  return { order: ({ epoch }) => orders(epoch) }
})
pipeline(undefined, 'the function ignores ranks, on data with duplicates', ({ documents, share }, dice) => {
  const orders = once((_epoch) => shuffled(dice, [...documents, ...documents.slice(0, 60)]))
  return {
    order: ({ epoch }) => orders(epoch),
    share: (rows, { rank }) => share(rows, { rank, ranks: 2 }),
    options: { ranks: 2 },
  }
})
pipeline(undefined, 'each rank packs its own share, and the trainer joins', ({ order, share }) => ({
  order: (call) => share(order(call), call),
  share: (rows) => rows,
  options: { checks: { steps: false } },
}))

pipeline('repeated-sequence', 'the data is not split', () => ({ share: (rows) => rows }))
pipeline('repeated-sequence', 'each rank reads all, in its own order', ({ orders }) => ({
  order: ({ epoch, rank }) => orders(epoch * 10 + rank),
  share: (rows) => rows,
}))
pipeline('repeated-sequence', 'each rank shuffles with its own seed', ({ orders }) => ({
  order: ({ epoch, rank }) => orders(epoch * 10 + rank),
  options: { epochs: 1 },
}))
pipeline('sequence-missing', 'the data is split twice', ({ share }) => ({
  share: (rows, call) => share(share(rows, call), call),
  options: { resumeAfter: undefined },
}))
pipeline('sequence-missing', 'the second epoch lacks every fifth document', ({ orders }) => ({
  order: ({ epoch }) => orders(epoch).filter((_, i) => epoch === 0 || i % 5 > 0),
  target: { mentions: 'that epoch 1 lacks' },
}))
pipeline('sequence-missing', 'documents are drawn with replacement', ({ documents }, dice) => {
  const draws = once((_epoch) => documents.map(() => dice.pick(documents)))
  return { order: ({ epoch }) => draws(epoch), options: { ranks: 1 } }
})
pipeline('same-order', 'set_epoch is not called', ({ orders }) => ({ order: () => orders(0) }))
pipeline('uneven-ranks', 'one rank ends a step early', ({ resume }) => ({
  resume: (batches, call) => resume(call.rank === 1 ? batches.slice(0, -1) : batches, call),
  target: { mentions: 'rank 1 takes' },
}))
pipeline('resume-mismatch', 'prefetched batches are counted as read', () => ({
  resume: (batches, { resumeAfter }) => batches.slice(resumeAfter && resumeAfter + 2),
  target: { at: { batch: 5 }, mentions: 'batch 7 of the unbroken run' },
}))
pipeline('resume-mismatch', 'a checkpoint forgets the epoch', ({ orders }) => ({
  order: ({ epoch, resumeAfter }) => orders(resumeAfter ? 0 : epoch),
  target: { at: { batch: 5 }, mentions: 'epoch 1' },
}))
