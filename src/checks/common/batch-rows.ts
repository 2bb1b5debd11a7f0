import { isTrained, locate, paddingMask, type Batch } from '../../batches/batch.js'
import { examplesBehind } from '../../batches/collate.js'
import { documentSpans, startsWithin } from '../../batches/documents.js'
import { fillOf, paddingOf, type PaddingIds, type Span } from '../../batches/padding.js'
import { isPairExample, remarksOn } from '../../formats/example.js'
import type { ExampleOrBatch, Sequence } from './sequences.js'

/** `rounding` is the most that the loader can round its widths to. */
export function fromBatch(batch: Batch, known: PaddingIds, rounding = 1): ExampleOrBatch['rows'] {
  const mask = paddingMask(batch)
  const behind = examplesBehind(batch)
  const sides = behind.map((each) => (isPairExample(each) ? [each.chosen, each.rejected] : [each]))
  const examples = [0, 1].flatMap((side) => sides.flatMap((each) => each[side] ?? []))
  const shifted = batch.labels !== undefined && batch.convention === 'shifted'
  const hasLoss = batch.labels !== undefined || batch.lossMasks.length > 0

  const rows = paddingOf(batch, known).map((padding, row) => {
    const ids = Array.from(batch.ids.rows[row]!)
    const attendedPadding = batch.shiftsItself ? undefined : padding.attended()
    let [start, end] = attendedPadding?.text ?? padding.text('with-eos')
    const inputsEnd = end
    const hidden = new Map<number, number>()
    const trained = hasLoss ? ids.map((_, i) => isTrained(batch, row, i) === true) : undefined
    if (shifted) {
      // The label at i is the token at i + 1, also where the inputs have ended or a new document has begun.
      const labels = batch.labels!.rows[row]!
      if (trained![end - 1] && labels[end - 1] !== ids[end]) end++
      for (const at of padding.starts())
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
    const documents = startsWithin(padding.starts(), start, Math.min(end, inputsEnd))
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
      attendedPadding: attendedPadding && attendedPositions(padding.text('with-eos'), attendedPadding),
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

/** What the mask takes for text, and is none. The position that tells it comes first. */
function attendedPositions(
  [from, to]: Span,
  { position, text: [start, end] }: { position: number; text: Span },
): number[] {
  const attended = Array.from({ length: to - from }, (_, i) => from + i)
  return [position, ...attended.filter((at) => at > position && (at < start || at >= end))]
}

/** With `pad_to_multiple_of`, padding also follows a document that was cut. None in its batch is longer. */
function markLongest(sequences: Sequence[], rounding: number): void {
  const lengths = sequences.map((sequence) => documentSpans(sequence).map(([from, to]) => to - from))
  const longest = lengths.flat().reduce((a, b) => Math.max(a, b), 0)
  sequences.forEach((sequence, row) => {
    const width = sequence.ids.length
    const multiple = Math.min(width & -width, rounding)
    const padding = width - (sequence.end - sequence.start)
    sequence.mayBeCut ||= lengths[row]!.at(-1) === longest && multiple >= 8 && padding < multiple
  })
}
