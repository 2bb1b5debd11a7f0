import { quote } from '../../core/quote.js'
import type { Describe } from '../../core/tally.js'
import type { Pieces } from '../../tokenizers/pieces.js'
import type { Sequence } from './sequences.js'

const AROUND = 4

/** The tokens around a position, which `→` points at, with the trained ones in `⟦ ⟧`. Without a tokenizer, their ids. */
export function showMask(
  { ids, trained }: Pick<Sequence, 'ids' | 'trained'>,
  position: number,
  pieces: Pieces | undefined,
): string {
  const [from, to] = [Math.max(0, position - AROUND), Math.min(ids.length, position + AROUND + 1)]
  const shown: string[] = []
  for (let i = from, end = i + 1; i < to; i = end++) {
    // Tokens that share a character are quoted together, unless a mark has to stand between them.
    const isBroken = (): boolean => pieces?.text(ids.slice(i, end)).endsWith('\uFFFD') === true
    while (end < to && end !== position && trained?.[end] === trained?.[i] && isBroken()) end++
    const opens = trained?.[i] && (i === from || !trained[i - 1])
    const closes = trained?.[i] && (end === to || !trained[end])
    const text = pieces ? quote(pieces.text(ids.slice(i, end))) : ids[i]
    shown.push(`${opens ? '⟦' : ''}${i === position ? '→' : ''}${text}${closes ? '⟧' : ''}`)
  }
  return [...(from > 0 ? ['…'] : []), ...shown, ...(to < ids.length ? ['…'] : [])].join(' ')
}

export function maskCase(
  sequence: Pick<Sequence, 'ids' | 'trained' | 'side'>,
  position: number,
  pieces: Pieces | undefined,
  note?: string,
): Describe {
  const { side } = sequence
  return () => ({
    position,
    note: [side && `the ${side} side`, note].filter(Boolean).join(', ') || undefined,
    side,
    evidence: { '⟦trained⟧': showMask(sequence, position, pieces) },
  })
}
