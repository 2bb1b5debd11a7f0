import type { Faults } from '../../core/faults.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Marks } from '../check.js'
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

export interface Matched {
  noun: 'sequence' | 'pair'
  compared: number
  /** How many are on one side only. */
  unmatched: number
}

/** One way of setting the subject's examples against those of the reference. */
export interface Matching {
  add(example: Compared, flag: Marks['flag']): Promise<void>
  finish(faults: Faults): Promise<Matched>
}
