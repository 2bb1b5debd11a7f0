import type { Piece } from '../../batches/shards/shard.js'
import { MAX_CASES, type Advice, type Case } from '../../core/report.js'
import type { FaultCounts } from '../../core/row-faults.js'

export interface ScanOptions {
  vocabularySize: number
  /** Null for data that has no delimiter. */
  eosId: number | null
  bosId?: number
  padId?: number
}

/** A `Tally` as plain JSON. */
export interface Cases {
  count: number
  cases: Case[]
}

/** What one shard holds. */
export interface ShardResult {
  file: string
  /** If it is there, the shard was not read to its end, and all counts are 0. */
  mismatch?: Case
  /** For a mismatch whose cause is known. */
  advice?: Advice
  dtypes: string[]
  tokens: number
  kind?: Piece['parts']
  /** Whether it has a loss mask. */
  masked: boolean
  /** Stated documents or rows; the length of the longest, and how many have it. */
  parts: number
  longest: number
  atLongest: number
  /** Parts that start with the delimiter, that do not end in it, and that hold no text. */
  opened: number
  unended: Cases
  empty: Cases
  chunks?: Piece['chunks']
  /** At the edge of a chunk: parts that do not end in the delimiter, and delimiters that are left of a document. */
  cut: Cases
  rests: Cases
  /** Delimiters that are not padding, and those of them that follow another. */
  delimiters: number
  doubled: Cases
  /** Parts, or stretches between delimiters, with something that is no id. */
  outside: Cases
  /** Runs of zeros that are no padding. */
  unfilled: Cases
  notes: string[]
  faults: FaultCounts
}

export function noCases(): Cases {
  return { count: 0, cases: [] }
}

export function noResult(file: string): ShardResult {
  const counts = { tokens: 0, parts: 0, longest: 0, atLongest: 0, opened: 0, delimiters: 0 }
  const faults = { unended: noCases(), empty: noCases(), doubled: noCases(), outside: noCases(), unfilled: noCases() }
  return {
    file,
    dtypes: [],
    masked: false,
    ...counts,
    ...faults,
    cut: noCases(),
    rests: noCases(),
    notes: [],
    faults: [],
  }
}

export function addCase(to: Cases, describe: () => Case): void {
  if (to.count++ < MAX_CASES) to.cases.push(describe())
}

export function addCases(to: Cases, more: Cases): void {
  to.count += more.count
  to.cases.push(...more.cases.slice(0, MAX_CASES - to.cases.length))
}
