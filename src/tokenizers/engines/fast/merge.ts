import { hashBytes, hashPair, type Tables } from './tables.js'
import { codePointAt, widthOf } from './utf8.js'

/** Writes the ids of the piece `[from, to)` into `out` at `at`. Returns their end, or -1 if a byte has no token. */
export type EncodePiece = (bytes: Uint8Array, from: number, to: number, out: Int32Array, at: number) => number

const NONE = 0x7fffffff
/** Up to this many symbols, looking through all pairs is quicker than a heap. */
const SHORT = 48
const POSITIONS = 2 ** 32

/** Byte-pair encoding: the pair of the lowest rank is merged, the leftmost first, until none is left. */
export function createMerger({ merges, mayMerge, byteIds, characterIds, whole }: Tables): EncodePiece {
  const mask = merges.length / 4 - 1
  const [ranks, made] = [new Int32Array(SHORT), new Int32Array(SHORT)]
  /** The id that the pair last given to `rankOf` makes. */
  let found = 0

  function rankOf(left: number, right: number): number {
    const hash = hashPair(left, right)
    if ((mayMerge[hash >>> 6]! & (1 << ((hash >>> 3) & 7))) === 0) return NONE
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const first = merges[slot << 2]!
      if (first === 0) return NONE
      if (first !== left + 1 || merges[(slot << 2) + 1] !== right) continue
      found = merges[(slot << 2) + 3]!
      return merges[(slot << 2) + 2]!
    }
  }

  function mergeShort(ids: Int32Array, at: number, count: number): number {
    for (let i = 0; i < count - 1; i++) {
      ranks[i] = rankOf(ids[at + i]!, ids[at + i + 1]!)
      made[i] = found
    }
    while (count > 1) {
      let best = 0
      for (let i = 1; i < count - 1; i++) if (ranks[i]! < ranks[best]!) best = i
      if (ranks[best] === NONE) break
      const id = (ids[at + best] = made[best]!)
      count--
      for (let i = best + 1; i < count; i++) {
        ids[at + i] = ids[at + i + 1]!
        ranks[i] = ranks[i + 1]!
        made[i] = made[i + 1]!
      }
      if (best > 0) {
        ranks[best - 1] = rankOf(ids[at + best - 1]!, id)
        made[best - 1] = found
      }
      if (best < count - 1) {
        ranks[best] = rankOf(id, ids[at + best + 1]!)
        made[best] = found
      }
    }
    return at + count
  }

  /** A linked list, and a heap of rank and position in which stale entries stay until they come up. */
  function mergeLong(out: Int32Array, at: number, count: number): number {
    const ids = out.subarray(at, at + count)
    const [next, previous, rankAt] = [new Int32Array(count), new Int32Array(count), new Int32Array(count)]
    const heap = new Heap(count * 2)
    const offer = (i: number): void => {
      rankAt[i] = next[i]! < count ? rankOf(ids[i]!, ids[next[i]!]!) : NONE
      if (rankAt[i] !== NONE) heap.push(rankAt[i]! * POSITIONS + i)
    }
    for (let i = 0; i < count; i++) {
      next[i] = i + 1
      previous[i] = i - 1
      offer(i)
    }
    while (heap.size > 0) {
      const key = heap.pop()
      const i = key >>> 0
      if (rankAt[i] !== (key - i) / POSITIONS) continue
      const gone = next[i]!
      rankOf(ids[i]!, ids[gone]!)
      ids[i] = found
      rankAt[gone] = NONE
      next[i] = next[gone]!
      if (next[i] < count) previous[next[i]] = i
      offer(i)
      if (i > 0) offer(previous[i]!)
    }
    for (let i = 0; i < count; i = next[i]!) out[at++] = ids[i]!
    return at
  }

  function wholeId(
    { bytes: all, starts, slots }: NonNullable<Tables['whole']>,
    bytes: Uint8Array,
    from: number,
    to: number,
  ): number {
    for (let slot = hashBytes(bytes, from, to); ; slot++) {
      const id = slots[slot & (slots.length - 1)]! - 1
      if (id === -1) return -1
      if (starts[id + 1]! - starts[id]! !== to - from) continue
      let same = 0
      while (from + same < to && all[starts[id]! + same] === bytes[from + same]) same++
      if (from + same === to) return id
    }
  }

  const byCharacter = characterIds.length > 0
  return (bytes, from, to, out, at) => {
    if (whole && (out[at] = wholeId(whole, bytes, from, to)) !== -1) return at + 1
    let end = at
    for (let i = from; i < to;) {
      const after = byCharacter ? i + widthOf(bytes[i]!) : to
      const character = byCharacter ? characterIds[codePointAt(bytes, i)]! : 0
      if (character !== 0) out[end++] = character - 1
      else for (; i < after; i++) if ((out[end++] = byteIds[bytes[i]!]!) === -1) return -1
      i = after
    }
    return end - at < SHORT ? mergeShort(out, at, end - at) : mergeLong(out, at, end - at)
  }
}

/** The smallest number first. */
class Heap {
  size = 0
  private readonly keys: Float64Array

  constructor(capacity: number) {
    this.keys = new Float64Array(capacity)
  }

  push(key: number): void {
    const { keys } = this
    let i = this.size++
    for (; i > 0 && keys[(i - 1) >> 1]! > key; i = (i - 1) >> 1) keys[i] = keys[(i - 1) >> 1]!
    keys[i] = key
  }

  pop(): number {
    const { keys } = this
    const top = keys[0]!
    const last = keys[--this.size]!
    let i = 0
    for (let child = 1; child < this.size; child = 2 * i + 1) {
      if (child + 1 < this.size && keys[child + 1]! < keys[child]!) child++
      if (keys[child]! >= last) break
      keys[i] = keys[child]!
      i = child
    }
    keys[i] = last
    return top
  }
}
