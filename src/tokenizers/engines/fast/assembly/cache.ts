// Remembers the ids of pieces in a fixed space. When that is full it starts afresh, with more slots while it can.
//
// A slot has 32 bytes. The first 16 are the key: up to 15 bytes of the piece, and its length. Then come the number of
// ids and up to three of them. More ids, or a longer piece, put there the address of an entry in the arena instead,
// which holds the ids and the whole piece.
import { CACHE_ARENA, CACHE_BITS } from '../bits'
import { mergePiece } from './merge'

const LONGEST: usize = 128
const INLINE: usize = 15

let slots: usize = 0
let arena: usize = 0
let used: usize = 0
let bits: u32 = 17
let filled: u32 = 0

/** `start` is that of zeroed memory for the slots, followed by the arena. */
export function setCache(start: usize): void {
  slots = start
  arena = used = start + (32 << CACHE_BITS)
  // A page that is read before it is written costs the system two faults.
  memory.fill(slots, 0, 32 << bits)
}

const ODD = (u64(0x2545f491) << 32) | 0x4f6cdd1d

function mix(word: u64): u64 {
  return (word ^ (word >> 29)) * ODD
}

function slotOf(key: v128, from: usize, to: usize): usize {
  let hash = mix(mix(i64x2.extract_lane(key, 0)) ^ i64x2.extract_lane(key, 1))
  // Long pieces often differ only in their ends.
  if (to - from > INLINE) for (let at = from + 8; at < to; at += 8) hash = mix(hash ^ load<u64>(min(at, to - 8)))
  return slots + (usize(hash >> (64 - bits)) << 5)
}

/** As `mergePiece`. It reads 16 bytes from `from` on, and writes 16 at `out`, however short the piece. */
export function encodePiece(from: usize, to: usize, out: usize): i32 {
  const length = to - from
  if (length > LONGEST) return mergePiece(from, to, out)
  const inside = i8x16.lt_u(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(i8(length)))
  const key = i8x16.replace_lane(v128.and(v128.load(from), inside), 15, i8(length))
  let slot = slotOf(key, from, to)
  for (; load<u8>(slot, 15) !== 0; slot = slots + ((slot + 32 - slots) & ((32 << bits) - 1))) {
    if (v128.any_true(v128.xor(v128.load(slot), key))) continue
    const count = load<i32>(slot, 28)
    if (count <= 3 && length <= INLINE) {
      v128.store(out, v128.load(slot, 16))
      return count
    }
    const entry = load<usize>(slot, 16)
    if (length > INLINE && memory.compare(entry + (count << 2), from, length) !== 0) continue
    for (let at = 0; at < count << 2; at += 16) v128.store(out + at, v128.load(entry + at))
    return count
  }
  const count = mergePiece(from, to, out)
  if (count !== -1) remember(slot, key, from, length, out, count)
  return count
}

function remember(slot: usize, key: v128, from: usize, length: usize, ids: usize, count: i32): void {
  v128.store(slot, key)
  v128.store(slot, v128.load(ids), 16)
  store<i32>(slot, count, 28)
  if (count > 3 || length > INLINE) {
    store<usize>(slot, used, 16)
    for (let at = 0; at < count << 2; at += 16) v128.store(used + at, v128.load(ids + at))
    used += count << 2
    if (length > INLINE) for (let at: usize = 0; at < length; at += 16) v128.store(used + at, v128.load(from + at))
    if (length > INLINE) used += length
  }
  if (++filled < 3 << (bits - 2) && used + 8 * LONGEST < arena + CACHE_ARENA) return
  memory.fill(slots, 0, 32 << bits)
  bits = min<u32>(bits + 1, CACHE_BITS)
  filled = 0
  used = arena
}
