// What each position's logits should be trained to predict, and the usual ways to get that wrong.
import { isTrained } from '../../batches/batch.js'
import type { RowFault } from '../../core/faults.js'
import { LOSS_FAULTS } from './faults.js'
import type { Layout } from './layout.js'

export const NONE = -1

export interface Targets {
  /** For each row and position: an id, or `NONE`. */
  ids: number[][]
  /** Whether the loss may as well leave a position out. */
  isOptional(row: number, position: number): boolean
}

export interface Mistake {
  fault: RowFault
  ids: number[][]
}

/** The label of the token at a position. A batch without labels has its real tokens. */
function labelOf({ output, offset, batch }: Layout, isReal: Set<number>[], row: number, at: number): number {
  const { labels, ids } = output
  const index = labels && !batch.decoder ? at - offset : at
  const label = labels && index >= 0 ? labels.rows[row]?.[index] : isReal[row]!.has(at) ? ids.rows[row]![at] : undefined
  return label === undefined || isTrained(output, row, index) === false ? NONE : label
}

/** Logits are for the next token. A decoder's, and those for hidden tokens, are for the label at their own position. */
function leadOf({ batch, isMasked }: Layout): number {
  return batch.decoder || isMasked ? 0 : 1
}

function matrixOf({ output }: Layout, valueAt: (row: number, position: number) => number): number[][] {
  return output.ids.rows.map((ids, row) => Array.from(ids, (_, i) => valueAt(row, i)))
}

export function targetsOf(layout: Layout): Targets {
  const { output, outputRows, rows } = layout
  const [isReal, lead] = [outputRows.map((real) => new Set(real)), leadOf(layout)]
  const starts = rows.map(({ documents }) => new Set(documents.map(([start]) => start)))
  const isSilent = !output.labels && output.lossMasks.length === 0
  return {
    ids: matrixOf(layout, (row, i) => labelOf(layout, isReal, row, i + lead)),
    isOptional: (row, i) => isSilent || !isReal[row]!.has(i) || (lead > 0 && starts[row]!.has(i + 1)),
  }
}

/** `suspects` are ids that the loss may take for its ignore value, or put in its place. */
export function mistakesOf(layout: Layout, { ids }: Targets, suspects: number[]): Mistake[] {
  const [isReal, lead] = [layout.outputRows.map((real) => new Set(real)), leadOf(layout)]
  const tokens = layout.output.ids.rows
  const shifted = (by: number): number[][] => matrixOf(layout, (row, i) => labelOf(layout, isReal, row, i + lead + by))
  const hasNext = (row: number, i: number): boolean => i + lead < tokens[row]!.length
  return [
    { fault: LOSS_FAULTS.twice, ids: shifted(1) },
    { fault: lead > 0 ? LOSS_FAULTS.unshifted : LOSS_FAULTS.other, ids: shifted(-1) },
    {
      fault: LOSS_FAULTS.unmasked,
      ids: matrixOf(layout, (row, i) => (ids[row]![i] === NONE ? (tokens[row]![i + lead] ?? NONE) : ids[row]![i]!)),
    },
    ...suspects.flatMap((value) => [
      { fault: LOSS_FAULTS.dropped, ids: ids.map((row) => row.map((id) => (id === value ? NONE : id))) },
      {
        fault: LOSS_FAULTS.filled,
        ids: ids.map((values, row) => values.map((id, i) => (id === NONE && hasNext(row, i) ? value : id))),
      },
    ]),
  ]
}
