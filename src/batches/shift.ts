import { InputError } from '../core/errors.js'
import { paddingMask, type Batch, type Field } from './batch.js'
import type { PaddingIds } from './padding.js'
import { formatShape, shapedAlike } from './tensor.js'

export interface Comparison {
  compared: number
  wrong: number
  /** The first position whose label is wrong. */
  firstWrong: number | undefined
}

/** Compares the labels of one row with its inputs at an offset: 0 is aligned, 1 is shifted. */
export type CompareRow = (row: number, offset: number) => Comparison

/** `labels` must be shaped like the batch's ids. */
export function shiftComparer(batch: Batch, labels: Field, known: PaddingIds): CompareRow {
  const misshapen = batch.lossMasks.find((mask) => !shapedAlike(mask, labels))
  if (misshapen) {
    throw new InputError(
      `${misshapen.name} is ${formatShape(misshapen.shape)}, but ${labels.name} is ${formatShape(labels.shape)}.`,
      {
        location: batch.location,
        fix: 'A loss mask has one entry for each label.',
      },
    )
  }
  const mask = paddingMask(batch)
  const startsOf = documentStarts(batch)
  const [ignored, alsoIgnored] = batch.ignored
  const counts = (row: number, i: number): boolean => {
    const label = labels.rows[row]![i]
    return label !== ignored && label !== alsoIgnored && batch.lossMasks.every(({ rows }) => rows[row]![i] !== 0)
  }
  const padId = mask ? undefined : (batch.padId ?? evidentPadId(batch, counts) ?? known.padId ?? 0)

  return (row, offset) => {
    const ids = batch.ids.rows[row]!
    const targets = labels.rows[row]!
    const attended = mask?.rows[row]
    const starts = offset === 0 ? undefined : startsOf(row)
    let end = ids.length
    while (end > 0 && ids[end - 1] === padId) end--
    const isPadding = (i: number): boolean => i >= end && (targets[i] === padId || !counts(row, i))

    // A document that was shifted by itself ends on a label, usually EOS, that the inputs do not hold.
    let inputsLackEos: boolean | undefined
    const endsDocument = (i: number, next: number): boolean =>
      isPadding(next) ||
      starts?.has(next) === true ||
      (targets[i] === known.eosId && (inputsLackEos ??= !Array.from(ids).slice(0, end).includes(known.eosId!)))

    const result: Comparison = { compared: 0, wrong: 0, firstWrong: undefined }
    for (let i = Math.max(0, -offset); i < Math.min(ids.length, ids.length - offset); i++) {
      const at = i + offset
      if (!counts(row, i) || attended?.[i] === 0 || attended?.[at] === 0) continue
      if (targets[i] !== ids[at]) {
        if (isPadding(i) || (offset > 0 && endsDocument(i, at))) continue
        result.wrong++
        result.firstWrong ??= i
      }
      result.compared++
    }
    return result
  }
}

/** An id that fills the end of a row and is not trained on there. */
function evidentPadId({ ids }: Batch, counts: (row: number, i: number) => boolean): number | undefined {
  const padded = ids.rows.find((values, row) => {
    const last = values.length - 1
    return last > 0 && values[last] === values[last - 1] && !counts(row, last) && !counts(row, last - 1)
  })
  return padded?.[padded.length - 1]
}

/** The positions in a row at which the batch says that a packed document starts. */
function documentStarts(batch: Batch): (row: number) => Set<number> | undefined {
  const { ids, positions } = batch
  const where = (values: ArrayLike<number>, starts: (before: number, value: number) => boolean): Set<number> => {
    const found = new Set<number>()
    for (let i = 1; i < values.length; i++) if (starts(values[i - 1]!, values[i]!)) found.add(i)
    return found
  }
  if (positions && shapedAlike(positions, ids))
    return (row) => where(positions.rows[row]!, (before, value) => value <= before)

  const ends = batch.field('cu_seq_lens_q', 'cu_seqlens')
  if (ends?.rows.length === ids.rows.length) return (row) => new Set(Array.from(ends.rows[row]!))

  const lengths = batch.field('seq_lengths')
  if (lengths?.rows.length === ids.rows.length) {
    return (row) => {
      let total = 0
      return new Set(Array.from(lengths.rows[row]!, (length) => (total += length)))
    }
  }
  // Some packers number the documents in the attention mask: 1 1 2 2 2 0.
  const segments = batch.field('seq_idx', 'segment_ids') ?? paddingMask(batch)
  return (row) =>
    segments && shapedAlike(segments, ids) ? where(segments.rows[row]!, (before, value) => value !== before) : undefined
}
