import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { is, listOf, oneOf, required, rule, wholeFrom, type Rules } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { namedEntries, otherTokenizer, type OtherTokenizer, type TokenizerRequest } from '../../tokenizers/arguments.js'
import { isOfMorphemes, isSumOfSplits } from '../../tokenizers/splits/metrics.js'
import { RATIOS } from '../../tokenizers/statistics/metrics.js'
import { gateCorpora, type GateCorpora, type GateCorpus } from './corpora.js'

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
  digitSplitEntropy: 'lower',
  digitBoundaryF1: 'higher',
  tokensPerIndent: 'lower',
  indentDepthCorrelation: 'higher',
  tokensPerIdentifier: 'lower',
  identifierFragmentation: 'lower',
  splitCharacterRatio: 'lower',
  morphScore: 'higher',
  morphPrecision: 'higher',
} as const

export type RankMetric = keyof typeof BETTER

/** 1 where higher is better, and -1 where lower is. */
export function directionOf(metric: RankMetric): 1 | -1 {
  return BETTER[metric] === 'higher' ? 1 : -1
}

export interface GateOptions extends ExecutorOptions {
  /** The baselines, by name: a tokenizer, a source, or a source with the options of `loadTokenizer`. */
  against: Record<string, OtherTokenizer>
  /** The corpora, by name. A role, such as `development` or `audit`, is shown beside the name. */
  on: GateCorpora
  /** The metrics to rank first by. Default: `fertility` and `ebpb`. */
  by?: readonly RankMetric[]
  /** How far behind the best the candidate may be, as a share of the best's value: 0.05. Default: 0. */
  margin?: number
  /** Also show what each Unicode script costs each tokenizer. */
  scripts?: boolean
  /** The baselines that must be measured. Default: all. Any other may fail to load or run. */
  required?: readonly string[]
  /** Whether the candidate must decode every document to itself. Default: true. */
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
  margin: rule('a share from 0 to below 1, such as 0.05', (value) => is.share.accepts(value) && value !== 1),
  scripts: is.boolean,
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
    Required<Pick<GateOptions, 'margin' | 'lossless' | 'repeats' | 'seed' | 'limitations'>>,
    Pick<GateOptions, 'confidence' | 'report' | 'scripts'> {
  baselines: Baseline[]
  corpora: GateCorpus[]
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
  const unresampled =
    options.confidence !== undefined && by.find((metric) => !Object.hasOwn(RATIOS, metric) && !isSumOfSplits(metric))
  if (unresampled)
    throw new UsageError(
      `${caller}: ${unresampled} is no sum over documents, so confidence cannot test it. Rank by it in a gate of its own.`,
    )
  const corpora = gateCorpora(caller, options.on)
  if (by.some(isOfMorphemes) && !corpora.some(({ morphemes }) => morphemes))
    throw new UsageError(
      `${caller}: ${by.find(isOfMorphemes)} needs a corpus with morphemes, as in on: { en: { text, morphemes: 'english.csv' } }.`,
    )
  const margin = options.margin ?? 0
  return { ...options, baselines, corpora, by: [...new Set(by)], margin, lossless, repeats, seed, limitations }
}
