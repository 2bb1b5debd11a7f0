import type { Encoding } from 'tokenizers'
import { firstWhere } from '../../core/bisect.js'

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

  const places: number[] = []
  for (const position of positions) {
    // The engine counts code points.
    const point = position - firstWhere(0, pairs.length, (i) => pairs[i]! >= position)
    const ended = firstWhere(first, last, (token) => offsets(token)[1] > point)
    let started = ended
    while (started < last && offsets(started)[0] < point) started++
    // A token of trimmed spaces has no width. One that lies at the position has not started before it.
    if (started === ended) while (started > first && offsets(started - 1)[0] >= point) started--
    places.push(ended, started, started > ended ? point - offsets(ended)[0] : 0)
  }
  return places
}
