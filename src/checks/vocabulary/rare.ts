import type { Vocabulary } from '../../tokenizers/engines/engine.js'
import { partsOfTokens, type Merges } from './parts.js'
import { LOOKS_SPECIAL, type SpelledToken } from './reachability.js'

export interface SpelledVocabulary {
  vocabulary: Vocabulary
  tokens: readonly SpelledToken[]
  /** Empty where there are none, or none are known. */
  merges: Merges
  /** Tokens that were put in by hand, besides the special and the added ones. */
  reservedIds?: readonly number[]
}

/** With these, fairseq fills a vocabulary up to a multiple of 8. */
const FILLER = /^madeupword\d+$/

const WORDS = /^ ?\p{L}[\p{L}\p{M}\d '-]*$/u

/** The tokens that are seen too seldom, by whether there is a reason for it. */
export function sortRare(
  { vocabulary: { specialIds, addedIds }, tokens, merges, reservedIds = [] }: SpelledVocabulary,
  counts: ReadonlyMap<number, number>,
  minCount: number,
): Record<'reserved' | 'base' | 'parts' | 'underTrained', SpelledToken[]> {
  const parts = partsOfTokens(tokens, merges)
  const byHand = new Set([...specialIds, ...reservedIds])
  const withInner = new Map(counts)
  for (const token of tokens) {
    const count = counts.get(token.id)
    if (count) for (const id of parts.of(token)) withInner.set(id, (withInner.get(id) ?? 0) + count)
  }
  const sorted: ReturnType<typeof sortRare> = { reserved: [], base: [], parts: [], underTrained: [] }
  for (const token of tokens) {
    const { id, text = '' } = token
    if ((counts.get(id) ?? 0) >= minCount) continue
    // An added word is meant to be learnt, unlike an added marker or a run of spaces.
    const isAdded = addedIds.has(id)
    if (isAdded && !byHand.has(id) && WORDS.test(text)) sorted.underTrained.push(token)
    else if (isAdded || byHand.has(id) || LOOKS_SPECIAL.test(text.trim()) || FILLER.test(text))
      sorted.reserved.push(token)
    else if (parts.isBase(token)) sorted.base.push(token)
    else sorted[(withInner.get(id) ?? 0) >= minCount ? 'parts' : 'underTrained'].push(token)
  }
  return sorted
}
