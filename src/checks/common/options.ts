import { paddingIdsOf, type PaddingIds } from '../../batches/padding.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { either, is, rule, wholeFrom, type Rules } from '../../core/options.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'

const token = either(is.string, wholeFrom(0))

export const STOP_TOKENS_RULE = rule(
  'an array of one or more tokens, as texts or ids',
  (value) => Array.isArray(value) && value.length > 0 && value.every((each) => token.accepts(each)),
)

/** One of the two is needed. `vocabularySize` wins, for a model with more embedding rows than tokens. */
export interface IdRangeOptions {
  tokenizer?: EncoderDecoder
  vocabularySize?: number
}

export const VOCABULARY_SIZE_RULES: Rules<IdRangeOptions> = { tokenizer: is.checkedLater, vocabularySize: wholeFrom(1) }

export function vocabularySizeOf(name: string, options: IdRangeOptions): number {
  const tokenizer = optionalTokenizer(name, options)
  const size = options.vocabularySize ?? tokenizer?.vocabularySize
  if (!size) throw new UsageError(`${name}: give { vocabularySize }, or a { tokenizer } that knows its own.`)
  return size
}

/** Where the pad and EOS ids come from. An id given here wins over the tokenizer's. */
export interface SpecialIdOptions {
  tokenizer?: EncoderDecoder
  padId?: number
  eosId?: number
}

export const SPECIAL_ID_RULES: Rules<SpecialIdOptions> = {
  tokenizer: is.checkedLater,
  padId: is.integer,
  eosId: wholeFrom(0),
}

export function specialIds(name: string, feed: Feed<unknown>, options: SpecialIdOptions): PaddingIds {
  return paddingIdsOf(feed, options, optionalTokenizer(name, options))
}

export type Items<T> = Iterable<T> | AsyncIterable<T>

/** Something that makes batches as it is read: a handle, an iterable, or a function that returns one. */
export type Loader = Items<object> | (() => Items<object> | Promise<Items<object>>)

export type Range = readonly [low: number, high: number]
