import { scramble } from '../common/hash.js'
import { Numbers } from '../common/tables.js'

const TOKEN_BUCKETS = 2 ** 18
/** One phrase in so many is kept. Its hash decides, so the same are kept in every packing. */
export const SPARSE = 16
const PHRASE_LENGTH = 5
/** A small loader has too few phrases to sample. */
const ALL_PHRASES_UP_TO = 2 ** 16

/** What is left of sequences when they are cut elsewhere: how often each token comes, and hashes of short phrases. */
export class Content {
  readonly tokenCounts = new Numbers()
  /** No token is counted past this place. */
  lastBucket = 0
  private readonly phrases = new Numbers()
  private readonly ends: number[] = []
  private count = 0

  get isSampled(): boolean {
    return this.count >= ALL_PHRASES_UP_TO
  }

  add(tokens: Int32Array): void {
    let [hash, length] = [0, 0]
    for (let i = 0; i < tokens.length; i++) {
      const token = tokens[i]!
      // A run counts once, because it may be padding that nothing marks.
      if (i > 0 && token === tokens[i - 1]) continue
      const bucket = token & (TOKEN_BUCKETS - 1)
      this.tokenCounts.set(bucket, this.tokenCounts.get(bucket) + 1)
      this.lastBucket = Math.max(this.lastBucket, bucket)
      // After five shifts of seven bits, nothing of a token is left in the hash.
      hash = (hash << 7) ^ scramble(token + 1)
      if (++length < PHRASE_LENGTH) continue
      const phrase = scramble(hash) >>> 0
      if (!this.isSampled || phrase % SPARSE === 0) this.phrases.set(this.count++, phrase)
    }
    this.ends.push(this.count)
  }

  /** Those of one sequence. `step` is 1 for all, or `SPARSE`. */
  phrasesOf(sequence: number, step: number): number[] {
    return Array.from(this.slice(this.ends[sequence - 1] ?? 0, this.ends[sequence]!, step))
  }

  allPhrases(step: number): Uint32Array {
    return this.slice(0, this.count, step)
  }

  private slice(from: number, to: number, step: number): Uint32Array {
    const kept = new Uint32Array(to - from)
    let count = 0
    for (let i = from; i < to; i++) if (this.phrases.get(i) % step === 0) kept[count++] = this.phrases.get(i)
    return kept.subarray(0, count)
  }
}
