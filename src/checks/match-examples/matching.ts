import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Marks, Read } from '../check.js'
import type { Compared } from './examples.js'

/** The side that the subject is set against, and what the first items of the two have shown. */
export interface Reference {
  examples: AsyncGenerator<Compared, void>
  /** Undefined for an iterator, which can be read only once. */
  readAgain: (() => AsyncIterable<Compared>) | undefined
  paired: boolean
  withMasks: boolean
  tokenizer: LoadedTokenizer | undefined
}

export type MatchMarks = Pick<Marks, 'flag' | 'pointAt'>

export interface Matched {
  noun: 'sequence' | 'pair'
  compared: number
  /** How many are on one side only. */
  unmatched: number
}

/** One way of setting the subject's examples against those of the reference. */
export interface Matching {
  add(example: Compared, marks: MatchMarks): Promise<void>
  finish(read: Read): Promise<Matched>
}
