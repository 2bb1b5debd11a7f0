import type { FindingCode } from './codes.js'
import { plural } from './numbers.js'
import { Tally, type Advice, type Case, type Finding } from './report.js'

/** A kind of fault in a row. Keep each in a constant: rows are counted together by its identity. */
export interface RowFault extends Advice {
  code: FindingCode
  /** Completes "3 rows …": `skipped, for want of an answer`. */
  what: string
}

/** Counts rows by fault, and keeps the first few cases of each. */
export class RowFaults {
  private readonly tallies = new Map<RowFault, Tally>()

  /** Call once for each row that has the fault. `describe` is called only for a case that is kept. */
  add(fault: RowFault, describe: () => Case): void {
    const tally = this.tallies.get(fault) ?? new Tally()
    this.tallies.set(fault, tally)
    tally.add(describe)
  }

  /** Errors first. */
  findings(): Finding[] {
    return [...this.tallies]
      .flatMap(([{ code, what, cause, fix }, tally]) =>
        tally.findings(code, { summary: `${plural(tally.count, 'row')} ${what}`, cause, fix }),
      )
      .sort((a, b) => a.severity.localeCompare(b.severity))
  }
}
