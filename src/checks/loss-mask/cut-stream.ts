// Some packers cut one stream of conversations into rows, or split a long one, and lose nothing. An answer at the end of
// a row then goes on in another, which has no turn of its own. That shows only when all rows are read.
import { Faults, type RowFault } from '../../core/faults.js'
import type { Sequence } from '../common/sequences.js'
import { MASK_FAULTS } from './faults.js'

/** The faults that such a stream explains. */
export const OF_CUTS: RowFault[] = [MASK_FAULTS.cut, MASK_FAULTS.noTurns]

/** `continuations` are documents that do not begin as an example does. `rowsInDoubt` have only the faults of cuts. */
type Stream = Record<'continuations' | 'fullRows' | 'rowsInDoubt', number>

export function noStream(): Stream {
  return { continuations: 0, fullRows: 0, rowsInDoubt: 0 }
}

export function addToStream(stream: Stream, { mayBeCut }: Sequence, areWhole: boolean[]): void {
  if (mayBeCut) stream.fullRows++
  stream.continuations += areWhole.filter((isWhole) => !isWhole).length
}

/** Each cut has a continuation, and each continuation a full row: roughly, as only some shuffled rows may be read. */
export function explainsCuts({ continuations, fullRows }: Stream, faults: Faults): boolean {
  const cuts = faults.tallyOf(MASK_FAULTS.cut).count
  return cuts > 0 && continuations >= 0.75 * cuts && continuations <= 1.5 * fullRows
}
