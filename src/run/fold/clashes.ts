import { addUp, type Clash, type Fold, type Read } from '../../checks/check.js'
import type { Twins } from '../../core/context.js'
import { Faults, type RowFault } from '../../core/faults.js'
import { indexInSource, type Location } from '../../core/location.js'
import type { Describe } from '../../core/tally.js'
import type { Compared } from './folding.js'

export interface FoundClash extends Clash {
  isCase: boolean
}

/**
 * The faults that rows have only because of earlier ones. They join the others at the end, since that is when they are
 * known of a source in parts.
 */
export class Clashes {
  private readonly faults = new Faults()
  private readonly inGroups = new Map<string | undefined, Map<string, number>>()
  /** The rows that have no other fault. */
  private alone = 0
  private ofThisRow: RowFault[] = []
  /** An item may have several rows, as a batch does. */
  private latest: Location | undefined

  constructor(
    private readonly fold: Pick<Fold<unknown, unknown>, 'compare'>,
    private readonly twins: Twins | undefined,
  ) {}

  /** Call in the order of the rows. */
  add(
    { key, location, group, nth, isFlagged }: Omit<Compared, 'describe'>,
    describe?: (clash: Clash) => ReturnType<Describe>,
  ): FoundClash | undefined {
    if (nth === 0 && this.ofThisRow.length > 0) this.ofThisRow = []
    const clash = this.fold.compare!(key, location)
    if (!clash) return undefined
    const { fault, earlier } = clash
    this.twins?.add(fault.code, location, earlier)
    const isNew = !this.ofThisRow.includes(fault)
    if (!isNew && location === this.latest) return { ...clash, isCase: false }
    if (!isFlagged && this.ofThisRow.length === 0) this.alone++
    if (isNew && group !== undefined) addUp(this.inGroups, new Map([[group, new Map([[fault.code, 1]])]]))
    this.ofThisRow.push(fault)
    this.latest = location
    return { ...clash, isCase: this.faults.add(fault, location, describe && (() => describe(clash))) }
  }

  /** Gives a case the words that only its row could. */
  describe({ fault }: Clash, location: Location, said: ReturnType<Describe>): void {
    const own = this.faults
      .tallyOf(fault)
      .cases.find(
        (each) => indexInSource(each.location) === indexInSource(location) && each.location.file === location.file,
      )
    Object.assign(own ?? {}, said)
  }

  report(read: Read): void {
    read.faults.merge(this.faults.counts())
    read.faulty += this.alone
    for (const [group, codes] of this.inGroups) for (const [code, rows] of codes) read.groups.count(group, code, rows)
  }
}
