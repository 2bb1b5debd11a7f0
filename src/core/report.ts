import { CODES, type FindingCode, type Severity } from './codes.js'
import type { Location } from './location.js'
import type { View } from './views.js'

/**
 * Labelled excerpts of the user's data: text, tokens or ids. This is the only part of a report that may hold any,
 * because it is the part that `redact` removes.
 */
export type Evidence = Record<string, string>

export interface Case {
  /** Empty where the case is in no file and no batch, as a token is; the note then says what it is. */
  location: Location
  note?: string
  evidence?: Evidence
}

export interface Finding {
  code: FindingCode
  severity: Severity
  /** How many rows have the fault; 1 for a fault of the whole. */
  count: number
  summary: string
  /** The first few. */
  cases: Case[]
  evidence?: Evidence
  /** The likely cause. It may have several lines, as may `fix`. */
  cause: string
  fix: string
}

export interface Table {
  title: string
  columns: string[]
  rows: string[][]
}

/** The result of a check, as plain JSON. Messages, annotations and reports are all written from it. */
export interface CheckReport {
  check: string
  pass: boolean
  /** How many documents, rows or batches were checked. `tolerate` takes its shares of this. */
  checked: number
  /** What was read, in words. */
  read: string
  expected: string
  measured: string
  metrics: Record<string, unknown>
  findings: Finding[]
  tables: Table[]
  notes: string[]
  /** With `groupBy`. */
  groups?: Grouping
  /** For the HTML report, and only when one is being written. */
  views?: View[]
}

export interface Grouping {
  column: string
  /** Largest first. A name is a value from the data, which `redact` replaces by a number. */
  groups: { name: string; figures: Record<string, number> }[]
}

/** How many cases a finding keeps. */
export const MAX_CASES = 3

type Optional<T, K extends keyof T> = Omit<T, K> & Partial<Pick<T, K>>

export type Advice = Pick<Finding, 'cause' | 'fix'>

export function finding(
  code: FindingCode,
  parts: Optional<Omit<Finding, 'code'>, 'severity' | 'count' | 'cases'>,
): Finding {
  return { code, severity: CODES[code].severity, count: 1, cases: [], ...parts }
}

export function createReport(parts: Optional<Omit<CheckReport, 'pass'>, 'tables' | 'notes'>): CheckReport {
  return { tables: [], notes: [], ...parts, pass: parts.findings.every(({ severity }) => severity !== 'error') }
}

/** Counts the rows that have one fault, and keeps the first few cases. */
export class Tally {
  /** Over all tallies, so that a reader can tell which row a check found fault with. */
  static readonly ever = { added: 0, kept: 0 }
  count = 0
  readonly cases: Case[] = []

  constructor(private readonly mostCases = MAX_CASES) {}

  /** `describe` is called only for a case that is kept. */
  add(describe: () => Case): void {
    Tally.ever.added++
    if (this.count++ >= this.mostCases) return
    Tally.ever.kept++
    this.cases.push(describe())
  }

  /** The finding, or nothing if no row had the fault. */
  findings(code: FindingCode, parts: Advice & Pick<Finding, 'summary'>): Finding[] {
    return this.count === 0 ? [] : [finding(code, { ...parts, count: this.count, cases: this.cases })]
  }
}
