import type { Batch, Field } from './batch.js'

/** The batch of an encoder-decoder model as its two halves. Any other stays as it is. `mask` marks the padding of its ids. */
export function withDecoder(batch: Batch, mask: Field | undefined, previous: Batch | undefined): Batch {
  const { labels } = batch
  const ids = batch.field('decoder_input_ids')
  const attentionMask = batch.field('decoder_attention_mask')
  if (!labels || !(ids ?? attentionMask ?? (previous?.decoder || answersInputs(batch, mask, labels)))) return batch
  const own: Partial<Batch> = ids
    ? { ids, convention: 'shifted' }
    : { ids: labels, convention: 'aligned', shiftsItself: true }
  return {
    ...batch,
    labels: undefined,
    lossMasks: [],
    decoder: { ...batch, attentionMask, positions: undefined, ...own },
  }
}

/**
 * Whether the labels are texts of their own, as for T5 or BART: of another width than the ids and no part of them, and
 * ended by the same token. A tokenizer for a decoder alone appends none to a prompt.
 */
function answersInputs(batch: Batch, mask: Field | undefined, labels: Field): boolean {
  const { ids, ignored } = batch
  if (!mask || labels.rows.length !== ids.rows.length || labels.shape.at(-1) === ids.shape.at(-1)) return false
  const rows = ids.rows.map((values, row) => ({
    input: Array.from(values).filter((_, i) => mask.rows[row]![i] !== 0),
    target: Array.from(labels.rows[row]!).filter((label) => !ignored.includes(label)),
  }))
  const end = rows[0]!.input.at(-1)
  return (
    rows.every(
      ({ input, target }, row) => input.at(-1) === end && target.includes(end!) && labels.rows[row]![0]! >= 0,
    ) && !rows.every(({ input, target }) => `,${input.join()},`.includes(`,${target.slice(0, 8).join()},`))
  )
}
