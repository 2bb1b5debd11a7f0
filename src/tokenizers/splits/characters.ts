// One minus TokEval's "token UTF-8 completeness rate".
import { isBlank } from '../../core/text.js'
import type { Spans } from './spans.js'
import { addFraction, count, type SplitTally } from './tally.js'

/** A lost character counts as a token for each of its bytes. No token that only stands for it, or before it, counts as whole. */
export function countSplitCharacters({ text, starts, ends, partial, lost }: Spans, tally: SplitTally): void {
  if (Buffer.byteLength(text) > text.length) count(tally, 'wide')
  let [split, tokens] = [partial, starts.length]
  if (lost) {
    const isLostAt = (at: number): boolean => lost[at] === 1 && text.charCodeAt(at) >= 0x80
    for (let i = 0; i < starts.length; i++)
      if (starts[i] === ends[i] || (isLostAt(ends[i]!) && isBlank(text.slice(starts[i], ends[i])))) tokens--
    for (const { 0: character, index } of text.matchAll(/\P{ASCII}/gu)) {
      const bytes = isLostAt(index) ? Buffer.byteLength(character) : 0
      split += bytes
      tokens += bytes
    }
  }
  addFraction(tally, 'splitCharacterRatio', split, Math.max(split, tokens))
}

export function hasWideCharacters({ counts }: SplitTally): boolean {
  return counts.has('wide')
}
