import type { Location } from './location.js'

/** What a Python loader says of itself. */
export interface LoaderFacts {
  /** Its `len()`. */
  length?: number
  /** Whether it leaves out a last batch that is not full. */
  dropsLast?: boolean
  /** Where several workers read an `IterableDataset`: how many. Each has a last batch of its own. */
  streams?: number
}

export interface Entry<T> {
  value: T
  location: Location
  /** The row that the value was made from, where it is not the value itself. */
  row?: Record<string, unknown>
  /** The number of words that the source declares for exactly this value. */
  words?: number
  /**
   * Of a batch that we made, or matched to its source: for each of its rows, the entries in it and the positions at which
   * they start. `mayRepeat`: the source has it that often, or an endless loader may have started again.
   */
  madeOf?: (Entry<unknown> & { start: number; mayRepeat?: boolean })[][]
  /** From a loader that timed itself, in place of a value: the wait for a batch, its ids, and those that are not padding. */
  timing?: { ms: number; tokens: number; real: number | undefined }
  loader?: LoaderFacts
}

/** Entries travel in small arrays, because an await for each row would cost more than reading it. */
export type Chunks<T> = AsyncIterable<Entry<T>[]>
