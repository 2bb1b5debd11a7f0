import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { feedOf } from '../../core/handle.js'
import { checkOptions, is, listOf, oneOf, required, type Rules } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { isIterable, isRecord, kindOf } from '../../core/values.js'
import { documentsOf, type Text } from '../../sources/text.js'
import {
  isTokenizerSource,
  TOKENIZER_RULES,
  type TokenizerOptions,
  type TokenizerSource,
} from '../../tokenizers/load.js'

/** The metrics that tokenizers can be ranked by, and which way is better. */
export const BETTER = {
  fertility: 'lower',
  ebpb: 'lower',
  unknownTokenRatio: 'lower',
  charactersPerToken: 'higher',
  bytesPerToken: 'higher',
  exactDocumentRatio: 'higher',
  byteFidelity: 'higher',
  characterFidelity: 'higher',
  renyiEfficiency: 'higher',
} as const

export type RankMetric = keyof typeof BETTER

export interface GateOptions {
  /** The baselines, by name: a tokenizer, a source, or a source with the options of `loadTokenizer`. */
  against: Record<string, TokenizerSource | ({ source: TokenizerSource } & TokenizerOptions)>
  /** The corpora, by name. A role, such as `development` or `audit`, is shown beside the name. */
  on: Record<string, Text | { text: Text; role?: string }>
  /** The metrics to rank first by. Default: `fertility` and `ebpb`. */
  by?: readonly RankMetric[]
  /** The baselines that must be measured. Default: all. Any other may fail to load or run. */
  required?: readonly string[]
  /** Whether the candidate must decode every document to itself, without unknown tokens. Default: true. */
  lossless?: boolean
}

export const GATE_RULES: Rules<GateOptions> = {
  against: required(is.checkedLater),
  on: required(is.checkedLater),
  by: listOf(`an array of ${Object.keys(BETTER).join(', ')}`, oneOf(...Object.keys(BETTER))),
  required: is.strings,
  lossless: is.boolean,
}

export interface Baseline {
  name: string
  source: TokenizerSource
  options: TokenizerOptions
  required: boolean
}

export interface NamedCorpus {
  name: string
  role: string | undefined
  text: Feed<string>
}

/** The options of a gate, checked and with their defaults. */
export interface Gate {
  baselines: Baseline[]
  corpora: NamedCorpus[]
  by: RankMetric[]
  lossless: boolean
}

export function defineGate(
  caller: string,
  { against, on, by = ['fertility', 'ebpb'], required: needed, lossless = true }: GateOptions,
): Gate {
  const named = (option: string, value: unknown, example: string): [string, unknown][] => {
    const isMap = is.object.accepts(value) && !isIterable(value) && !isTokenizerSource(value)
    if (isMap && Object.keys(value as object).length > 0) return Object.entries(value as object)
    throw new UsageError(`${caller}: ${option} must give at least one name, as in ${option}: ${example}.`)
  }
  const baselines = named('against', against, "{ previous: 'releases/v1' }").map(([name, value]): Baseline => {
    const { source, ...options } = isRecord(value) && !isTokenizerSource(value) ? value : { source: value }
    if (!isTokenizerSource(source)) {
      throw new UsageError(
        `${caller}: the baseline ${quote(name)} must be a tokenizer, a source or { source }, but is ${kindOf(value)}.`,
      )
    }
    checkOptions<TokenizerOptions>(`${caller}, in the baseline ${quote(name)}`, options, TOKENIZER_RULES)
    return { name, source, options, required: needed?.includes(name) ?? true }
  })
  const stranger = needed?.find((name) => !Object.hasOwn(against, name))
  if (stranger !== undefined) {
    throw new UsageError(
      `${caller}: required names ${quote(stranger)}, but the baselines are ${Object.keys(against).join(', ')}.`,
    )
  }
  if (by.length === 0) throw new UsageError(`${caller}: by must name at least one metric.`)

  const corpora = named('on', on, "{ news: corpus('news/*.jsonl') }").map(([name, value]): NamedCorpus => {
    const where = `${caller}, in the corpus ${quote(name)}`
    const given = (is.object.accepts(value) && !feedOf(value) ? value : { text: value }) as {
      text: unknown
      role?: string
    }
    checkOptions(where, given, { text: required(is.checkedLater), role: is.string })
    return { name, role: given.role, text: documentsOf(where, given.text) }
  })
  return { baselines, corpora, by: [...new Set(by)], lossless }
}
