import type { SplitMetrics } from '../splits/metrics.js'
import type { ScriptCost } from '../splits/scripts.js'
import type { Statistics } from './pass.js'
import type { Sums } from './units.js'

/** Every ratio is a total over a total, never a mean of documents' ratios. */
export interface TokenizerMetrics extends SplitMetrics {
  documents: number
  tokens: number
  /** Runs of non-whitespace, or the sum of the corpus's `counts.words` column. */
  words: number
  /** Code points. */
  characters: number
  utf8Bytes: number
  /** Tokens per word. */
  fertility: number
  charactersPerToken: number
  bytesPerToken: number
  tokensPerDocument: { mean: number; min: number; max: number }
  /** The share of documents that decode to exactly themselves. */
  exactDocumentRatio: number
  /** 1 − Levenshtein edits over UTF-8 bytes / bytes. It can be negative. */
  byteFidelity: number
  /** 1 − Levenshtein edits over code points / characters. It can be negative. */
  characterFidelity: number
  unknownTokenRatio: number
  /** The number of distinct ids seen. */
  observedVocabulary: number
  /** Effective bits per byte: (tokens × log2(observedVocabulary) + 8 × byte edits) / bytes. */
  ebpb: number
  /** Rényi entropy (order 2.5) of the token counts, over the log of the observed vocabulary. */
  renyiEfficiency: number
  /** Only with `repeats`: MiB encoded per second, over the median time. */
  throughputMibS?: number
  /** Only with `scripts`: by Unicode script, the one with the most characters first. */
  scripts?: Record<string, ScriptCost>
}

/** Each ratio as a numerator and a denominator that both add up over documents. `bits` is what one token costs. */
export const RATIOS = {
  fertility: (sums) => [sums.tokens, sums.words],
  charactersPerToken: (sums) => [sums.characters, sums.tokens],
  bytesPerToken: (sums) => [sums.bytes, sums.tokens],
  exactDocumentRatio: (sums) => [sums.exact, sums.documents],
  unknownTokenRatio: (sums) => [sums.unknownTokens, sums.tokens],
  byteFidelity: (sums) => [sums.bytes - sums.byteEdits, sums.bytes],
  characterFidelity: (sums) => [sums.characters - sums.characterEdits, sums.characters],
  ebpb: (sums, bits) => [sums.tokens * bits + 8 * sums.byteEdits, sums.bytes],
} satisfies Record<string, (sums: Sums, bits: number) => [number, number]>

export type Ratio = keyof typeof RATIOS

export function bitsPerToken({ observedVocabulary }: Statistics): number {
  return Math.log2(Math.max(observedVocabulary, 2))
}

function ratios<K extends Ratio>(statistics: Statistics, names: K[]): Record<K, number> {
  const entries = names.map((name) => {
    const [over, under] = RATIOS[name](statistics, bitsPerToken(statistics))
    return [name, over === 0 ? 0 : over / under]
  })
  return Object.fromEntries(entries) as Record<K, number>
}

/** Those that need no edit distances. */
export function basicMetrics(
  statistics: Statistics,
): Omit<TokenizerMetrics, 'byteFidelity' | 'characterFidelity' | 'ebpb'> {
  const { documents, tokens, words, characters, bytes, observedVocabulary, renyiEfficiency } = statistics
  return {
    documents,
    tokens,
    words,
    characters,
    utf8Bytes: bytes,
    ...ratios(statistics, [
      'fertility',
      'charactersPerToken',
      'bytesPerToken',
      'exactDocumentRatio',
      'unknownTokenRatio',
    ]),
    tokensPerDocument: { mean: tokens / documents, min: statistics.fewestTokens, max: statistics.mostTokens },
    observedVocabulary,
    renyiEfficiency,
  }
}

/** For statistics that were gathered with edit distances. */
export function allMetrics(statistics: Statistics): TokenizerMetrics {
  return { ...basicMetrics(statistics), ...ratios(statistics, ['byteFidelity', 'characterFidelity', 'ebpb']) }
}
