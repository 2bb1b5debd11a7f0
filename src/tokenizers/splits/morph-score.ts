// MorphScore (Arnett and Bergen, 2025), and the precision that TokEval reports beside it.
import type { RunContext } from '../../core/context.js'
import type { Chunks } from '../../core/entry.js'
import { encodeAll } from '../encode.js'
import type { LoadedTokenizer } from '../tokenizer.js'
import type { SegmentedWord } from './morphemes.js'
import { spanFinderOf } from './spans.js'
import { cutsIn, isLost, tokensIn } from './stretch.js'
import { addFraction, emptyTally, score, WHOLE_SCORE, type SplitTally } from './tally.js'

/** Each word is encoded alone. One that stays a single token is left out, and one that is lost in part scores 0. */
export async function countMorphemes(
  tokenizer: LoadedTokenizer,
  words: SegmentedWord[],
  { signal }: RunContext,
): Promise<SplitTally> {
  async function* all(): Chunks<string> {
    yield words
  }
  const tally = emptyTally()
  for await (const { documents, ids } of encodeAll(tokenizer, all(), { signal })) {
    signal?.throwIfAborted()
    for (const [i, { value: word, boundaries }] of (documents as SegmentedWord[]).entries()) {
      const spans = await spanFinderOf(tokenizer).spansOf(word, ids[i]!, false)
      const isGone = isLost(spans, 0, word.length)
      const placed = tokensIn(spans, 0, word.length).length - 1
      const right = isGone ? 0 : cutsIn(spans, 0, word.length).filter((cut) => boundaries.includes(cut)).length
      const weight = isGone || placed > 0 ? WHOLE_SCORE : 0
      addFraction(tally, 'morphScore', score(right / boundaries.length), weight)
      addFraction(tally, 'morphPrecision', right && score(right / placed), weight)
    }
  }
  return tally
}
