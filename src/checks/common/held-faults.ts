import { Faults, type RowFault } from '../../core/faults.js'
import type { Location } from '../../core/location.js'
import type { Found } from '../../core/report.js'
import { Tally, type Describe } from '../../core/tally.js'
import type { Read } from '../check.js'

/** Rows that have a fault only if the rest of the data turns out a certain way. */
export class HeldFaults {
  private readonly rows = new Tally()
  private readonly groups = new Map<string | undefined, number>()

  constructor(private readonly fault: RowFault) {}

  get count(): number {
    return this.rows.count
  }

  add(location: Location, group: string | undefined, describe?: Describe): void {
    this.rows.add(location, describe)
    this.groups.set(group, (this.groups.get(group) ?? 0) + 1)
  }

  merge(later: HeldFaults): void {
    this.rows.merge(later.rows)
    for (const [group, rows] of later.groups) this.groups.set(group, (this.groups.get(group) ?? 0) + rows)
  }

  /** As they would be reported. */
  findings(): Found[] {
    const faults = new Faults()
    faults.tallyOf(this.fault).merge(this.rows)
    return faults.findings()
  }

  report({ faults, groups }: Read): void {
    faults.tallyOf(this.fault).merge(this.rows)
    for (const [group, rows] of this.groups) groups.count(group, this.fault.code, rows)
  }
}
