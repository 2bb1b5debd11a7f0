import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { is, listOf, oneOf, required, rule, wholeFrom, type Rules } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import {
  namedCorpora,
  namedEntries,
  otherTokenizer,
  type Corpora,
  type NamedCorpus,
  type OtherTokenizer,
  type TokenizerRequest,
} from '../../tokenizers/arguments.js'
import { RATIOS } from '../../tokenizers/statistics/metrics.js'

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
  throughputMibS: 'higher',
} as const

export type RankMetric = keyof typeof BETTER

export interface GateOptions extends ExecutorOptions {
  /** The baselines, by name: a tokenizer, a source, or a source with the options of `loadTokenizer`. */
  against: Record<string, OtherTokenizer>
  /** The corpora, by name. A role, such as `development` or `audit`, is shown beside the name. */
  on: Corpora
  /** The metrics to rank first by. Default: `fertility` and `ebpb`. */
  by?: readonly RankMetric[]
  /** The baselines that must be measured. Default: all. Any other may fail to load or run. */
  required?: readonly string[]
  /** Whether the candidate must decode every document to itself, without unknown tokens. Default: true. */
  lossless?: boolean
  /** How often a first part of each corpus is encoded, for timing and to check determinism. Default: 3. */
  repeats?: number
  /** Also require each lead to hold in a paired bootstrap over documents, at this level: 0.95. */
  confidence?: number
  /** Of the bootstrap. Default: 0. */
  seed?: number
  /** A path to write the JSON report to, pass or fail. */
  report?: string | URL
  /** Your own caveats, for the report. */
  limitations?: readonly string[]
}

export const GATE_RULES: Rules<GateOptions> = {
  against: required(is.checkedLater),
  on: required(is.checkedLater),
  by: listOf(`an array of ${Object.keys(BETTER).join(', ')}`, oneOf(...Object.keys(BETTER))),
  required: is.strings,
  lossless: is.boolean,
  repeats: wholeFrom(1),
  confidence: rule(
    'a number from 0.5 to 0.999',
    (value) => typeof value === 'number' && value >= 0.5 && value <= 0.999,
  ),
  seed: is.integer,
  report: is.path,
  limitations: is.strings,
  ...EXECUTOR_RULES,
}

export interface Baseline extends TokenizerRequest {
  name: string
  required: boolean
}

/** The options of a gate, checked and with their defaults. */
export interface Gate
  extends
    Required<Pick<GateOptions, 'lossless' | 'repeats' | 'seed' | 'limitations'>>,
    Pick<GateOptions, 'confidence' | 'report'> {
  baselines: Baseline[]
  corpora: NamedCorpus[]
  by: RankMetric[]
}

export function defineGate(caller: string, options: GateOptions): Gate {
  const { against, by = ['fertility', 'ebpb'], lossless = true, repeats = 3, seed = 0, limitations = [] } = options
  const baselines = namedEntries(caller, 'against', against, "{ previous: 'releases/v1' }").map(
    ([name, value]): Baseline => ({
      name,
      ...otherTokenizer(caller, `the baseline ${quote(name)}`, value),
      required: options.required?.includes(name) ?? true,
    }),
  )
  const stranger = options.required?.find((name) => !Object.hasOwn(against, name))
  if (stranger !== undefined) {
    throw new UsageError(
      `${caller}: required names ${quote(stranger)}, but the baselines are ${Object.keys(against).join(', ')}.`,
    )
  }
  if (by.length === 0) throw new UsageError(`${caller}: by must name at least one metric.`)
  const unresampled = options.confidence !== undefined && by.find((metric) => !Object.hasOwn(RATIOS, metric))
  if (unresampled)
    throw new UsageError(
      `${caller}: ${unresampled} is no sum over documents, so confidence cannot test it. Rank by it in a gate of its own.`,
    )
  const corpora = namedCorpora(caller, options.on)
  return { ...options, baselines, corpora, by: [...new Set(by)], lossless, repeats, seed, limitations }
}
