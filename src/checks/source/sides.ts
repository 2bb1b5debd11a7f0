import type { Batch } from '../../batches/batch.js'
import { sidesAlternate } from '../../batches/pairs.js'
import { labelsOfRows } from '../../batches/preference-fields.js'
import type { Sequence } from './sequences.js'
import type { RowKind } from './source-rows.js'

/** Gives each sequence the side that the trainer takes it for. `areApart`: they come from a field for each side. */
export function markSides(sequences: Sequence[], batch: Batch, areApart: boolean, kind: RowKind): void {
  if (kind !== 'pair' && kind !== 'labelled answer') return
  const labels = areApart || batch.isStacked ? undefined : labelsOfRows(batch.raw)
  if (labels?.length === batch.ids.rows.length) {
    // KTO's trainer takes pairs apart by itself.
    const [good, bad] = kind === 'pair' ? (['chosen', 'rejected'] as const) : (['desirable', 'undesirable'] as const)
    for (const sequence of sequences)
      Object.assign(sequence, { side: labels[sequence.row] ? good : bad, isLabelled: true })
  } else if (kind === 'pair' && sequences.length % 2 === 0 && (areApart || isStacked(batch, sequences)))
    for (const [i, sequence] of sequences.entries()) sequence.side = i < sequences.length / 2 ? 'chosen' : 'rejected'
}

/** As TRL's trainers have it. That for a reward model has no mask of the loss, so another order must be ruled out. */
function isStacked({ labels, lossMasks, ids }: Batch, sequences: Sequence[]): boolean {
  if (labels) return false
  if (lossMasks.length > 0) return lossMasks.some(({ name }) => /^completion/i.test(name))
  return sequences.length === ids.rows.length && !sidesAlternate(sequences)
}
