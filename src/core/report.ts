import { CODES, type FindingCode, type Severity } from './codes.js'
import type { Location, Stretch } from './location.js'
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
  /** Where the fault is in one side of a pair: `chosen` or `rejected`. */
  side?: string
  /** Where it is in one message of a conversation: its index. */
  turn?: number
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

/** A grouping as a check makes it. The runner takes out what only `eachGroup` needs. */
export interface Grouped extends Grouping {
  /** What `sizes` counts, in the singular. */
  noun: string
  sizes: ReadonlyMap<string, number>
  members: { groupAt(location: Location): string | undefined; casesOf(name: string, code: string): Case[] }
}

/** How many cases a finding keeps. */
export const MAX_CASES = 3

type Optional<T, K extends keyof T> = Omit<T, K> & Partial<Pick<T, K>>

export type Advice = Pick<Finding, 'cause' | 'fix'>

/** A finding as a check makes it. The runner takes its places out, for faults.jsonl. */
export interface Found extends Finding {
  places?: Stretch[]
}

/** What a check says of its data. The runner adds what the reading found, and the verdict. */
export interface Summary extends Optional<Omit<CheckReport, 'check' | 'pass'>, 'tables' | 'notes'> {
  findings: Found[]
  groups?: Grouped
}

export function finding(
  code: FindingCode,
  parts: Optional<Omit<Found, 'code'>, 'severity' | 'count' | 'cases'>,
): Found {
  return { code, count: 1, cases: [], ...parts, severity: parts.severity ?? CODES[code].severity }
}

export function errorsFirst<T extends Finding>(findings: T[]): T[] {
  return findings.sort((a, b) => a.severity.localeCompare(b.severity))
}

export function withoutPlaces({ places: _places, ...found }: Found): Finding {
  return found
}

export function createReport(check: string, summary: Summary): CheckReport {
  const findings = summary.findings.map(withoutPlaces)
  const { groups } = summary
  return {
    check,
    tables: [],
    notes: [],
    ...summary,
    ...(groups && { groups: { column: groups.column, groups: groups.groups } }),
    findings,
    pass: findings.every(({ severity }) => severity !== 'error'),
  }
}
