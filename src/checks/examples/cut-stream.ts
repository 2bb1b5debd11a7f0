import { RowFaults, type RowFault } from '../../core/row-faults.js'
import { MASK_FAULTS } from './mask-faults.js'
import type { Sequence } from './sequences.js'

/**
 * Some packers cut one stream of conversations into rows, or split a long one, and lose nothing. An answer at the end of
 * a row then goes on in another, which has no turn of its own. That shows only when all rows are read, so the faults
 * that it would explain wait here.
 */
export class CutStream {
  readonly faults = new RowFaults()
  private cuts = 0
  private continuations = 0
  private fullRows = 0

  /** Counts the documents of a row that do not begin as an example does. */
  addRow({ mayBeCut }: Sequence, areWhole: boolean[]): void {
    if (mayBeCut) this.fullRows++
    this.continuations += areWhole.filter((isWhole) => !isWhole).length
  }

  /** Whether the fault has to wait. */
  holds(fault: RowFault): boolean {
    if (fault === MASK_FAULTS.cut) this.cuts++
    return CutStream.mayExplain(fault)
  }

  static mayExplain(fault: RowFault): boolean {
    return fault === MASK_FAULTS.cut || fault === MASK_FAULTS.noTurns
  }

  /** Each cut has a continuation, and each continuation a full row: roughly, as only some shuffled rows may be read. */
  get explains(): boolean {
    return this.cuts > 0 && this.continuations >= 0.75 * this.cuts && this.continuations <= 1.5 * this.fullRows
  }
}
