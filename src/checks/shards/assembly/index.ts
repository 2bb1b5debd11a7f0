// The ids lie at the start of the memory, with room after them up to the next whole block.

const BLOCK: usize = 128

let hasZeros = false

/** Whether the last search met zeros side by side. It does in every run of 16. */
export function metZeros(): bool {
  return hasZeros
}

/** Sets the lanes that are the delimiter, or are over `last` when read without a sign. */
function odd<T>(ids: v128, last: v128, delimiter: v128): v128 {
  return v128.or(v128.eq<T>(ids, delimiter), v128.ne<T>(v128.max<T>(ids, last), last))
}

function larger<T>(a: v128, b: v128, c: v128, d: v128): v128 {
  return v128.max<T>(v128.max<T>(a, b), v128.max<T>(c, d))
}

function anyIs<T>(id: v128, a: v128, b: v128, c: v128, d: v128): v128 {
  return v128.or(v128.or(v128.eq<T>(a, id), v128.eq<T>(b, id)), v128.or(v128.eq<T>(c, id), v128.eq<T>(d, id)))
}

function zerosIn(a: v128, b: v128): v128 {
  const zero = i64x2.splat(0)
  return v128.or(i64x2.eq(a, zero), i64x2.eq(b, zero))
}

function search<T>(count: usize, lastId: T, delimiterId: T, places: usize): usize {
  const last = v128.splat<T>(lastId)
  const delimiter = v128.splat<T>(delimiterId)
  const end = count * sizeof<T>()
  let zeros = i64x2.splat(0)
  let out = places
  for (let at: usize = 0; at < end; at += BLOCK) {
    const a = v128.load(at)
    const b = v128.load(at, 16)
    const c = v128.load(at, 32)
    const d = v128.load(at, 48)
    const e = v128.load(at, 64)
    const f = v128.load(at, 80)
    const g = v128.load(at, 96)
    const h = v128.load(at, 112)
    zeros = v128.or(zeros, v128.or(zerosIn(a, c), zerosIn(e, g)))
    const most = v128.max<T>(v128.max<T>(larger<T>(a, b, c, d), larger<T>(e, f, g, h)), last)
    const ends = v128.or(anyIs<T>(delimiter, a, b, c, d), anyIs<T>(delimiter, e, f, g, h))
    if (!v128.any_true(v128.or(ends, v128.xor(most, last)))) continue
    for (let from = at; from < at + BLOCK; from += 16) {
      for (let lanes = v128.bitmask<T>(odd<T>(v128.load(from), last, delimiter)); lanes; lanes &= lanes - 1) {
        const place = from / sizeof<T>() + ctz(lanes)
        store<u32>(out, place)
        if (place < count) out += 4
      }
    }
  }
  hasZeros = v128.any_true(zeros)
  return (out - places) >> 2
}

/** Writes the places of the delimiter and of what is no id, and gives their number. */
export function search16(count: usize, last: u16, delimiter: u16, places: usize): usize {
  return search<u16>(count, last, delimiter, places)
}

export function search32(count: usize, last: u32, delimiter: u32, places: usize): usize {
  return search<u32>(count, last, delimiter, places)
}

/** Copies 64-bit values to the start as 32-bit ones. False unless all are from 0 to 2³¹ − 1. */
export function narrow(from: usize, count: usize): bool {
  let bits = i64x2.splat(0)
  memory.fill(from + (count << 3), 0, 32)
  for (let to: usize = 0; to < count << 2; to += 16, from += 32) {
    const a = v128.load(from)
    const b = v128.load(from, 16)
    bits = v128.or(bits, v128.or(a, b))
    v128.store(to, v128.shuffle<u32>(a, b, 0, 2, 4, 6))
  }
  return !v128.any_true(i64x2.shr_u(bits, 31))
}
