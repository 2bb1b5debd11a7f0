// Reads sixteen UTF-16 units at a time, from the start of the memory. ../signs.ts has the meaning of each bit.

function equal(bytes: v128, character: i8): v128 {
  return i8x16.eq(bytes, i8x16.splat(character))
}

/** A bit for each byte from `low` to `high`. */
function within(bytes: v128, low: i8, high: i8): u64 {
  return i8x16.bitmask(i8x16.le_u(i8x16.sub(bytes, i8x16.splat(low)), i8x16.splat(high - low)))
}

export function signsOf(length: usize): u32 {
  const end = length << 1
  const none = i8x16.splat(0)
  v128.store(end, none)
  v128.store(end + 16, none)
  let at = none
  let escapes = none
  let tags = none
  let questionMarks = 0
  // Of the last three blocks.
  let visible: u64 = 0
  let digits: u64 = 0
  let runs: u64 = 0
  let mostDigits: u64 = 0
  for (let from: usize = 0; from < end; from += 32) {
    // What is beyond Latin-1 becomes 0 or 255.
    const bytes = i8x16.narrow_i16x8_u(v128.load(from), v128.load(from + 16))
    at = v128.or(at, equal(bytes, 0x40))
    escapes = v128.or(escapes, v128.or(equal(bytes, 0x5c), equal(bytes, 0x26)))
    tags = v128.or(tags, v128.or(equal(bytes, 0x3c), v128.or(equal(bytes, 0x5b), equal(bytes, 0x23))))
    questionMarks += popcnt(i8x16.bitmask(equal(bytes, 0x3f)))
    digits = (digits >> 16) | (within(bytes, 0x30, 0x39) << 32)
    mostDigits = max(mostDigits, popcnt(digits))
    visible = (visible >> 16) | (within(bytes, 0x21, 0x7e) << 32)
    // Runs of 2, 4, 8, 16 and then 20.
    let run = visible & (visible >> 1)
    run &= run >> 2
    run &= run >> 4
    run &= run >> 8
    runs |= run & (run >> 4)
  }
  return (
    u32(runs !== 0) |
    (u32(v128.any_true(at)) << 1) |
    (u32(mostDigits >= 9) << 2) |
    (u32(questionMarks >= 4) << 3) |
    (u32(v128.any_true(escapes)) << 4) |
    (u32(v128.any_true(tags)) << 5)
  )
}
