import { byteAt } from './setup'

export function widthOf(lead: u32): usize {
  return lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
}

export function codePointAt(at: usize): u32 {
  const lead = byteAt(at)
  if (lead < 0x80) return lead
  const second = byteAt(at + 1) & 0x3f
  if (lead < 0xe0) return ((lead & 0x1f) << 6) | second
  const third = byteAt(at + 2) & 0x3f
  if (lead < 0xf0) return ((lead & 0x0f) << 12) | (second << 6) | third
  return ((lead & 0x07) << 18) | (second << 12) | (third << 6) | (byteAt(at + 3) & 0x3f)
}

export function characterBefore(at: usize): usize {
  at--
  while ((byteAt(at) & 0xc0) === 0x80) at--
  return at
}

/** Of the text last given to `toUtf8`. */
export let words: u32 = 0
export let characters: u32 = 0

/** Python's whitespace, as `isSpace` in core/text.ts has it. */
function isSpace(point: u32): bool {
  if (point <= 0x20) return point >= 0x1c || (point >= 0x09 && point <= 0x0d)
  if (point < 0x2000) return point === 0x85 || point === 0xa0 || point === 0x1680
  if (point > 0x3000) return false
  return (
    point <= 0x200a || point === 0x2028 || point === 0x2029 || point === 0x202f || point === 0x205f || point === 0x3000
  )
}

/** Writes the UTF-16 in `[at, end)` to `out`, and counts it. Returns the end of that, or 0 for half a surrogate pair. */
export function toUtf8(at: usize, end: usize, out: usize): usize {
  let inWord: u32 = 0
  words = 0
  characters = u32(end - at) >> 1
  while (at < end) {
    // Up to eight units of printable ASCII at once, in which only the space parts words.
    const units = v128.load(at)
    const others = i16x8.bitmask(i16x8.gt_u(i16x8.sub(units, i16x8.splat(0x20)), i16x8.splat(0x5f)))
    const plain = min<u32>(ctz<u32>(others | 0x100), u32(end - at) >> 1)
    if (plain > 0) {
      v128.store(out, i8x16.narrow_i16x8_u(units, units))
      const solid = u32(i16x8.bitmask(i16x8.ne(units, i16x8.splat(0x20)))) & ((1 << plain) - 1)
      words += popcnt<u32>(solid & ~((solid << 1) | inWord))
      inWord = solid >> (plain - 1)
      at += plain << 1
      out += plain
      continue
    }
    let point: u32 = load<u16>(at)
    at += 2
    if ((point & 0xf800) === 0xd800) {
      const low: u32 = load<u16>(at)
      if (point >= 0xdc00 || at === end || (low & 0xfc00) !== 0xdc00) return 0
      point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff)
      at += 2
      characters--
    }
    const solid: u32 = isSpace(point) ? 0 : 1
    words += solid & ~inWord
    inWord = solid
    out = write(point, out)
  }
  return out
}

function write(point: u32, out: usize): usize {
  const width: u32 = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4
  for (let i = width - 1; i > 0; i--) {
    store<u8>(out + i, 0x80 | (point & 0x3f))
    point >>= 6
  }
  store<u8>(out, width === 1 ? point : (0xff00 >> width) | point)
  return out + width
}
