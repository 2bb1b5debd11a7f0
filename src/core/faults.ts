import { basename } from 'node:path'
import { CODES, type FindingCode, type Severity } from './codes.js'
import { formatLocation, type Location, type Place } from './location.js'
import { plural } from './numbers.js'
import { eachPlace } from './places.js'
import { listSome } from './quote.js'
import { errorsFirst, MAX_CASES, type Advice, type Case, type Found } from './report.js'
import { Tally, type Describe, type Tallied } from './tally.js'

/** A kind of fault in a row. Rows whose faults read the same are counted together. */
export interface RowFault extends Advice {
  code: FindingCode
  /** Completes "3 rows …": `skipped, for want of an answer`. */
  what: string
  /** Stands before the count: `wrong shape in`. */
  before?: string
  /** What has the fault, where that is not a row. */
  unit?: string
  /** Where it is not that of the code. */
  severity?: Severity
  /** The reader leaves the row out, so no check counts it. */
  dropsRow?: boolean
  /** Keeps it apart from a fault that reads the same. */
  variant?: string
  /** A note of each place's own takes memory until faults.jsonl is written. Past many, they all get this one. */
  laterNote?: string
}

/** A row that no check gets, with its group by each column that some check groups by. */
export interface DroppedRow {
  location: Location
  groups: Record<string, string>
}

interface Kind<Counted> {
  fault: RowFault
  tally: Counted
  ofFiles: boolean
  dropped?: DroppedRow[]
}

/** The faults in a sink, as plain JSON. */
export type FaultCounts = Kind<Tallied>[]

/** Whoever has to fetch files again needs the name of each. */
const MOST_FILES = 50
const MOST_OWN_NOTES = 100_000

/** The sink for faults. It tallies rows by the kind of their fault. */
export class Faults {
  private readonly kinds = new Map<string, Kind<Tally>>()
  private readonly files = new Set<string>()

  /** Findings come in the order of `expected`, and then in that of their first rows. */
  constructor(expected: readonly RowFault[] = []) {
    for (const fault of expected) this.tallyOf(fault)
  }

  /** Call once for each row that has the fault. Returns whether it was kept as a case. */
  add(fault: RowFault, place: Place, describe?: Describe): boolean {
    const tally = this.tallyOf(fault)
    const isLate = fault.laterNote !== undefined && tally.count >= MOST_OWN_NOTES
    return tally.add(isLate ? { ...place, note: fault.laterNote } : place, describe)
  }

  /** A fault of a whole file, which counts once however often the file is read. */
  addFile(fault: RowFault, { location, note, evidence }: Case): void {
    const key = `${fault.code} ${location.file} ${note}`
    if (!this.files.has(key)) this.tallyOf(fault, true).add({ ...location, note }, () => ({ evidence }))
    this.files.add(key)
  }

  /** Call after `add`, where some check has groups. */
  keepDropped(fault: RowFault, row: DroppedRow): void {
    const kind = this.kinds.get(keyOfFault(fault))!
    kind.dropped ??= []
    kind.dropped.push(row)
  }

  tallyOf(fault: RowFault, ofFiles = false): Tally {
    const key = keyOfFault(fault)
    if (!this.kinds.has(key))
      this.kinds.set(key, { fault, ofFiles, tally: new Tally(ofFiles ? MOST_FILES : MAX_CASES) })
    return this.kinds.get(key)!.tally
  }

  /** Takes a fault out again, as when only the whole of the data shows what it means. */
  withdraw(fault: RowFault): Tally {
    const tally = this.tallyOf(fault)
    this.kinds.delete(keyOfFault(fault))
    return tally
  }

  has(code: FindingCode): boolean {
    return this.counts().some(({ fault }) => fault.code === code)
  }

  /** How many rows were left out before any check saw them. */
  get dropped(): number {
    return this.counts().reduce((sum, { fault, tally }) => sum + (fault.dropsRow ? tally.count : 0), 0)
  }

  counts(): FaultCounts {
    return [...this.kinds.values()].filter(({ tally }) => tally.count > 0)
  }

  /** Takes over what another reading found. */
  merge(counts: FaultCounts): void {
    for (const { fault, tally, ofFiles, dropped = [] } of counts) {
      if (fault.laterNote !== undefined)
        [...eachPlace(tally.places.stretches)].forEach((place, i) => {
          const { location, ...said } = tally.cases[i] ?? {}
          this.add(fault, place, () => ({ ...said, position: location?.position, character: location?.character }))
        })
      else if (!ofFiles) this.tallyOf(fault).merge(tally)
      else
        [...eachPlace(tally.places.stretches)].forEach(({ note, ...location }, i) =>
          this.addFile(fault, tally.cases[i] ?? { location, note }),
        )
      for (const row of dropped) this.keepDropped(fault, row)
    }
  }

  /** Errors first. `noun` is what has a fault that names no unit of its own. */
  findings(noun = 'row'): Found[] {
    const findings = [...this.kinds.values()].flatMap(({ fault, tally, ofFiles }) => {
      const { code, before, what, unit = noun, severity, cause, fix } = fault
      const isListed = ofFiles && CODES[code].unread && unit !== 'source'
      const names = isListed ? tally.cases.map(({ location }) => basename(location.file!)) : []
      const counted = [before, plural(tally.count, unit), what].filter(Boolean).join(' ')
      return tally.findings(code, {
        summary: isListed ? `${counted}: ${listSome(names, 4)}` : counted,
        severity,
        cause,
        fix,
      })
    })
    return errorsFirst(findings)
  }

  /** A line for each fault, for a reading that has no verdict. */
  lines(): string[] {
    return this.findings().map(
      ({ code, summary, cases }) => `${code}: ${summary}, first at ${formatLocation(cases[0]!.location)}`,
    )
  }
}

const keys = new WeakMap<RowFault, string>()

/** Faults with the same key are tallied together. */
export function keyOfFault(fault: RowFault): string {
  const { code, what, cause, fix, severity = CODES[code].severity, variant } = fault
  if (!keys.has(fault)) keys.set(fault, [code, what, cause, fix, severity, variant].join('\0'))
  return keys.get(fault)!
}
