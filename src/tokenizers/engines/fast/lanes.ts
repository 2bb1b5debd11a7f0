// Tests on four bytes at a time, which spare a branch for each. A test sets the top bit of each byte that passes.
import { isSpace, type TextCounts } from '../../../core/text.js'
import { codePointAt, widthOf } from './utf8.js'

const TOPS = 0x80808080 | 0

/** How many bytes come before the first that is marked: 4 if none is. */
function before(marks: number): number {
  return (32 - Math.clz32(~marks & (marks - 1))) >> 3
}

/** Marks what is not `a` to `z`, after `| fold`. */
function notLetters(word: number, fold: number): number {
  const low = (word | fold) & 0x7f7f7f7f
  return (~((low + 0x1f1f1f1f) & ~(low + 0x05050505)) | word) & TOPS
}

/** Only the first mark can be trusted. */
function firstBlank(word: number): number {
  const zeros = word ^ 0x20202020
  return (zeros - 0x01010101) & ~zeros & TOPS
}

/** The end of the ASCII letters at `at`, which may lie past `end`. `fold` is `0x20202020` to count capitals too, or 0. */
export function skipLetters(view: DataView, at: number, end: number, fold: number): number {
  for (let count = 8; count === 8 && at < end; at += count) {
    const first = before(notLetters(view.getInt32(at, true), fold))
    count = first + (before(notLetters(view.getInt32(at + 4, true), fold)) & -(first >> 2))
  }
  return at
}

/** The next space from `at` on, or any place from `end` on if there is none. */
export function findBlank(view: DataView, at: number, end: number): number {
  for (let count = 8; count === 8 && at < end; at += count) {
    const first = before(firstBlank(view.getInt32(at, true)))
    count = first + (before(firstBlank(view.getInt32(at + 4, true))) & -(first >> 2))
  }
  return at
}

/** `countText` for UTF-8, into `counts`. */
export function countBytes(bytes: Uint8Array, view: DataView, at: number, end: number, counts: TextCounts): void {
  let characters = (counts.bytes = end - at)
  let words = 0
  let inWord = 0
  while (at < end) {
    const word = view.getInt32(at, true)
    if (at + 4 <= end && ((word | (word - 0x20202020)) & TOPS) === 0) {
      // Printable ASCII, in which only the space parts words.
      const solid = ((word + 0x5f5f5f5f) & TOPS) >>> 7
      words += Math.imul(solid & ~((solid << 8) | inWord), 0x01010101) >>> 24
      inWord = solid >>> 24
      at += 4
    } else {
      const solid = isSpace(codePointAt(bytes, at)) ? 0 : 1
      const width = widthOf(word & 0xff)
      words += solid & ~inWord
      inWord = solid
      characters -= width - 1
      at += width
    }
  }
  counts.characters = characters
  counts.words = words
}
