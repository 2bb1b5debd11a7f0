// Whitespace here is Python's, so that words and blank lines count as they do in the user's pipeline.
// JavaScript's differs: it has U+FEFF, and lacks U+001C to U+001F and U+0085.
import { onBoundary } from './quote.js'

export function isSpace(unit: number): boolean {
  if (unit <= 0x20) return unit >= 0x1c || (unit >= 0x09 && unit <= 0x0d)
  if (unit < 0x2000) return unit === 0x85 || unit === 0xa0 || unit === 0x1680
  if (unit > 0x3000) return false
  return unit <= 0x200a || unit === 0x2028 || unit === 0x2029 || unit === 0x202f || unit === 0x205f || unit === 0x3000
}

export function leadingSpace(text: string): number {
  let start = 0
  while (start < text.length && isSpace(text.charCodeAt(start))) start++
  return start
}

export function isBlank(text: string): boolean {
  return leadingSpace(text) === text.length
}

/** Python's `str.strip()`. */
export function strip(text: string): string {
  const start = leadingSpace(text)
  let end = text.length
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--
  return text.slice(start, end)
}

export interface TextCounts {
  /** Code points. */
  characters: number
  /** In UTF-8. */
  bytes: number
  /** Runs of non-whitespace. */
  words: number
}

export function countText(text: string): TextCounts {
  let pairs = 0
  let bytes = text.length
  let words = 0
  let inWord = false
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i)
    if (isSpace(unit)) inWord = false
    else if (!inWord) {
      inWord = true
      words++
    }
    if (unit < 0x80) continue
    bytes += unit < 0x800 ? 1 : 2
    if ((unit & 0xfc00) === 0xd800 && (text.charCodeAt(i + 1) & 0xfc00) === 0xdc00) {
      pairs++
      i++
    }
  }
  return { characters: text.length - pairs, bytes, words }
}

/** Code points. */
export function countCharacters(text: string): number {
  return /[\ud800-\udbff]/.test(text) ? countText(text).characters : text.length
}

/** The code point index of a UTF-16 index. */
export function characterAt(text: string, index: number): number {
  return countCharacters(text.slice(0, index))
}

export function countOccurrences(text: string, part: string): number {
  let count = 0
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + part.length)) count++
  return count
}

/** Where two texts part, as an index into each, reading from the given indexes on. */
export function firstDifference(a: string, b: string, inA = 0, inB = 0): [number, number] {
  let same = 0
  while (inA + same < a.length && a.charCodeAt(inA + same) === b.charCodeAt(inB + same)) same++
  same = onBoundary(a, inA + same) - inA
  return [inA + same, inB + same]
}
