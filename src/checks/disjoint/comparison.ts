import type { Found } from '../../core/report.js'
import type { NeighborSearch } from '../paraphrases/search.js'
import type { Advices, Overlaps } from './overlaps.js'
import type { ReadSide } from './reading.js'

/** What a comparison of text and one of tokens are both given. */
export interface Request {
  ngram: number | undefined
  overlaps: Overlaps
  signal: AbortSignal | undefined
  /** With `embeddings`. */
  search?: NeighborSearch
}

/** What either says, beside the overlaps that it has added. */
export interface Compared {
  subject: ReadSide
  other: ReadSide
  shared: 'text' | 'tokens'
  /** The length of a long run, in words: `13 words`. */
  run: string
  advices: Advices
  doubts: Found[]
  notes: string[]
}

export const SPLIT_TOO_EARLY =
  'The split was made before duplicates were removed, or both sides draw on one source. Scores on such rows measure memory.'

export const STOCK_PHRASES = {
  cause: 'Headings, names and stock phrases occur in any two corpora.',
  fix: "If that is what they are, allow: ['short-overlap'].",
}
