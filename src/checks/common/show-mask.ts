import { quote } from '../../core/quote.js'
import type { Describe } from '../../core/tally.js'
import type { Pieces, TokenGroup } from '../../tokenizers/pieces.js'
import type { Sequence } from './sequences.js'

const AROUND = 4
/** How much further a character may reach that one of those tokens is part of. */
const BEYOND = 7

/**
 * The tokens around a position, which `→` points at, with the trained ones in `⟦ ⟧`. Tokens that share a character are
 * quoted together. Without a tokenizer, their ids.
 */
export async function showMask(
  { ids, trained }: Pick<Sequence, 'ids' | 'trained'>,
  position: number,
  pieces: Pieces | undefined,
): Promise<() => string> {
  const start = Math.max(0, position - AROUND - BEYOND)
  const near = ids.slice(start, position + AROUND + BEYOND + 1)
  const inCharacters = await pieces?.characterGroups(near)
  return () => {
    const groups = (inCharacters?.() ?? near.map((_, i): TokenGroup => ({ from: i, to: i + 1 })))
      .map(({ from, to, text }) => ({ from: start + from, to: start + to, text }))
      .filter(({ from, to }) => to > position - AROUND && from <= position + AROUND)
      .flatMap((group) => splitByMask(group, trained))
    const [first, last] = [groups[0]?.from ?? ids.length, groups.at(-1)?.to ?? ids.length]
    const shown = groups.map(({ from, to, text }) => {
      const opens = trained?.[from] && (from === first || !trained[from - 1])
      const closes = trained?.[from] && (to === last || !trained[to])
      const token = pieces ? quote(text ?? pieces.spelled(ids.slice(from, to))) : ids[from]
      return `${opens ? '⟦' : ''}${from <= position && position < to ? '→' : ''}${token}${closes ? '⟧' : ''}`
    })
    return [...(first > 0 ? ['…'] : []), ...shown, ...(last < ids.length ? ['…'] : [])].join(' ')
  }
}

/** A character of which only a part is trained is shown as its parts. */
function splitByMask(group: TokenGroup, trained: boolean[] | undefined): TokenGroup[] {
  const { from, to } = group
  let end = from + 1
  while (end < to && trained?.[end] === trained?.[from]) end++
  return end === to ? [group] : [{ from, to: end }, ...splitByMask({ from: end, to }, trained)]
}

export async function maskCase(
  sequence: Pick<Sequence, 'ids' | 'trained' | 'side'>,
  position: number,
  pieces: Pieces | undefined,
  note?: string,
): Promise<Describe> {
  const { side } = sequence
  const shown = await showMask(sequence, position, pieces)
  return () => ({
    position,
    note: [side && `the ${side} side`, note].filter(Boolean).join(', ') || undefined,
    side,
    evidence: { '⟦trained⟧': shown() },
  })
}
