import { createContext, finishWithoutVerdict } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { checkOptions, wholeFrom } from '../../core/options.js'
import { documentsOf, type Text } from '../../data/text.js'
import type { EncoderDecoder } from '../engines/foreign.js'
import { asTokenizer } from '../tokenizer.js'
import type { Statistics } from './pass.js'
import { encodeRepeatedly, refuseUnstable } from './repeats.js'
import { statisticsOf } from './shared.js'
import type { Sums } from './units.js'

/** Every ratio is a total over a total, never a mean of documents' ratios. */
export interface TokenizerMetrics {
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

export interface MeasureOptions extends ExecutorOptions {
  /** Also encode the text this many times, for `throughputMibS`. Ids that differ between repeats throw. */
  repeats?: number
}

/** Encodes without special tokens, padding or truncation, decodes again, and measures both. */
export async function measureTokenizer(
  tokenizer: EncoderDecoder,
  text: Text,
  options: MeasureOptions = {},
): Promise<TokenizerMetrics> {
  const loaded = asTokenizer('measureTokenizer', tokenizer)
  const feed = documentsOf('measureTokenizer', text)
  checkOptions('measureTokenizer', options, { repeats: wholeFrom(1), ...EXECUTOR_RULES })
  if (options.executor && options.repeats !== undefined)
    throw new UsageError('measureTokenizer: repeats times this machine, so it cannot be given with executor.')
  const context = createContext()
  const metrics = allMetrics(await statisticsOf(loaded, feed, true, context, options.executor))
  await finishWithoutVerdict(context)
  if (options.repeats === undefined) return metrics
  const repeats = await encodeRepeatedly(loaded, feed, { repeats: options.repeats }, context)
  refuseUnstable(loaded.name, repeats)
  return { ...metrics, throughputMibS: repeats.throughputMibS }
}
