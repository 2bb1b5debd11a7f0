import { onBoundary } from '../../../core/quote.js'
import type { Vocabulary } from '../engine.js'
import { tokensAt, type Offsets } from '../places.js'
import type { Rounds } from './added.js'
import { META_SPACE, type Plan } from './plan.js'
import { BYTE_TOKEN } from './tables.js'

const LEADING = /^[Ġ\p{White_Space}]*/u
const TRAILING = /(?<![Ġ\p{White_Space}])[Ġ\p{White_Space}]*$/u
/** An added token, which stands in the text as it is. */
const ADDED = 1
/** Any other, which starts with a space. */
const SPACED = 2

/** The kernel keeps no offsets. Its ids spell the bytes that went in, so they follow from the tokens' lengths. */
export class FastOffsets implements Offsets {
  readonly first = 0
  last = 0
  /** By id, in bytes. 0 until the id is first met. */
  private readonly lengths: Int32Array
  private readonly kinds: Uint8Array
  private readonly added: Set<number>
  /** Of the text at hand: its ids, and the byte at which each starts. */
  private ids: ArrayLike<number> = []
  private starts = new Int32Array(0)

  constructor(
    private readonly plan: Plan,
    rounds: Rounds,
    private readonly vocabulary: Vocabulary,
  ) {
    this.lengths = new Int32Array(vocabulary.size)
    this.kinds = new Uint8Array(vocabulary.size)
    this.added = new Set(rounds.flatMap((round) => [...round.values()]))
  }

  /** As in `Located`, with `lead` tokens put before the text's own. Undefined if they do not add up to its `bytes`. */
  placesIn(
    text: string,
    bytes: number,
    ids: ArrayLike<number>,
    positions: readonly number[],
    lead: number,
  ): number[] | undefined {
    if (positions.length === 0) return []
    let encoded = this.plan.prefix === 'none' ? undefined : Buffer.from(text)
    if (this.measure(ids, encoded) !== bytes) return undefined
    const points = bytes === text.length ? positions : inBytes(text, positions)
    const places: number[] = []
    for (const point of points) {
      const [ended, started] = tokensAt(this, point)
      const from = started > ended ? this.startOf(ended) : point
      places.push(
        lead + ended,
        lead + started,
        from < point ? charactersIn((encoded ??= Buffer.from(text)), from, point) : 0,
      )
    }
    return places
  }

  startOf(token: number): number {
    const start = this.starts[token]!
    const { trims } = this.plan
    if (!trims) return start
    const spaces = this.spacesOf(token, LEADING)
    const isKept = trims === 'but for a first space' && start === 0 && spaces.length === 1
    return isKept ? start : start + Buffer.byteLength(spaces)
  }

  endOf(token: number): number {
    // A space that was put in front has the place of the character after it.
    const end = Math.max(this.starts[token + 1]!, this.starts[token]! + 1)
    if (!this.plan.trims) return end
    return Math.max(end - Buffer.byteLength(this.spacesOf(token, TRAILING)), this.startOf(token))
  }

  private spacesOf(token: number, side: RegExp): string {
    return side.exec(this.vocabulary.tokens.get(this.ids[token]!)!)![0].replaceAll('Ġ', ' ')
  }

  /** Fills `starts`, and returns the end of the last token. */
  private measure(ids: ArrayLike<number>, text: Buffer | undefined): number {
    if (this.starts.length <= ids.length) this.starts = new Int32Array(2 * ids.length + 1)
    const { starts, lengths, kinds } = this
    const { prefix } = this.plan
    const addsSpaces = prefix !== 'none'
    this.ids = ids
    this.last = ids.length
    let at = 0
    for (let i = 0; i < ids.length; i++) {
      const id = ids[i]!
      const start = (starts[i] = at)
      at += lengths[id] || this.learn(id)
      if (!addsSpaces || kinds[id] !== SPACED) continue
      const opensStretch = i === 0 || (prefix !== 'first' && kinds[ids[i - 1]!] === ADDED)
      if (opensStretch && (prefix === 'every' || text![start] !== 0x20)) at--
    }
    return (starts[ids.length] = at)
  }

  private learn(id: number): number {
    const token = this.vocabulary.tokens.get(id)!
    const isAdded = this.added.has(id)
    this.kinds[id] = isAdded ? ADDED : token.startsWith(META_SPACE) ? SPACED : 0
    if (isAdded) return (this.lengths[id] = Buffer.byteLength(token))
    if (this.plan.cutting.by !== 'spaces') return (this.lengths[id] = token.length)
    return (this.lengths[id] = BYTE_TOKEN.test(token) ? 1 : Buffer.byteLength(token.replaceAll(META_SPACE, ' ')))
  }
}

function inBytes(text: string, positions: readonly number[]): number[] {
  const bytesAt = new Map<number, number>()
  let [index, bytes] = [0, 0]
  for (const position of positions.toSorted((a, b) => a - b)) {
    bytes += Buffer.byteLength(text.slice(index, (index = onBoundary(text, position))))
    bytesAt.set(position, bytes)
  }
  return positions.map((position) => bytesAt.get(position)!)
}

/** One that `from` splits counts too. */
function charactersIn(text: Buffer, from: number, to: number): number {
  let count = 0
  for (let at = from; at < to; at++) if (at === from || (text[at]! & 0xc0) !== 0x80) count++
  return count
}
