// Real tokens, laid out as trainers lay them out.
import { CORPORA, documentsOf, once, rotate, sample } from './real-text.ts'
import { LOSSLESS, whole } from './real-tokenizers.ts'

export const WIDTH = 96

const encoded = once(async (name) => {
  const tokenizer = await whole(name)
  const texts = CORPORA.flatMap((corpus) => documentsOf(corpus).slice(0, 20))
  const all = await Promise.all(
    texts.map(async (text) => Array.from<number>(await tokenizer.encode(text, { addSpecialTokens: true }))),
  )
  const starts = all.map((ids, i) => [...ids.slice(0, 20 + (i % 60)), tokenizer.special.eos])
  return [...new Map(starts.map((ids) => [ids.slice(0, 20).join(), ids])).values()]
})

/** 80 documents of up to 80 tokens, each with its EOS. */
export async function someTokens(dice, suits = (_tokenizer): boolean => true) {
  const fitting = await Promise.all(LOSSLESS.map(async (each) => (suits(await whole(each)) ? [each] : [])))
  const name = rotate(dice, fitting.flat())
  const tokenizer = await whole(name)
  const documents = sample(dice, await encoded(name), 80).map((ids) => [...ids])
  return { tokenizer, eos: tokenizer.special.eos, documents }
}

export const chunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size))

const stack = (rows) =>
  chunks(rows, 6).map((part) =>
    Object.fromEntries(Object.keys(part[0]).map((key) => [key, part.map((row) => row[key])])),
  )

/** As transformers pads: on either side, with EOS or another id. */
export function padded({ documents, eos }, { pick }) {
  const [pad, left] = [pick([eos, 0]), pick([true, false])]
  const fill = (values, value) => values.toSpliced(left ? 0 : WIDTH, 0, ...Array(WIDTH - values.length).fill(value))
  return stack(
    documents.map((ids) => {
      return {
        input_ids: fill(ids, pad),
        attention_mask: fill(
          ids.map(() => 1),
          0,
        ),
        labels: fill(ids, -100),
      }
    }),
  )
}

function windows(documents) {
  const tokens = documents.flat()
  return Array.from({ length: Math.floor((tokens.length - 1) / WIDTH) }, (_, i) => [
    tokens.slice(i * WIDTH, (i + 1) * WIDTH),
    tokens.slice(i * WIDTH + 1, (i + 1) * WIDTH + 1),
  ])
}

export const nanoGpt = ({ documents }) => stack(windows(documents).map(([x, y]) => ({ x, y })))

/** With reset_position_ids and eod_mask_loss. A row may start inside a document. */
export function megatron({ documents, eos }) {
  return stack(
    windows(documents).map(([tokens, labels]) => ({
      tokens,
      labels,
      loss_mask: tokens.map((id) => Number(id !== eos)),
      position_ids: tokens.map((_, i) => i - 1 - tokens.slice(0, i).lastIndexOf(eos)),
    })),
  )
}

/** As the flattening collator packs: one row, with the offsets of its documents. */
export function flattened({ documents }) {
  return chunks(documents, 4).map((part) => ({
    input_ids: [part.flat()],
    labels: [part.flatMap((ids) => ids.with(0, -100))],
    position_ids: [part.flatMap((ids) => [...ids.keys()])],
    cu_seq_lens_q: [0, 1, 2, 3, 4].map((count) => part.slice(0, count).flat().length),
  }))
}

export const LAYOUTS = [padded, nanoGpt, megatron, flattened]
