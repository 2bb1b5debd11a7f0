// Byte-pair encoding: the pair of the lowest rank is merged, the leftmost first, until none is left.
import { HASH_FACTOR, PAIR_FACTOR } from '../bits'
import {
  byteAt,
  byteIds,
  characterCount,
  characterIds,
  mayMerge,
  mergeMask,
  merges,
  wholeBytes,
  wholeMask,
  wholeSlots,
  wholeStarts,
} from './setup'
import { codePointAt, widthOf } from './utf8'

const NONE = i32.MAX_VALUE
/** Below this many symbols, looking through all pairs is quicker than a heap. */
const SHORT = 48
const LONGEST = 1 << 24

const ranks = memory.data(SHORT * 4, 4)
const made = memory.data(SHORT * 4, 4)
/** The id that the pair last given to `rankOf` makes. */
let found = 0
/** Memory from here on is free, and is grown as needed. */
let free: usize = 0

export function setFree(start: usize): void {
  free = start
}

function get(list: usize, i: i32): i32 {
  return load<i32>(list + (usize(i) << 2))
}

function set(list: usize, i: i32, value: i32): void {
  store<i32>(list + (usize(i) << 2), value)
}

function rankOf(left: i32, right: i32): i32 {
  const hash = (((left * PAIR_FACTOR) ^ right) * HASH_FACTOR) >>> 9
  if ((byteAt(mayMerge + (hash >>> 6)) & (1 << ((hash >>> 3) & 7))) === 0) return NONE
  let slot = merges + ((hash & mergeMask) << 4)
  for (let next = hash + 1; get(slot, 0) !== left + 1 || get(slot, 1) !== right; next++) {
    if (get(slot, 0) === 0) return NONE
    slot = merges + ((next & mergeMask) << 4)
  }
  found = get(slot, 3)
  return get(slot, 2)
}

function rate(ids: usize, i: i32): void {
  set(ranks, i, rankOf(get(ids, i), get(ids, i + 1)))
  set(made, i, found)
}

/** Like the next, it merges in place and returns how many ids are left. */
function mergeShort(ids: usize, count: i32): i32 {
  for (let i = 0; i < count - 1; i++) rate(ids, i)
  while (count > 1) {
    let lowest = u64.MAX_VALUE
    for (let i = 0; i < count - 1; i++) lowest = min(lowest, (u64(get(ranks, i)) << 32) | u64(i))
    if (i32(lowest >> 32) === NONE) break
    const best = i32(lowest)
    set(ids, best, get(made, best))
    count--
    for (let i = best + 1; i < count; i++) {
      set(ids, i, get(ids, i + 1))
      set(ranks, i, get(ranks, i + 1))
      set(made, i, get(made, i + 1))
    }
    if (best > 0) rate(ids, best - 1)
    if (best < count - 1) rate(ids, best)
  }
  return count
}

// For a long piece: a linked list, and a heap of rank and position in which stale entries stay until they come up.
let heapSize = 0

function keyAt(i: i32): u64 {
  return load<u64>(free + (usize(i) << 3))
}

function push(key: u64): void {
  let i = heapSize++
  for (; i > 0 && keyAt((i - 1) >> 1) > key; i = (i - 1) >> 1) store<u64>(free + (usize(i) << 3), keyAt((i - 1) >> 1))
  store<u64>(free + (usize(i) << 3), key)
}

function pop(): u64 {
  const top = keyAt(0)
  const last = keyAt(--heapSize)
  let i = 0
  for (let child = 1; child < heapSize; child = 2 * i + 1) {
    child += i32(keyAt(child + 1) < keyAt(child))
    if (keyAt(child) >= last) break
    store<u64>(free + (usize(i) << 3), keyAt(child))
    i = child
  }
  store<u64>(free + (usize(i) << 3), last)
  return top
}

function offer(rankAt: usize, i: i32, rank: i32): void {
  set(rankAt, i, rank)
  if (rank !== NONE) push((u64(rank) << 32) | u64(i))
}

function mergeLong(ids: usize, count: i32): i32 {
  const next = free + usize(count) * 16
  const previous = next + usize(count) * 4
  const rankAt = previous + usize(count) * 4
  const lacking = i32((rankAt + usize(count) * 4) >> 16) + 1 - memory.size()
  if (lacking > 0 && memory.grow(lacking) === -1) return -1
  for (let i = 0; i < count; i++) {
    set(next, i, i + 1)
    set(previous, i, i - 1)
    offer(rankAt, i, i + 1 < count ? rankOf(get(ids, i), get(ids, i + 1)) : NONE)
  }
  while (heapSize > 0) {
    const key = pop()
    const i = i32(key)
    if (get(rankAt, i) !== i32(key >> 32)) continue
    const gone = get(next, i)
    const after = get(next, gone)
    rankOf(get(ids, i), get(ids, gone))
    set(ids, i, found)
    set(rankAt, gone, NONE)
    set(next, i, after)
    if (after < count) set(previous, after, i)
    offer(rankAt, i, after < count ? rankOf(get(ids, i), get(ids, after)) : NONE)
    if (i > 0) offer(rankAt, get(previous, i), rankOf(get(ids, get(previous, i)), get(ids, i)))
  }
  let kept = 0
  for (let i = 0; i < count; i = get(next, i)) set(ids, kept++, get(ids, i))
  return kept
}

function wholeId(from: usize, to: usize): i32 {
  let hash = 1
  for (let at = from; at < to; at++) hash = (hash ^ byteAt(at)) * HASH_FACTOR
  hash >>>= 9
  for (let id = get(wholeSlots, hash & wholeMask) - 1; id !== -1; id = get(wholeSlots, ++hash & wholeMask) - 1) {
    const start = get(wholeStarts, id)
    const isAsLong = usize(get(wholeStarts, id + 1) - start) === to - from
    if (isAsLong && memory.compare(wholeBytes + start, from, to - from) === 0) return id
  }
  return -1
}

/** Writes the ids of the piece `[from, to)` to `out`. Returns how many, or -1 if a byte has no token or memory is short. */
export function mergePiece(from: usize, to: usize, out: usize): i32 {
  set(out, 0, wholeSlots === 0 ? -1 : wholeId(from, to))
  if (get(out, 0) !== -1) return 1
  let count = 0
  while (from < to) {
    const after = characterCount === 0 ? to : from + widthOf(byteAt(from))
    const point: u32 = characterCount === 0 ? 0 : codePointAt(from)
    const id = point < characterCount ? get(characterIds, point) - 1 : -1
    if (id !== -1) set(out, count++, id)
    for (; id === -1 && from < after; from++) {
      if (get(byteIds, byteAt(from)) === -1) return -1
      set(out, count++, get(byteIds, byteAt(from)))
    }
    from = after
  }
  return count < SHORT ? mergeShort(out, count) : count < LONGEST ? mergeLong(out, count) : -1
}
