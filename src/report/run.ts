import type { Location } from '../core/location.js'
import type { CheckReport } from '../core/report.js'

/** The content of report.json. A later version may add fields; one that changes any raises `schemaVersion`. */
export interface RunReport {
  schemaVersion: 1
  createdAt: string
  versions: { 'vitest-llm-data': string; vitest: string; node: string }
  /** Of a run with `--shard`, which holds only a part of the tests. */
  shard?: { index: number; count: number }
  /** Whether the plugin's `redact` was on. */
  redacted: boolean
  outcome: 'passed' | 'failed' | 'interrupted'
  /** Of the report that stands in from the start of a run. The run is still going, or was killed. */
  unfinished?: true
  /** Every test of the run, by file and then in the order of the file. */
  tests: TestRecord[]
  /** Those of no test: a file that failed to load, a failed hook, an unhandled rejection. */
  errors: { file?: string; message: string }[]
  /** The errors, in tests or outside them, that are about a file which could not be read. */
  unreadable?: { file: string; line?: number; message: string }[]
}

export interface TestRecord {
  file: string
  project?: string
  /** The names of its `describe` blocks, and last its own. */
  names: string[]
  state: 'passed' | 'failed' | 'skipped'
  /** Of a preset's check that does not apply to its data. */
  skippedBecause?: string
  milliseconds: number
  checks: CheckRecord[]
  /** Why it failed, apart from the verdicts of its checks: unreadable input, a timeout, another assertion. */
  errors: string[]
}

/** A check as a test called it. `preview` gives one too, with `check: 'preview'`, that has views and judges nothing. */
export interface CheckRecord extends CheckReport {
  /** `expect(tokenizer).toHaveFertilityBelow(1.5)` */
  title: string
  /** Under `.not`, where `pass: true` is what fails the test. */
  negated: boolean
  /** Where a finding has more rows than cases, and a report is written: the faulty rows, up to `MOST_LISTED` faults. */
  listed?: { rows: ListedRow[]; isCut: boolean }
}

export interface ListedRow {
  location: Location
  /** What no location can name, as in faults.jsonl. */
  note?: string
  codes: string[]
}

/** For each check. */
export const MOST_LISTED = 5000

/** The `title` of a check's record. */
export function titleOfCall([subject, call]: [string | undefined, string], negated = false): string {
  return subject ? `expect(${subject})${negated ? '.not' : ''}.${call}` : call
}

export function hasFailed({ pass, negated }: CheckRecord): boolean {
  return pass === negated
}

/** A fault that the test expects, under `.not` or by catching the failure, is no news. */
export function isNews(check: CheckRecord, testState: string): boolean {
  return !check.negated && (!hasFailed(check) || testState === 'failed')
}
