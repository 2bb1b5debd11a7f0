import { stringsIn } from '../common/compared-part.js'
import { scramble, ValueHash } from '../common/hash.js'
import { WORD, Words } from '../common/words.js'

export const BANDS = 20
const SHINGLE = 3 * WORD
const MOST_PER_BAND = 8
/** Two texts that just reach the similarity share a band at least this often, so all bands miss 2 pairs in 10,000. */
const BAND_CHANCE = 0.35

/** An example as sets that can be compared: for each of its strings, the sorted hashes of its runs of three words. */
export interface Shingles {
  /** A hash of all but the strings. */
  shape: number
  sets: Int32Array[]
}

export class MinHash {
  private readonly words = new Words()
  private readonly shapes = new ValueHash(false)
  private readonly values = new ValueHash()
  private readonly perBand: number
  private readonly keys = new Int32Array(BANDS)
  private readonly factors = Int32Array.from({ length: BANDS * MOST_PER_BAND }, (_, i) => scramble(i + 1) | 1)

  constructor(similarity: number) {
    const fitting = similarity === 1 ? Infinity : Math.floor(Math.log(BAND_CHANCE) / Math.log(similarity))
    this.perBand = Math.max(1, Math.min(MOST_PER_BAND, fitting))
  }

  shingles(example: unknown): Shingles {
    const sets = stringsIn(example).map((text) => {
      const all = Int32Array.from(this.hashes(text)).sort()
      return all.filter((hash, i) => hash !== all[i - 1])
    })
    return { shape: this.shapes.of(example).a, sets }
  }

  /**
   * A key for each band, which holds until the next call; undefined for an example without text. Every string has a
   * part in every key, so a shared context alone puts no two rows together.
   */
  bands(example: unknown): Int32Array | undefined {
    const texts = stringsIn(example)
    if (texts.length === 0) return undefined
    const { keys, factors } = this
    keys.fill(this.shapes.of(example).a)
    const perBand = Math.min(this.perBand, Math.ceil((2 * this.perBand) / texts.length))
    for (const text of texts) {
      const hashes = this.hashes(text)
      for (let i = 0; i < BANDS * perBand; i++) {
        const factor = factors[i]!
        let least = 0x7fffffff
        for (let j = 0; j < hashes.length; j++) least = Math.min(least, Math.imul(hashes[j]!, factor))
        keys[i % BANDS] = scramble(keys[i % BANDS]!) + least
      }
    }
    return keys
  }

  private hashes(text: string): number[] {
    const words = this.words.read(text)
    const hashes: number[] = []
    words.eachRun(SHINGLE, ({ a }) => hashes.push(scramble(a)))
    if (hashes.length > 0) return hashes
    return [words.count > 0 ? scramble(words.hash(0, words.letters).a) : this.values.of(text).a]
  }
}

/** The Jaccard similarity of the two strings that are least alike, or 0 if that is under the floor. */
export function similarityOf(one: Shingles, other: Shingles, floor: number): number {
  if (one.shape !== other.shape || one.sets.length !== other.sets.length) return 0
  let least = 1
  for (const [index, a] of one.sets.entries()) {
    const b = other.sets[index]!
    if (Math.min(a.length, b.length) / Math.max(a.length, b.length) < floor) return 0
    let shared = 0
    for (let i = 0, j = 0; i < a.length && j < b.length;) {
      const [x, y] = [a[i]!, b[j]!]
      if (x === y) shared++
      if (x <= y) i++
      if (x >= y) j++
    }
    least = Math.min(least, shared / (a.length + b.length - shared))
    if (least < floor) return 0
  }
  return least
}
