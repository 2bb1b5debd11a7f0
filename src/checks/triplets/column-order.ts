import type { RowFault } from '../../core/faults.js'
import { quote, quoteSome } from '../../core/quote.js'
import type { Evidence } from '../../core/report.js'
import { LABELS, type TripletParts } from '../../data/triplets.js'
import { EXTRA_COLUMN, MISPLACED_COLUMN } from './faults.js'

const NO_INPUTS = [...LABELS, 'dataset_name']
const ROLES = ['the anchor', 'the positive']

/** Judges the first row of a file, from which `datasets` takes the order of the columns. */
export function findColumnFault({
  row,
  columns,
  isFlat,
}: TripletParts): { fault: RowFault; evidence: Evidence } | undefined {
  const inputs = Object.keys(row).filter((name) => !NO_INPUTS.includes(name))
  const wanted = [columns.query, columns.positive, ...columns.negatives.filter((name) => name in row)]
  // Lists and nested columns are read by name.
  if (!isFlat || !wanted.every((name) => inputs.includes(name))) return undefined
  const odd = inputs.findIndex((name, i) => (i < ROLES.length ? name !== wanted[i] : !columns.negatives.includes(name)))
  if (odd === -1) return undefined
  return {
    fault: odd < wanted.length ? MISPLACED_COLUMN : EXTRA_COLUMN,
    evidence: {
      columns: quoteSome(inputs, 12),
      'read as': `${quote(inputs[odd]!)} would be ${ROLES[odd] ?? 'a negative'}`,
    },
  }
}
