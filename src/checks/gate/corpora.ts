import type { Feed } from '../../core/feed.js'
import { quote } from '../../core/quote.js'
import type { Text } from '../../data/text.js'
import { namedCorpora, type NamedCorpus } from '../../tokenizers/arguments.js'
import { MORPHEMES_RULE, morphemesOf, type Morphemes } from '../../tokenizers/splits/morphemes.js'

/** Corpora by name. `morphemes` are words of a corpus's language in segments, for `morphScore` and `morphPrecision`. */
export type GateCorpora = Record<string, Text | { text: Text; role?: string; morphemes?: Morphemes }>

export interface GateCorpus extends NamedCorpus {
  morphemes: Feed<unknown> | undefined
}

export function gateCorpora(caller: string, on: unknown): GateCorpus[] {
  return namedCorpora(caller, on, 'on', { morphemes: MORPHEMES_RULE }).map((corpus) => {
    const { morphemes } = (on as Record<string, { morphemes?: Morphemes }>)[corpus.name]!
    return {
      ...corpus,
      morphemes: morphemes ? morphemesOf(`${caller}, in the corpus ${quote(corpus.name)}`, morphemes) : undefined,
    }
  })
}
