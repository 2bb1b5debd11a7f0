import { basename } from 'node:path'
import { CODES, type FindingCode, type Severity } from './codes.js'
import { formatLocation } from './location.js'
import { plural } from './numbers.js'
import { listSome } from './quote.js'
import { MAX_CASES, Tally, type Advice, type Case, type Finding } from './report.js'

/** A kind of fault in a row. Rows whose faults read the same are counted together. */
export interface RowFault extends Advice {
  code: FindingCode
  /** Completes "3 rows …": `skipped, for want of an answer`. */
  what: string
  /** What has the fault, where that is not a row. */
  unit?: string
  /** Where it is not that of the code. */
  severity?: Severity
  /** The reader leaves the row out, so no check counts it. */
  dropsRow?: boolean
}

/** The faults of a reading, as plain JSON. */
export type FaultCounts = { fault: RowFault; count: number; cases: Case[] }[]

const MOST_FILES = 50

function fileKey({ code }: RowFault, { location, note }: Case): string {
  return `${code} ${location.file} ${note}`
}

/** Counts rows by fault, and keeps the first few cases of each. */
export class RowFaults {
  private readonly kinds = new Map<string, { fault: RowFault; tally: Tally }>()
  private readonly files = new Set<string>()

  /** Call once for each row that has the fault. `describe` is called only for a case that is kept. */
  add(fault: RowFault, describe: () => Case): void {
    this.tallyOf(fault).add(describe)
  }

  /** A fault of a whole file, which counts once however often the file is read. */
  addFile(fault: RowFault, found: Case): void {
    const key = fileKey(fault, found)
    if (!this.files.has(key)) this.add(fault, () => found)
    this.files.add(key)
  }

  has(code: FindingCode): boolean {
    return [...this.kinds.values()].some(({ fault }) => fault.code === code)
  }

  /** How many rows were left out before any check saw them. */
  get dropped(): number {
    return this.counts().reduce((sum, { fault, count }) => sum + (fault.dropsRow ? count : 0), 0)
  }

  counts(): FaultCounts {
    return Array.from(this.kinds.values(), ({ fault, tally: { count, cases } }) => ({ fault, count, cases }))
  }

  /** Takes over what another reading found. */
  merge(counts: FaultCounts): void {
    for (const { fault, count, cases } of counts) {
      const tally = this.tallyOf(fault)
      if (CODES[fault.code].unread) {
        const known = cases.some((each) => this.files.has(fileKey(fault, each)))
        if (known) continue
        for (const each of cases) this.addFile(fault, each)
        tally.count += count - cases.length
      } else {
        tally.cases.push(...cases.slice(0, MAX_CASES - tally.cases.length))
        tally.count += count
      }
    }
  }

  /** Errors first. */
  findings(): Finding[] {
    return [...this.kinds.values()]
      .flatMap(({ fault: { code, what, unit = 'row', severity = CODES[code].severity, cause, fix }, tally }) => {
        const files =
          CODES[code].unread && unit !== 'source'
            ? `: ${listSome(
                tally.cases.map(({ location }) => basename(location.file!)),
                4,
              )}`
            : ''
        const summary = `${plural(tally.count, unit)} ${what}${files}`
        return tally.findings(code, { summary, cause, fix }).map((found) => ({ ...found, severity }))
      })
      .sort((a, b) => a.severity.localeCompare(b.severity))
  }

  /** A line for each fault, for a reading that has no verdict. */
  lines(): string[] {
    return this.findings().map(
      ({ code, summary, cases }) => `${code}: ${summary}, first at ${formatLocation(cases[0]!.location)}`,
    )
  }

  private tallyOf(fault: RowFault): Tally {
    const key = [fault.code, fault.what, fault.cause, fault.fix, fault.severity].join('\0')
    // Whoever has to fetch files again needs the name of each.
    const kind = this.kinds.get(key) ?? { fault, tally: new Tally(CODES[fault.code].unread ? MOST_FILES : MAX_CASES) }
    this.kinds.set(key, kind)
    return kind.tally
  }
}
