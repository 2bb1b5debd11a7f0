import type { FaultCounts } from '../../core/faults.js'
import type { Advice, Case } from '../../core/report.js'
import { Tally, type Tallied } from '../../core/tally.js'
import type { Piece } from '../../io/shards/shard.js'
import type { Sampled, SampleSettings } from '../foreign-tokens/sample.js'

export interface ScanOptions {
  vocabularySize: number
  /** Null for data that has no delimiter. */
  eosId: number | null
  bosId?: number
  padId?: number
  /** Where there is a tokenizer to judge a sample of the ids. */
  sampling?: SampleSettings
}

/** What one shard holds. */
export interface ShardResult<T = Tallied> {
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
  unended: T
  empty: T
  chunks?: Piece['chunks']
  /** At the edge of a chunk: parts that do not end in the delimiter, and delimiters that are left of a document. */
  cut: T
  rests: T
  /** Delimiters that are not padding, and those of them that follow another. */
  delimiters: number
  doubled: T
  /** Parts, or stretches between delimiters, with something that is no id. */
  outside: T
  /** Runs of zeros that are no padding. */
  unfilled: T
  sample?: Sampled
  notes: string[]
  faults: FaultCounts
}

export function noResult(file: string): ShardResult<Tally> {
  const counts = { tokens: 0, parts: 0, longest: 0, atLongest: 0, opened: 0, delimiters: 0 }
  return {
    file,
    dtypes: [],
    masked: false,
    ...counts,
    unended: new Tally(),
    empty: new Tally(),
    doubled: new Tally(),
    outside: new Tally(),
    unfilled: new Tally(),
    cut: new Tally(),
    rests: new Tally(),
    notes: [],
    faults: [],
  }
}
