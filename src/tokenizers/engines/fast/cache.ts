import type { EncodePiece } from './merge.js'

/** Like `EncodePiece`. `view` is of the same bytes, and must reach `SLACK` past the piece. */
export type EncodeCached = (
  bytes: Uint8Array,
  view: DataView,
  from: number,
  to: number,
  out: Int32Array,
  at: number,
) => number

export const SLACK = 16

const [FIRST_BITS, MOST_BITS] = [17, 19]
const ARENA = 1 << 21
const INLINE = 11
const LONGEST = 96
/** For a piece of n bytes, entries n, n + 16 and n + 32 keep its bytes in the three words at its start. */
const MASKS = Int32Array.from(
  { length: 48 },
  (_, i) => 2 ** (8 * Math.min(Math.max((i & 15) - 4 * (i >> 4), 0), 4)) - 1,
)

/**
 * Remembers the ids of pieces, in at most 16 MB. When it is full it starts afresh, with more slots while it can.
 *
 * A slot is a key of three words and a value. The key of a short piece is its bytes and its length; that of a longer one
 * ends in a hash, and its other bytes are compared in the arena. A value is one id, or `~offset` of a count and ids there.
 */
export function withCache(encode: EncodePiece): EncodeCached {
  const slots = new Int32Array(4 << MOST_BITS)
  const arena = new Int32Array(ARENA)
  let [bits, filled, used] = [FIRST_BITS, 0, 0]

  const wordAt = (view: DataView, at: number, to: number): number =>
    view.getInt32(at, true) & MASKS[Math.min(to - at, 4)]!

  function hashRest(view: DataView, from: number, to: number): number {
    let hash = 0
    for (let i = from + 8; i < to; i += 4) hash = Math.imul(hash ^ wordAt(view, i, to), 0x9e3779b1) ^ (hash >>> 15)
    return hash >>> 8
  }

  function hasRest(view: DataView, from: number, to: number, offset: number): boolean {
    offset += 1 + arena[offset]!
    for (let i = from + 8; i < to; i += 4) if (arena[offset++] !== wordAt(view, i, to)) return false
    return true
  }

  function store(view: DataView, from: number, to: number, out: Int32Array, at: number, end: number): number {
    if (end === at + 1 && to - from <= INLINE) return out[at]!
    const offset = used
    arena[used++] = end - at
    for (let i = at; i < end; i++) arena[used++] = out[i]!
    if (to - from > INLINE) for (let i = from + 8; i < to; i += 4) arena[used++] = wordAt(view, i, to)
    return ~offset
  }

  function makeRoom(): void {
    if (++filled < 3 << (bits - 2) && used < ARENA - 2 * LONGEST) return
    slots.fill(0, 0, 4 << bits)
    bits = Math.min(bits + 1, MOST_BITS)
    filled = used = 0
  }

  return (bytes, view, from, to, out, at) => {
    const length = to - from
    if (length > LONGEST) return encode(bytes, from, to, out, at)
    const kept = length > INLINE ? INLINE : length
    const first = view.getInt32(from, true) & MASKS[kept]!
    const second = view.getInt32(from + 4, true) & MASKS[kept + 16]!
    const third =
      (length << 24) | (length > INLINE ? hashRest(view, from, to) : view.getInt32(from + 8, true) & MASKS[kept + 32]!)
    const hash =
      Math.imul(first ^ (first >>> 15), 0x9e3779b1) +
      Math.imul(second ^ (second >>> 15), 0x85ebca6b) +
      Math.imul(third ^ (third >>> 15), 0xc2b2ae35)
    let slot = (hash >>> (32 - bits)) << 2
    for (; slots[slot + 2] !== 0; slot = (slot + 4) & ((4 << bits) - 1)) {
      if (slots[slot] !== first || slots[slot + 1] !== second || slots[slot + 2] !== third) continue
      const value = slots[slot + 3]!
      if (value >= 0) {
        out[at] = value
        return at + 1
      }
      if (length > INLINE && !hasRest(view, from, to, ~value)) continue
      for (let i = ~value + 1, last = ~value + arena[~value]!; i <= last; i++) out[at++] = arena[i]!
      return at
    }

    const end = encode(bytes, from, to, out, at)
    if (end === -1) return end
    slots[slot] = first
    slots[slot + 1] = second
    slots[slot + 2] = third
    slots[slot + 3] = store(view, from, to, out, at, end)
    makeRoom()
    return end
  }
}
