import type { RowFault } from '../../core/faults.js'
import { addUp, type Read } from '../check.js'
import { UNPLACED } from '../media/faults.js'
import { UNDESIRABLE } from './faults.js'

const PROVISIONAL = [UNDESIRABLE, UNPLACED]

/** Counts faulty rows, where some faults stand or fall with the rest of the data. */
export class FaultyRows {
  private certain = 0
  /** Rows with provisional faults alone, by the codes of those. */
  private readonly uncertain = new Map<string, number>()
  /** For each provisional code, its rows in each group. */
  private readonly inGroups = new Map<string, Map<string | undefined, number>>()

  add(faults: RowFault[], group: string | undefined): void {
    const codes = PROVISIONAL.filter((fault) => faults.includes(fault)).map(({ code }) => code)
    for (const code of codes) addUp(this.inGroups, new Map([[code, new Map([[group, 1]])]]))
    if (faults.some((fault) => !PROVISIONAL.includes(fault))) this.certain++
    else if (codes.length > 0) addUp(this.uncertain, new Map([[codes.join(), 1]]))
  }

  merge(later: FaultyRows): void {
    this.certain += later.certain
    addUp(this.uncertain, later.uncertain)
    addUp(this.inGroups, later.inGroups)
  }

  /** Takes the fault back. Says whether any row had it. */
  withdraw(fault: RowFault, { faults, groups }: Read): boolean {
    for (const [group, rows] of this.inGroups.get(fault.code) ?? []) groups.count(group, fault.code, -rows)
    this.inGroups.delete(fault.code)
    return faults.withdraw(fault).count > 0
  }

  get count(): number {
    const standing = [...this.uncertain].filter(([codes]) => codes.split(',').some((code) => this.inGroups.has(code)))
    return standing.reduce((sum, [, rows]) => sum + rows, this.certain)
  }
}
