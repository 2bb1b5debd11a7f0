import { InputError } from '../core/errors.js'
import { formatShape, shapedAlike } from '../io/arrays/tensor.js'
import { isTrained, paddingMask, type Batch, type Field } from './batch.js'
import { paddingOf, type PaddingIds } from './padding.js'

export interface Comparison {
  compared: number
  wrong: number
  /** The first position whose label is wrong. */
  firstWrong: number | undefined
}

/** Compares the labels of one row with its inputs at an offset: 0 is aligned, 1 is shifted. `wrongAt` collects positions. */
export type CompareRow = (row: number, offset: number, wrongAt?: number[]) => Comparison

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
  const rows = paddingOf(batch, known)
  const evident = rows.flatMap(({ tailId }) => tailId ?? [])
  const padIds = paddingMask(batch) ? [] : [known.padId ?? evident[0] ?? 0, ...evident]

  return (row, offset, wrongAt) => {
    const ids = batch.ids.rows[row]!
    const targets = labels.rows[row]!
    const padding = rows[row]!
    const starts = padding.starts()
    const [start, end] = padding.between(padIds)
    const isPadding = (i: number): boolean =>
      (i < start || i >= end) && (targets[i] === ids[i] || !isTrained(batch, row, i))

    // A document that was shifted by itself ends on a label, usually EOS, that the inputs do not hold.
    let inputsLackEos: boolean | undefined
    const isLoneEos = (i: number): boolean =>
      targets[i] === known.eosId && targets[i - 1] !== known.eosId && targets[i + 1] !== known.eosId
    const endsDocument = (i: number, next: number): boolean =>
      isPadding(next) ||
      starts.has(next) ||
      (isLoneEos(i) && (inputsLackEos ??= !Array.from(ids).slice(start, end).includes(known.eosId!)))

    const result: Comparison = { compared: 0, wrong: 0, firstWrong: undefined }
    for (let i = Math.max(0, -offset); i < Math.min(ids.length, ids.length - offset); i++) {
      const at = i + offset
      if (!isTrained(batch, row, i) || padding.isMasked(i) || padding.isMasked(at)) continue
      if (targets[i] !== ids[at]) {
        if (isPadding(i) || (offset > 0 && endsDocument(i, at))) continue
        result.wrong++
        result.firstWrong ??= i
        wrongAt?.push(i)
      }
      result.compared++
    }
    return result
  }
}
