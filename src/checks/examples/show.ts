import { quote } from '../../core/quote.js'
import type { Case } from '../../core/report.js'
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
  const shown = ids.slice(from, to).map((id, offset) => {
    const i = from + offset
    const [opens, closes] = [
      trained?.[i] && (i === from || !trained[i - 1]),
      trained?.[i] && (i === to - 1 || !trained[i + 1]),
    ]
    return `${opens ? '⟦' : ''}${i === position ? '→' : ''}${pieces ? quote(pieces.text([id])) : id}${closes ? '⟧' : ''}`
  })
  return [...(from > 0 ? ['…'] : []), ...shown, ...(to < ids.length ? ['…'] : [])].join(' ')
}

export function maskCase(sequence: Sequence, position: number, pieces: Pieces | undefined, note?: string): Case {
  const notes = [sequence.side && `the ${sequence.side} side`, note].filter(Boolean).join(', ')
  return {
    location: { ...sequence.location, position },
    ...(notes && { note: notes }),
    evidence: { '⟦trained⟧': showMask(sequence, position, pieces) },
  }
}
