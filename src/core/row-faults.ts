import type { FindingCode } from './codes.js'
import { formatLocation } from './location.js'
import { plural } from './numbers.js'
import { Tally, type Advice, type Case, type Finding } from './report.js'

/** A kind of fault in a row. Rows whose faults read the same are counted together. */
export interface RowFault extends Advice {
  code: FindingCode
  /** Completes "3 rows …": `skipped, for want of an answer`. */
  what: string
}

/** Counts rows by fault, and keeps the first few cases of each. */
export class RowFaults {
  private readonly kinds = new Map<string, { fault: RowFault; tally: Tally }>()

  /** Call once for each row that has the fault. `describe` is called only for a case that is kept. */
  add(fault: RowFault, describe: () => Case): void {
    const key = [fault.code, fault.what, fault.cause, fault.fix].join('\0')
    const kind = this.kinds.get(key) ?? { fault, tally: new Tally() }
    this.kinds.set(key, kind)
    kind.tally.add(describe)
  }

  /** Errors first. */
  findings(): Finding[] {
    return [...this.kinds.values()]
      .flatMap(({ fault: { code, what, cause, fix }, tally }) =>
        tally.findings(code, { summary: `${plural(tally.count, 'row')} ${what}`, cause, fix }),
      )
      .sort((a, b) => a.severity.localeCompare(b.severity))
  }

  /** A line for each fault, for a reading that has no verdict. */
  lines(): string[] {
    return this.findings().map(
      ({ code, summary, cases }) => `${code}: ${summary}, first at ${formatLocation(cases[0]!.location)}`,
    )
  }
}
