import { isTrained, paddingMask, type Batch } from '../../batches/batch.js'
import { statementsOf, type Statement } from '../../batches/documents.js'
import type { RunContext } from '../../core/context.js'
import type { RowFault } from '../../core/faults.js'
import { BOUNDARY_FAULTS } from './faults.js'

export type BoundaryFault = [fault: RowFault, positions: number[], note?: string]

/** A mask of 0 and 1 states no documents, and nor does a causal one beside lengths, which the kernel takes instead. */
export function usableStatements(batch: Batch, { notes }: RunContext): Statement[] {
  const all = statementsOf(batch)
  for (const field of [
    batch.positions,
    batch.field('seq_idx', 'segment_ids'),
    batch.field('cu_seq_lens_q', 'cu_seqlens'),
    batch.field('cu_seq_lens_k'),
    batch.field('seq_lengths', 'seq_lens'),
  ]) {
    if (field && !all.some((each) => each.field.name === field.name))
      notes.add(`${field.name} was not checked: it does not line up with the rows of the ids.`)
  }
  const isPlain = ({ field }: Statement): boolean =>
    field === paddingMask(batch) && field.rows.every((row) => Array.from(row).every((value) => value <= 1))
  const hasLengths = all.some(({ kind }) => kind === 'lengths')
  const restarts = all.some(({ kind, starts }) => kind === 'positions' && starts.some(({ size }) => size > 0))
  if (restarts && !hasLengths && all.some(isPlain))
    notes.add(
      'Beside an attention_mask of 0 and 1, transformers may let documents see each other, whatever the positions. toTrainSoundlyOn finds out.',
    )
  return all.filter((each) =>
    each.kind === 'square mask' ? !hasLengths || each.starts.some(({ size }) => size > 0) : !isPlain(each),
  )
}

export function disagreement(statements: Statement[], row: number, stated: number[]): BoundaryFault | undefined {
  for (const at of stated) {
    const lacking = statements.find(({ starts }) => !starts[row]!.has(at))
    if (!lacking) continue
    const { field } = statements.find(({ starts }) => starts[row]!.has(at))!
    const runsOn = !stated.some((each) => lacking.starts[row]!.has(each))
    const leak = { positions: BOUNDARY_FAULTS.positions, 'square mask': BOUNDARY_FAULTS.attention }[
      lacking.kind as string
    ]
    const note = `a document starts here by ${field.name}, but not by ${lacking.field.name}`
    const all = stated.filter((each) => statements.some(({ starts }) => !starts[row]!.has(each)))
    return [(runsOn && leak) || BOUNDARY_FAULTS.disagree, all, note]
  }
  return undefined
}

export function crossingLabel(
  batch: Batch,
  statements: Statement[],
  row: number,
  stated: number[],
  eosId: number | undefined,
): BoundaryFault | undefined {
  // A prepared row with only seq_lengths has yet to pass the collator, which masks these labels.
  if (batch.ids.shape.length === 1 && statements.every(({ field }) => /^seq_?len(gth)?s$/i.test(field.name)))
    return undefined
  const [ids, labels] = [batch.ids.rows[row]!, batch.labels?.rows[row]]
  const back = labels && batch.convention === 'shifted' ? 1 : 0
  const crossed = stated.filter(
    (start) =>
      statements.every(({ starts }) => starts[row]!.has(start)) &&
      isTrained(batch, row, start - back) &&
      (back === 0 || labels![start - 1] === ids[start]) &&
      ids[start] !== eosId,
  )
  return crossed.length === 0 ? undefined : [BOUNDARY_FAULTS.label, crossed.map((at) => at - back)]
}
