import { findBlank, skipLetters } from './lanes.js'
import type { Cutting } from './plan.js'
import { LETTER, LOWER, MARK, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER } from './unicode.js'
import { characterBefore, codePointAt, widthOf } from './utf8.js'

/** Cuts valid UTF-8 as a split pattern does. */
export interface Scanner {
  /** The end of the piece that starts at `at`, in a text that ends at `end`. */
  next: (bytes: Uint8Array, view: DataView, at: number, end: number) => number
  /** Set when it meets a code point of no known class. The caller resets it. */
  puzzled: boolean
}

const BLANK = 0x20
const APOSTROPHE = 0x27

/** The end of `'s`, `'t`, `'re`, `'ve`, `'m`, `'ll` or `'d` at `at`, or else `at`. */
function contraction(bytes: Uint8Array, at: number, end: number, anyCase: boolean): number {
  if (bytes[at] !== APOSTROPHE || at + 1 >= end) return at
  const lower = anyCase ? 0x20 : 0
  const first = bytes[at + 1]! | lower
  if (first === 0x73 || first === 0x74 || first === 0x6d || first === 0x64) return at + 2
  if (at + 2 >= end) return at
  // The long s, U+017F, is a case of s.
  if (anyCase && bytes[at + 1] === 0xc5 && bytes[at + 2] === 0xbf) return at + 3
  const second = bytes[at + 2]! | lower
  const isLong = first === 0x6c ? second === 0x6c : (first === 0x72 || first === 0x76) && second === 0x65
  return isLong ? at + 3 : at
}

/** `joinsSpace` marks the bytes after which a merge can reach a space. */
export function createScanner(cutting: Cutting, classes: Uint8Array, joinsSpace: Uint8Array): Scanner {
  function wideClass(bytes: Uint8Array, at: number): number {
    const bits = classes[codePointAt(bytes, at)]!
    if (bits === 0) scanner.puzzled = true
    return bits || SYMBOL
  }

  function classAt(bytes: Uint8Array, at: number): number {
    const lead = bytes[at]!
    return lead < 0x80 ? classes[lead]! : wideClass(bytes, at)
  }

  function run(bytes: Uint8Array, at: number, end: number, mask: number): number {
    while (at < end) {
      const lead = bytes[at]!
      if (lead < 0x80) {
        if ((classes[lead]! & mask) === 0) break
        at++
      } else if (wideClass(bytes, at) & mask) at += widthOf(lead)
      else break
    }
    return at
  }

  /** `\s+(?!\S)|\s+`, for a run of whitespace that ends at `after`: its last character goes to what follows. */
  function spaces(bytes: Uint8Array, at: number, after: number, end: number): number {
    const last = after === end ? end : characterBefore(bytes, after)
    return last > at ? last : after
  }

  /** All that cl100k and o200k match besides words. */
  function rest(
    bytes: Uint8Array,
    at: number,
    end: number,
    digits: number,
    symbols: number,
    slash: boolean,
    wholeEnd: boolean,
  ): number {
    if (classAt(bytes, at) & NUMBER) {
      for (; digits > 0 && at < end && classAt(bytes, at) & NUMBER; digits--) at += widthOf(bytes[at]!)
      return at
    }
    const from = bytes[at] === BLANK ? at + 1 : at
    let after = run(bytes, from, end, symbols)
    if (after > from) {
      while (after < end && (bytes[after] === 0x0a || bytes[after] === 0x0d || (slash && bytes[after] === 0x2f)))
        after++
      return after
    }
    after = run(bytes, at, end, SPACE)
    if (wholeEnd && after === end) return end
    for (let i = after; i > at; i--) if (bytes[i - 1] === 0x0a || bytes[i - 1] === 0x0d) return i
    return spaces(bytes, at, after, end)
  }

  /** o200k's first word, `UPPER* LOWER+`, with its backtracking; or else `at`. */
  function endsLower(bytes: Uint8Array, at: number, end: number): number {
    let upper = run(bytes, at, end, UPPER)
    const after = run(bytes, upper, end, LOWER)
    if (after > upper) return after
    while (upper > at && !(classAt(bytes, characterBefore(bytes, upper)) & LOWER)) upper = characterBefore(bytes, upper)
    return upper
  }

  function byPattern(
    cutting: Exclude<Cutting, { by: 'spaces' }>,
  ): (bytes: Uint8Array, at: number, end: number) => number {
    if (cutting.by === 'gpt2') {
      const apart = cutting.digits !== 'joined'
      const each = cutting.digits === 'each'
      return (bytes, at, end) => {
        const lead = bytes[at]!
        const from = lead === BLANK && at + 1 < end ? at + 1 : at
        const bits = classAt(bytes, from)
        if (bits & LETTER) return run(bytes, from, end, LETTER)
        if (bits & (SYMBOL | MARK)) {
          const after = lead === APOSTROPHE ? contraction(bytes, at, end, false) : at
          return after > at ? after : run(bytes, from, end, SYMBOL | MARK)
        }
        if (bits & NUMBER) {
          if (apart && from > at) return from
          return each ? at + widthOf(lead) : run(bytes, from, end, NUMBER)
        }
        const after = run(bytes, at, end, SPACE)
        // Digits were split off before, so for the pattern the text ends at one.
        return apart && after < end && classAt(bytes, after) & NUMBER ? after : spaces(bytes, at, after, end)
      }
    }
    if (cutting.by === 'cl100k') {
      const { digits, marks, wholeEnd } = cutting
      const [letters, symbols] = marks ? [LETTER | MARK, SYMBOL] : [LETTER, SYMBOL | MARK]
      return (bytes, at, end) => {
        const short = contraction(bytes, at, end, true)
        if (short > at) return short
        const bits = classAt(bytes, at)
        const from = bits & (letters | NUMBER | NEWLINE) ? at : at + widthOf(bytes[at]!)
        const after = run(bytes, from, end, letters)
        return after > from ? after : rest(bytes, at, end, digits, symbols, false, wholeEnd)
      }
    }
    const { digits, contractions } = cutting
    return (bytes, at, end) => {
      const bits = classAt(bytes, at)
      const from = bits & (LETTER | NUMBER | NEWLINE) ? at : at + widthOf(bytes[at]!)
      let after = endsLower(bytes, from, end)
      // A mark can lead a word, or else be one.
      if (after === from && !(bits & MARK)) {
        after = run(bytes, from, end, UPPER)
        if (after === from) return rest(bytes, at, end, digits, SYMBOL | MARK, true, false)
      }
      return contractions ? contraction(bytes, after, end, true) : after
    }
  }

  /** Most pieces are an ASCII word, which every pattern takes whole with the space before it. */
  function wordsFirst(fold: number, other: ReturnType<typeof byPattern>): Scanner['next'] {
    return (bytes, view, at, end) => {
      const from = bytes[at] === BLANK ? at + 1 : at
      const after = skipLetters(view, from, end, fold)
      const isWhole = after > from && after < end && bytes[after]! < 0x80 && bytes[after] !== APOSTROPHE
      return isWhole ? after : other(bytes, at, end)
    }
  }

  function bySpaces(always: boolean): Scanner['next'] {
    return (bytes, view, at, end) => {
      do at = findBlank(view, at + 1, end)
      while (at < end && !always && joinsSpace[bytes[at - 1]!] !== 0)
      return at < end ? at : end
    }
  }

  const next =
    cutting.by === 'spaces'
      ? bySpaces(cutting.always)
      : wordsFirst(cutting.by === 'o200k' ? 0 : 0x20202020, byPattern(cutting))
  const scanner: Scanner = { next, puzzled: false }
  return scanner
}
