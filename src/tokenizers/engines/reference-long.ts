// The binding takes up to 450 bytes for each character of a text, so a long one is encoded a stretch at a time.
import type { Encoding, Tokenizer } from 'tokenizers'
import { onBoundary } from '../../core/quote.js'
import { placesIn } from './reference-places.js'

/** In characters. */
export const LONGEST_WHOLE = 500_000
const STRETCH = 100_000
/** Each stretch starts so many tokens before the last one ends, and they are joined halfway through these. */
const OVERLAP = 512
/** So many tokens on each side of a seam must be the same in both stretches, at the same places. */
const AGREEING = 64

export function isLong(text: string): boolean {
  return text.length > LONGEST_WHOLE
}

/** An encoded part of the text. */
class Stretch {
  readonly ids: number[]
  /** The binding counts code points. Undefined where they are the same as UTF-16 units. */
  private readonly units: number[] | undefined

  constructor(
    readonly start: number,
    readonly text: string,
    readonly encoding: Encoding,
  ) {
    this.ids = encoding.getIds()
    let at = 0
    if (/[\ud800-\udfff]/.test(text)) this.units = Array.from(text, ({ length }) => (at += length) - length)
  }

  get end(): number {
    return this.start + this.text.length
  }

  /** Where a token starts in the whole text. */
  startOf(token: number): number {
    const [point = 0] = this.encoding.tokenToChars(token) ?? []
    return this.start + (this.units ? (this.units[point] ?? this.text.length) : point)
  }
}

/** The ids of a text, and its `places` as in `Located`. It throws where two stretches find no seam. */
export async function encodeLong(
  tokenizer: Tokenizer,
  text: string,
  positions: readonly number[],
  addSpecialTokens: boolean,
  onEncoded: (tokens: number) => void,
): Promise<{ ids: number[]; places: number[] }> {
  async function stretchFrom(start: number, length: number): Promise<Stretch> {
    const part = text.slice(start, onBoundary(text, start + length))
    const stretch = new Stretch(start, part, await tokenizer.encode(part, null, { addSpecialTokens: false }))
    onEncoded(stretch.ids.length)
    return stretch
  }
  const [ids, after] = addSpecialTokens ? await addedAround(tokenizer) : [[], []]
  const places = positions.flatMap(() => [0, 0, 0])

  let [current, first] = [await stretchFrom(0, STRETCH), 0]
  for (let from = 0; ;) {
    const isLast = current.end === text.length
    const restart = current.ids.length - OVERLAP
    const next = isLast || restart <= first ? undefined : await stretchFrom(current.startOf(restart), STRETCH)
    const seam = next && findSeam(current, restart + OVERLAP / 2, next)
    if (!isLast && !seam) {
      // One word may fill the stretch, or its end. A longer one may get past it.
      if (current.text.length >= 2 * LONGEST_WHOLE) throw new Error(NO_SEAM)
      current = await stretchFrom(current.start, current.text.length + LONGEST_WHOLE / 2)
      continue
    }
    const to = seam ? current.startOf(seam.last) : Infinity
    for (const [i, position] of positions.entries()) {
      if (position < from || position >= to) continue
      const [ended, started, reach] = placesIn(current.encoding, current.text, [position - current.start], false)
      places.splice(3 * i, 3, ended! - first + ids.length, started! - first + ids.length, reach!)
    }
    for (let i = first; i < (seam?.last ?? current.ids.length); i++) ids.push(current.ids[i]!)
    if (!seam) return { ids: ids.concat(after), places }
    ;[current, first, from] = [next, seam.first, to]
  }
}

const NO_SEAM =
  'This text has a run of a million characters that cannot be encoded in parts, and that is the limit. Break it up.'

/** The token of `next` that is the token `last` of `current`, where the two agree all around it. */
function findSeam(current: Stretch, last: number, next: Stretch): { last: number; first: number } | undefined {
  const at = current.startOf(last)
  for (let first = AGREEING; first < Math.min(OVERLAP, next.ids.length - AGREEING); first++) {
    if (next.startOf(first) !== at) continue
    let same = -AGREEING
    while (
      same < AGREEING &&
      current.ids[last + same] === next.ids[first + same] &&
      current.startOf(last + same) === next.startOf(first + same)
    )
      same++
    if (same === AGREEING) return { last, first }
  }
  return undefined
}

/** What the post-processor puts before a text, and after it. */
async function addedAround(tokenizer: Tokenizer): Promise<[before: number[], after: number[]]> {
  const encoding = await tokenizer.encode('a', null, { addSpecialTokens: true })
  const [ids, mask] = [encoding.getIds(), encoding.getSpecialTokensMask()]
  return [ids.slice(0, mask.indexOf(0)), ids.slice(mask.lastIndexOf(0) + 1)]
}
