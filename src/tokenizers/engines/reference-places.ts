import type { Encoding } from 'tokenizers'
import { firstWhere } from '../../core/bisect.js'
import { tokensAt, type Offsets } from './places.js'

/** See `Located`. It searches, because handing over every token's offsets takes longer than encoding does. */
export function placesIn(encoding: Encoding, text: string, positions: readonly number[], added: boolean): number[] {
  // Tokens that the post-processor added have no place in the text.
  const mask = added ? encoding.getSpecialTokensMask() : undefined
  const first = mask ? Math.max(0, mask.indexOf(0)) : 0
  const last = mask ? mask.lastIndexOf(0) + 1 : encoding.getLength()
  const pairs = Array.from(text.matchAll(/[\u{10000}-\u{10FFFF}]/gu), ({ index }) => index)
  const known = new Map<number, [number, number]>()
  function offsets(token: number): [number, number] {
    if (!known.has(token)) known.set(token, encoding.tokenToChars(token) ?? [0, 0])
    return known.get(token)!
  }

  const all: Offsets = { first, last, startOf: (token) => offsets(token)[0], endOf: (token) => offsets(token)[1] }
  return positions.flatMap((position) => {
    // The engine counts code points.
    const point = position - firstWhere(0, pairs.length, (i) => pairs[i]! >= position)
    const [ended, started] = tokensAt(all, point)
    return [ended, started, started > ended ? point - all.startOf(ended) : 0]
  })
}
