import { UsageError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { feedOf } from '../core/handle.js'
import { checkOptions, is, required, type Rule } from '../core/options.js'
import { quote } from '../core/quote.js'
import { isIterable, kindOf } from '../core/values.js'
import { documentsOf, type Text } from '../data/text.js'
import { isTokenizerSource, load, TOKENIZER_RULES, type TokenizerOptions, type TokenizerSource } from './load.js'
import { isLoaded, type LoadedTokenizer } from './tokenizer.js'

/** A tokenizer, a source, or a source with the options of `loadTokenizer`. */
export type OtherTokenizer = TokenizerSource | ({ source: TokenizerSource } & TokenizerOptions)

export interface TokenizerRequest {
  source: TokenizerSource
  options: TokenizerOptions
}

/** Checks the argument at once, so that misuse is not mistaken for a source that fails to load. */
export function otherTokenizer(caller: string, what: string, value: unknown): TokenizerRequest {
  const { source, ...options } = (
    is.object.accepts(value) && !isTokenizerSource(value) ? value : { source: value }
  ) as { source: unknown }
  if (!isTokenizerSource(source))
    throw new UsageError(`${caller}: ${what} must be a tokenizer, a source or { source }, but is ${kindOf(value)}.`)
  checkOptions<TokenizerOptions>(`${caller}, in ${what}`, options, TOKENIZER_RULES)
  return { source, options }
}

/** A tokenizer that is loaded already stays itself, and so keeps its shared passes. */
export function loadRequested({ source, options }: TokenizerRequest, name?: string): Promise<LoadedTokenizer> {
  return isLoaded(source) && Object.keys(options).length === 0
    ? Promise.resolve(source)
    : load(source, { name, ...options })
}

/** Corpora by name. A role, such as `development` or `audit`, is shown beside the name. */
export type Corpora = Record<string, Text | { text: Text; role?: string }>

export interface NamedCorpus {
  name: string
  role: string | undefined
  text: Feed<string>
}

function isNamed(value: unknown): value is object {
  return is.object.accepts(value) && !isIterable(value) && !isTokenizerSource(value)
}

export function namedEntries(caller: string, option: string, value: unknown, example: string): [string, unknown][] {
  if (isNamed(value) && Object.keys(value).length > 0) return Object.entries(value)
  throw new UsageError(`${caller}: ${option} must give at least one name, as in ${example}.`)
}

/** `more` has the rules of what else a corpus may state. */
export function namedCorpora(
  caller: string,
  on: unknown,
  option = 'on',
  more: Record<string, Rule> = {},
): NamedCorpus[] {
  return namedEntries(caller, option, on, "{ en: corpus('en/*.jsonl') }").map(([name, value]) => {
    const where = `${caller}, in the corpus ${quote(name)}`
    const given = (is.object.accepts(value) && !feedOf(value) ? value : { text: value }) as {
      text: unknown
      role?: string
    }
    checkOptions(where, given, { text: required(is.checkedLater), role: is.string, ...more })
    return { name, role: given.role, text: documentsOf(where, given.text) }
  })
}

/** For an option that takes one text as well as several by name. */
export function asCorpora(on: Text | Corpora): Corpora {
  return (isNamed(on) ? on : { text: on }) as Corpora
}
