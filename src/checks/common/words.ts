import { scramble } from './hash.js'
import type { Hash } from './tables.js'

/** What a run is counted in. Undefined for words, or characters in scripts where spaces do not mark them. */
export type Unit = 'word' | 'character' | undefined

/** The size of one word. A character of a script without spaces is a whole-number part of it. */
export const WORD = 30
const LETTERS_IN_WORD = 4

/** The size of a usual word, where runs are counted in `unit`. */
export function wordSize(unit: Unit): number {
  return unit === 'character' ? WORD * LETTERS_IN_WORD : WORD
}

// Korean has spaces, but its writers do not agree on where.
const UNSPACED: [RegExp, number][] = [
  [/\p{sc=Han}/u, WORD / 2],
  [/\p{sc=Hangul}/u, WORD / 2.5],
  [/[\p{sc=Hiragana}\p{sc=Katakana}ー]/u, WORD / 3],
  [/[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u, WORD / 5],
]
const [GAP, IGNORED, SIGN, SIGN_IN_NUMBERS] = [101, 102, 103, 104]
const kinds = new Uint8Array(0x110000)

/** The size of a letter, or else what kind of character it is. */
function classify(character: string): number {
  if (/\u0307|['’‘`\p{Default_Ignorable_Code_Point}]/u.test(character)) return IGNORED
  if (/[+×÷]/.test(character)) return SIGN
  if (/[-*/^.<>=]/.test(character)) return SIGN_IN_NUMBERS
  if (!/[\p{L}\p{N}\p{M}]/u.test(character)) return GAP
  return UNSPACED.find(([script]) => script.test(character))?.[1] ?? WORD
}

// `6 - 7` is not `6 * 7`, and `1.5` is not `15`.
const IN_NUMBERS = /(?<=\d ?)[-*/^<>=] ?\d|(?<=\d)\.\d/y

function isInNumbers(text: string, index: number): boolean {
  IN_NUMBERS.lastIndex = index
  return IN_NUMBERS.test(text)
}

/** Letters that share a capital become one: `ß` and `ss`, `ς` and `σ`, and the Turkish `ı` and `i`. */
export function fold(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .replaceAll('ı', 'i')
    .replaceAll('ς', 'σ')
    .replaceAll('−', '-')
}

/** So many different pieces are variety in a run of any length. */
const VARIED = 5

const [A, B, C] = [0x2c1b3c6d, 0x297a2d3b, 0x5bd1e995]
// For each number of letters: the three bases to that power.
let powers = Int32Array.of(1, 1, 1)

function needPowers(letters: number): void {
  if (powers.length > letters * 3) return
  powers = new Int32Array((letters + 1) * 6).fill(1, 0, 3)
  for (let i = 3; i < powers.length; i++) powers[i] = Math.imul(powers[i - 3]!, [A, B, C][i % 3]!)
}

/**
 * One text at a time, as its letters without case, spacing, punctuation or Unicode form, cut into pieces: words, or
 * single characters. `It's 6 x 7` is `its6x7`, with pieces that start at 0, 3, 4 and 5.
 */
export class Words {
  folded = ''
  count = 0
  /** For each piece, and for the end: the letters before it, the size of the pieces before it, and its index in `folded`. */
  starts = new Int32Array(0)
  sizes = new Float64Array(0)
  offsets = new Int32Array(0)
  // For each number of letters: three polynomial hashes of them, from which that of any stretch follows.
  private prefixes = new Int32Array(0)
  private readonly result: Hash = { a: 0, b: 0, c: 0 }

  constructor(private readonly unit?: Unit) {}

  read(text: string): this {
    const folded = (this.folded = fold(text))
    if (this.starts.length <= folded.length) this.makeRoom(Math.ceil(folded.length * 1.25) + 64)
    const { starts, sizes, offsets, prefixes, unit } = this
    let [count, letters, size, a, b, c] = [0, 0, 0, 0, 0, 0]
    let inWord = false
    for (let i = 0; i < folded.length; i++) {
      const at = i
      const point = folded.codePointAt(i)!
      if (point > 0xffff) i++
      let kind = (kinds[point] ||= classify(String.fromCodePoint(point)))
      if (kind === SIGN_IN_NUMBERS) kind = isInNumbers(folded, i) ? SIGN : GAP
      if (kind === GAP) inWord = false
      if (kind === GAP || kind === IGNORED) continue
      const joins: boolean = kind !== SIGN && (unit ? unit === 'word' : kind === WORD)
      if (!inWord || !joins) {
        starts[count] = letters
        sizes[count] = size
        offsets[count++] = at
        if (kind !== SIGN) size += unit ? WORD : kind
      }
      inWord = joins
      const mixed = scramble(point)
      letters++
      prefixes[letters * 3] = a = (Math.imul(a, A) + mixed) | 0
      prefixes[letters * 3 + 1] = b = (Math.imul(b, B) + ((mixed << 11) | (mixed >>> 21))) | 0
      prefixes[letters * 3 + 2] = c = (Math.imul(c, C) + ((mixed << 22) | (mixed >>> 10))) | 0
    }
    starts[count] = letters
    sizes[count] = size
    offsets[count] = folded.length
    this.count = count
    needPowers(letters)
    return this
  }

  get letters(): number {
    return this.starts[this.count]!
  }

  get size(): number {
    return this.sizes[this.count]!
  }

  /** The hash of the letters from one index up to another. It holds until the next call. */
  hash(from: number, to: number): Hash {
    const { prefixes, result } = this
    const power = (to - from) * 3
    result.a = (prefixes[to * 3]! - Math.imul(prefixes[from * 3]!, powers[power]!)) | 0
    result.b = (prefixes[to * 3 + 1]! - Math.imul(prefixes[from * 3 + 1]!, powers[power + 1]!)) | 0
    result.c = (prefixes[to * 3 + 2]! - Math.imul(prefixes[from * 3 + 2]!, powers[power + 2]!)) | 0
    return result
  }

  /** Visits, for each piece, the shortest run from it that has the size. `from` and `to` count pieces. */
  eachRun(size: number, visit: (hash: Hash, from: number, to: number) => void): void {
    const { starts, sizes, count } = this
    for (let from = 0, to = 0; from < count; from++) {
      while (to <= count && sizes[to]! - sizes[from]! < size) to++
      if (to > count) return
      visit(this.hash(starts[from]!, starts[to]!), from, to)
    }
  }

  /** False for pieces that mostly repeat, like `0 0 0 0` or `<unk> <unk>`, which two texts can share by chance. */
  isVaried(from: number, to: number): boolean {
    const { starts, prefixes } = this
    const enough = Math.min(VARIED, (to - from) / 2)
    const seen: number[] = []
    for (let piece = from; piece < to && seen.length < enough; piece++) {
      const [start, end] = [starts[piece]!, starts[piece + 1]!]
      const hash = (prefixes[end * 3]! - Math.imul(prefixes[start * 3]!, powers[(end - start) * 3]!)) | 0
      if (!seen.includes(hash)) seen.push(hash)
    }
    return seen.length >= enough
  }

  /** The piece that starts at a letter, or -1 where that is inside a word. The end counts as a piece. */
  pieceAt(letter: number): number {
    let [low, high] = [0, this.count]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (this.starts[middle]! < letter) low = middle + 1
      else high = middle
    }
    return this.starts[low] === letter ? low : -1
  }

  /** The folded text of some pieces. */
  slice(from: number, to: number): string {
    return this.folded.slice(this.offsets[from], this.offsets[to])
  }

  private makeRoom(length: number): void {
    this.starts = new Int32Array(length)
    this.sizes = new Float64Array(length)
    this.offsets = new Int32Array(length)
    this.prefixes = new Int32Array(length * 3)
  }
}
