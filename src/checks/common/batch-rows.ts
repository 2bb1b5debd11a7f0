import { isTrained, locate, paddingMask, type Batch } from '../../batches/batch.js'
import { examplesBehind } from '../../batches/collate.js'
import { documentStarts } from '../../batches/documents.js'
import { fillOf, untrainedTail, type PaddingIds } from '../../batches/padding.js'
import { isPairExample, remarksOn } from '../../formats/example.js'
import type { Item, Sequence } from './sequences.js'

/** `rounding` is the most that the loader can round its widths to. */
export function fromBatch(batch: Batch, known: PaddingIds, rounding = 1): Item['rows'] {
  const mask = paddingMask(batch)
  const starts = documentStarts(batch)
  const behind = examplesBehind(batch)
  const sides = behind.map((each) => (isPairExample(each) ? [each.chosen, each.rejected] : [each]))
  const examples = [0, 1].flatMap((side) => sides.flatMap((each) => each[side] ?? []))
  const shifted = batch.labels !== undefined && batch.convention === 'shifted'
  const hasLoss = batch.labels !== undefined || batch.lossMasks.length > 0

  const rows = batch.ids.rows.map((values, row) => {
    const ids = Array.from(values)
    let [start, end] = mask ? attended(mask.rows[row]!) : unpadded(batch, row, starts[row]!, known)
    const attendedPadding =
      mask && batch.shiftsItself !== true ? paddingWithin(batch, row, [start, end], starts[row]!, known) : undefined
    if (attendedPadding) [start, end] = attendedPadding.text
    const inputsEnd = end
    const hidden = new Map<number, number>()
    const trained = hasLoss ? ids.map((_, i) => isTrained(batch, row, i) === true) : undefined
    if (shifted) {
      // The label at i is the token at i + 1, also where the inputs have ended or a new document has begun.
      const labels = batch.labels!.rows[row]!
      if (trained![end - 1] && labels[end - 1] !== ids[end]) end++
      for (const at of starts[row]!)
        if (at < inputsEnd && trained![at - 1] && labels[at - 1] !== ids[at]) hidden.set(at, ids[at]!)
      trained!.forEach((counts, i) => counts && (ids[i + 1] = labels[i]!))
      trained!.unshift(false)
      trained!.length = ids.length
    }

    const example = examples[row]
    const offset =
      example &&
      [start, 0, ids.length - example.ids.length].find((at) => example.ids.every((id, i) => ids[at + i] === id))
    const parts =
      offset === undefined
        ? undefined
        : example!.parts.map((part) => ({ ...part, start: part.start + offset, end: part.end + offset }))
    if (offset !== undefined && !mask) [start, end] = [offset, offset + example!.ids.length]
    const documents = [...starts[row]!]
      .filter((at) => at > start && at < Math.min(end, inputsEnd))
      .sort((a, b) => a - b)
    const labels = shifted ? undefined : batch.labels?.rows[row]
    const stray = trained?.findIndex(
      (counts, i) => counts && i > 0 && (i < start || i >= end || (labels?.[i] ?? ids[i]) !== ids[i]),
    )
    const sequence = {
      location: locate(batch, row),
      ids,
      trained,
      start,
      end,
      documents,
      hidden,
      // A row that is padded on the left had room to spare. Without a mask, one token of padding may be a BOS.
      mayBeCut: end >= ids.length && start <= (mask ? 0 : 1),
      mayEndInPadding: !mask && offset === undefined && !trained?.[end - 1] && ids[end - 1] === fillOf(known),
      parts,
      attendedPadding: attendedPadding?.position,
      stray: stray === -1 ? undefined : stray,
    }
    return { sequences: [sequence], remarks: behind[row] ? remarksOn(behind[row]) : [] }
  })
  markLongest(
    rows.map(({ sequences }) => sequences[0]!),
    rounding,
  )
  return rows
}

/** With `pad_to_multiple_of`, padding also follows a document that was cut. None in its batch is longer. */
function markLongest(sequences: Sequence[], rounding: number): void {
  const lengths = sequences.map(({ start, documents, end }) =>
    [...documents, end].map((to, i) => to - (documents[i - 1] ?? start)),
  )
  const longest = lengths.flat().reduce((a, b) => Math.max(a, b), 0)
  sequences.forEach((sequence, row) => {
    const width = sequence.ids.length
    const multiple = Math.min(width & -width, rounding)
    const padding = width - (sequence.end - sequence.start)
    sequence.mayBeCut ||= lengths[row]!.at(-1) === longest && multiple >= 8 && padding < multiple
  })
}

/** Padding at either end of what the attention mask takes for text, and the text without it. */
function paddingWithin(
  batch: Batch,
  row: number,
  [start, end]: [number, number],
  starts: Set<number>,
  { padId, eosId }: PaddingIds,
): { position: number; text: [number, number] } | undefined {
  const ids = batch.ids.rows[row]!
  let [from, to] = [start, end]
  while (from < end && ids[from] === ids[start]) from++
  while (to > from && ids[to - 1] === ids[end - 1]) to--
  function isFiller(first: number, length: number): boolean {
    const isMasked = isTrained(batch, row, first + length - 1) === false
    // One EOS ends the text, a trainer may append another, and an empty document has one too.
    if (ids[first] === eosId) return length > (isMasked && first === start ? 1 : 2)
    if (ids[first] === padId) return length > 1 || (first > start && ids[first - 1] === eosId)
    return ids[first] === 0 && length > 3 && isMasked
  }
  const textEnd = ids[to] === eosId ? to + 1 : to
  // Padding that the batch states as a document of its own is seen by no other.
  const isLeft = from < end && !starts.has(from) && isFiller(start, from - start)
  const isRight = to < end && !starts.has(to) && !starts.has(textEnd) && isFiller(to, end - to)
  if (!isLeft && !isRight) return undefined
  return { position: isLeft ? start : textEnd, text: [isLeft ? from : start, isRight ? textEnd : end] }
}

function attended(mask: ArrayLike<number>): [number, number] {
  const values = Array.from(mask)
  return [Math.max(0, values.findIndex(Boolean)), values.findLastIndex(Boolean) + 1]
}

/** Where pad is EOS, the first of the last run is the real one, unless the batch states the run as a segment. */
function unpadded(batch: Batch, row: number, starts: Set<number>, known: PaddingIds): [number, number] {
  const ids = Array.from(batch.ids.rows[row]!)
  const padId = fillOf(known)
  const [first, last] = [ids.findIndex((id) => id !== padId), ids.findLastIndex((id) => id !== padId)]
  if (first === -1) return [0, 0]
  // Megatron and torchtitan pad with 0, whatever the tokenizer has.
  if (last === ids.length - 1 && ids[last] !== known.eosId) return [first, untrainedTail(batch, row) || ids.length]
  return [first, Math.min(ids.length, last + (padId === known.eosId && !starts.has(last + 1) ? 2 : 1))]
}
