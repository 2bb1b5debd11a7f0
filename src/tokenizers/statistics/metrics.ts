import { createContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { plural } from '../../core/numbers.js'
import { checkOptions, wholeFrom } from '../../core/options.js'
import { documentsOf, type Text } from '../../sources/text.js'
import type { EncoderDecoder } from '../engines/foreign.js'
import { asTokenizer } from '../tokenizer.js'
import type { Statistics } from './pass.js'
import { encodeRepeatedly, type Repeats } from './repeats.js'
import { statisticsOf } from './shared.js'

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

type NeedsEdits = 'byteFidelity' | 'characterFidelity' | 'ebpb'

export function basicMetrics(statistics: Statistics): Omit<TokenizerMetrics, NeedsEdits> {
  const { documents, tokens, words, characters, bytes } = statistics
  return {
    documents,
    tokens,
    words,
    characters,
    utf8Bytes: bytes,
    fertility: tokens / words,
    charactersPerToken: characters / tokens,
    bytesPerToken: bytes / tokens,
    tokensPerDocument: { mean: tokens / documents, min: statistics.fewestTokens, max: statistics.mostTokens },
    exactDocumentRatio: (documents - statistics.changes.count) / documents,
    unknownTokenRatio: tokens === 0 ? 0 : statistics.unknownTokens / tokens,
    observedVocabulary: statistics.observedVocabulary,
    renyiEfficiency: statistics.renyiEfficiency,
  }
}

/** For statistics that were gathered with edit distances. */
export function allMetrics(statistics: Statistics): TokenizerMetrics {
  const { tokens, characters, bytes, observedVocabulary } = statistics
  const edits = statistics.edits!
  return {
    ...basicMetrics(statistics),
    byteFidelity: 1 - edits.bytes / bytes,
    characterFidelity: 1 - edits.characters / characters,
    ebpb: (tokens * Math.log2(Math.max(observedVocabulary, 2)) + 8 * edits.bytes) / bytes,
  }
}

export interface MeasureOptions {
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
  checkOptions('measureTokenizer', options, { repeats: wholeFrom(1) })
  const context = createContext()
  const metrics = allMetrics(await statisticsOf(loaded, feed, true, context))
  if (options.repeats === undefined) return metrics
  const repeats = await encodeRepeatedly(loaded, feed, { repeats: options.repeats }, context)
  refuseUnstable(loaded.name, repeats)
  return { ...metrics, throughputMibS: repeats.throughputMibS }
}

export const DROPOUT_FIX =
  'If this is BPE dropout, set "dropout": null in tokenizer.json, and turn it on only while training.'

/** Figures that would come out differently next time are no measurement. */
export function refuseUnstable(tokenizer: string, { unstable }: Repeats): void {
  if (unstable.count === 0) return
  throw new InputError(
    `The tokenizer ${tokenizer} is non-deterministic: ${plural(unstable.count, 'document')} got other ids on a repeat, first this one.`,
    {
      location: unstable.cases[0]!.location,
      fix: DROPOUT_FIX,
    },
  )
}
