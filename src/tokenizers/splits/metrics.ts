import { hasWideCharacters } from './characters.js'
import { depthCorrelation } from './code.js'
import { hasLongNumbers, hasVariedNumbers, splitEntropy } from './digits.js'
import type { Measure, Splits } from './measures.js'
import { ratioOf, type Fractions, type SplitTally } from './tally.js'

/** Where a tokenizer splits. Each is there only if it was asked for, and the text has what it is about. */
export interface SplitMetrics {
  /** In bits: how much the splitting varies among numbers of one length. */
  digitSplitEntropy?: number
  /** How well the cuts in numbers agree with groups of three digits from the right. */
  digitBoundaryF1?: number
  /** Tokens of whitespace alone, for each indented line of code. */
  tokensPerIndent?: number
  /** Spearman's correlation of those tokens with the depth of the line. */
  indentDepthCorrelation?: number
  tokensPerIdentifier?: number
  /** The share of identifiers that take several tokens. */
  identifierFragmentation?: number
  /** The share of tokens that are not whole characters. */
  splitCharacterRatio?: number
  /** The share of a word's morpheme boundaries at which a token ends, averaged over the words that are split. */
  morphScore?: number
  /** The share of a word's token boundaries that are those of morphemes, averaged likewise. */
  morphPrecision?: number
}

export type SplitMetric = keyof SplitMetrics

interface Definition {
  measure: keyof Splits
  /** What a corpus must have for the metric to mean anything. That depends on no tokenizer. */
  needs: string
  isMet?: (tally: SplitTally) => boolean
  /** Of a metric that is no sum over documents. */
  computed?: (tally: SplitTally) => number | undefined
}

const DEFINITIONS: Record<SplitMetric, Definition> = {
  digitSplitEntropy: {
    measure: 'digits',
    needs: 'two different numbers with the same count of digits, from 2 to 16',
    isMet: hasVariedNumbers,
    computed: splitEntropy,
  },
  digitBoundaryF1: { measure: 'digits', needs: 'a number of several digits', isMet: hasLongNumbers },
  tokensPerIndent: { measure: 'indents', needs: 'indented code' },
  indentDepthCorrelation: { measure: 'indents', needs: 'code at three depths', computed: depthCorrelation },
  tokensPerIdentifier: { measure: 'identifiers', needs: 'indented code' },
  identifierFragmentation: { measure: 'identifiers', needs: 'indented code' },
  splitCharacterRatio: { measure: 'characters', needs: 'a character outside ASCII', isMet: hasWideCharacters },
  morphScore: { measure: 'morphemes', needs: 'morphemes' },
  morphPrecision: { measure: 'morphemes', needs: 'morphemes' },
}

export const SPLIT_METRICS = Object.keys(DEFINITIONS) as SplitMetric[]

export function isSplitMetric(metric: string): metric is SplitMetric {
  return Object.hasOwn(DEFINITIONS, metric)
}

export function isSumOfSplits(metric: string): boolean {
  return isSplitMetric(metric) && !DEFINITIONS[metric].computed
}

export function needsOf(metric: SplitMetric): string {
  return DEFINITIONS[metric].needs
}

export function isOfMorphemes(metric: string): boolean {
  return isSplitMetric(metric) && DEFINITIONS[metric].measure === 'morphemes'
}

/** What a pass over a corpus has to count for these metrics, and perhaps for the cost of scripts. */
export function measuresFor(metrics: readonly string[], scripts: boolean | undefined): Measure[] {
  const wanted = metrics.filter(isSplitMetric).map((metric) => DEFINITIONS[metric].measure)
  return [
    ...new Set([...wanted.filter((measure) => measure !== 'morphemes'), ...(scripts ? ['scripts' as const] : [])]),
  ]
}

export function fractionsOf(splits: Splits, metric: SplitMetric): Fractions | undefined {
  return splits[DEFINITIONS[metric].measure]?.fractions[metric]
}

/** Those of `metrics` that have a meaning on this corpus. */
export function splitMetrics(splits: Splits, metrics: readonly string[]): SplitMetrics {
  const entries = metrics.filter(isSplitMetric).flatMap((metric) => {
    const { measure, isMet, computed } = DEFINITIONS[metric]
    const [tally, fractions] = [splits[measure], fractionsOf(splits, metric)]
    if (!tally || isMet?.(tally) === false) return []
    const value = computed ? computed(tally) : fractions && ratioOf(fractions)
    return value === undefined ? [] : [[metric, value]]
  })
  return Object.fromEntries(entries) as SplitMetrics
}
