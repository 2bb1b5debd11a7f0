// The split patterns, by hand. Each function takes the start of a piece and the end of the text, and gives the piece's end.
import { LETTER, LOWER, MARK, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER } from '../bits'
import {
  alwaysAtSpaces,
  byteAt,
  CL100K,
  classes,
  contractions,
  digits,
  GPT2,
  joinsSpace,
  marksInWords,
  O200K,
  pattern,
  SPACES,
  wholeEnd,
} from './setup'
import { characterBefore, codePointAt, widthOf } from './utf8'

const BLANK: u32 = 0x20
const APOSTROPHE: u32 = 0x27

let metUnknownClass = false

/** Whether a code point of no known class was met since the last call. */
export function takeUnknownClass(): bool {
  const was = metUnknownClass
  metUnknownClass = false
  return was
}

function classAt(at: usize): u32 {
  const bits = byteAt(classes + codePointAt(at))
  if (bits !== 0) return bits
  metUnknownClass = true
  return SYMBOL
}

function run(at: usize, end: usize, mask: u32): usize {
  while (at < end && (classAt(at) & mask) !== 0) at += widthOf(byteAt(at))
  return at
}

function isNewline(at: usize): bool {
  return byteAt(at) === 0x0a || byteAt(at) === 0x0d
}

/** `'s`, `'t`, `'re`, `'ve`, `'m`, `'ll` or `'d`; or else `at`. */
function contraction(at: usize, end: usize, anyCase: bool): usize {
  if (byteAt(at) !== APOSTROPHE || at + 1 >= end) return at
  const lower: u32 = anyCase ? 0x20 : 0
  const first = byteAt(at + 1) | lower
  if (first === 0x73 || first === 0x74 || first === 0x6d || first === 0x64) return at + 2
  if (at + 2 >= end) return at
  // The long s is a case of s.
  if (anyCase && codePointAt(at + 1) === 0x17f) return at + 3
  const second = byteAt(at + 2) | lower
  const isLong = first === 0x6c ? second === 0x6c : (first === 0x72 || first === 0x76) && second === 0x65
  return isLong ? at + 3 : at
}

/** `\s+(?!\S)|\s+`, for a run of whitespace that ends at `after`: its last character goes to what follows. */
function spaces(at: usize, after: usize, end: usize): usize {
  const last = after === end ? end : characterBefore(after)
  return last > at ? last : after
}

function gpt2(at: usize, end: usize): usize {
  const from = byteAt(at) === BLANK && at + 1 < end ? at + 1 : at
  const bits = classAt(from)
  if (bits & LETTER) return run(from, end, LETTER)
  if (bits & (SYMBOL | MARK)) {
    const short = contraction(at, end, false)
    return short > at ? short : run(from, end, SYMBOL | MARK)
  }
  if (bits & NUMBER) {
    if (digits !== 0 && from > at) return from
    return digits === 1 ? at + widthOf(byteAt(at)) : run(from, end, NUMBER)
  }
  const after = run(at, end, SPACE)
  // Where digits were split off before, the pattern's text ends at one.
  return digits !== 0 && after < end && (classAt(after) & NUMBER) !== 0 ? after : spaces(at, after, end)
}

/** All that cl100k and o200k match besides words. */
function besidesWords(at: usize, end: usize): usize {
  if (classAt(at) & NUMBER) {
    for (let left = digits; left > 0 && at < end && (classAt(at) & NUMBER) !== 0; left--) at += widthOf(byteAt(at))
    return at
  }
  const from = byteAt(at) === BLANK ? at + 1 : at
  let after = run(from, end, marksInWords ? SYMBOL : SYMBOL | MARK)
  if (after > from) {
    while (after < end && (isNewline(after) || (pattern === O200K && byteAt(after) === 0x2f))) after++
    return after
  }
  after = run(at, end, SPACE)
  if (wholeEnd && after === end) return end
  for (let i = after; i > at; i--) if (isNewline(i - 1)) return i
  return spaces(at, after, end)
}

function cl100k(at: usize, end: usize): usize {
  const short = contraction(at, end, true)
  if (short > at) return short
  const letters = marksInWords ? LETTER | MARK : LETTER
  const from = classAt(at) & (letters | NUMBER | NEWLINE) ? at : at + widthOf(byteAt(at))
  const after = run(from, end, letters)
  return after > from ? after : besidesWords(at, end)
}

/** o200k's first word, `UPPER* LOWER+`, with its backtracking; or else `at`. */
function endsLower(at: usize, end: usize): usize {
  let upper = run(at, end, UPPER)
  const after = run(upper, end, LOWER)
  if (after > upper) return after
  while (upper > at && (classAt(characterBefore(upper)) & LOWER) === 0) upper = characterBefore(upper)
  return upper
}

function o200k(at: usize, end: usize): usize {
  const bits = classAt(at)
  const from = bits & (LETTER | NUMBER | NEWLINE) ? at : at + widthOf(byteAt(at))
  let after = endsLower(from, end)
  // A mark can lead a word, or else be one.
  if (after === from && (bits & MARK) === 0) {
    after = run(from, end, UPPER)
    if (after === from) return besidesWords(at, end)
  }
  return contractions ? contraction(after, end, true) : after
}

function beforeSpace(at: usize, end: usize): usize {
  for (at++; at < end; at++) {
    const skipped = ctz<u32>(i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(0x20))) | 0x8000)
    at += skipped
    if (byteAt(at) === BLANK && (alwaysAtSpaces || byteAt(joinsSpace + byteAt(at - 1)) === 0)) break
  }
  return min(at, end)
}

export function pieceEnd(at: usize, end: usize): usize {
  if (pattern === SPACES) return beforeSpace(at, end)
  // Most pieces are a short ASCII word, which every pattern takes whole with the space before it. o200k minds its case.
  const from = at + usize(byteAt(at) === BLANK)
  const folded = v128.or(v128.load(from), i8x16.splat(pattern === O200K ? 0 : 0x20))
  const after = from + ctz<u32>(i8x16.bitmask(i8x16.gt_u(i8x16.sub(folded, i8x16.splat(0x61)), i8x16.splat(25))))
  if (after > from && after < from + 16 && after < end && byteAt(after) < 0x80 && byteAt(after) !== APOSTROPHE)
    return after
  return pattern === GPT2 ? gpt2(at, end) : pattern === CL100K ? cl100k(at, end) : o200k(at, end)
}
