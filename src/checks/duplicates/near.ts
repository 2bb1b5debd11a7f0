import { letTimersRun } from '../../core/context.js'
import { HashTable, Numbers } from '../common/tables.js'
import { BANDS, MinHash, similarityOf, type Shingles } from './minhash.js'

interface RememberedRow extends Shingles {
  /** The start of the row, for a message. */
  excerpt: string
  /** How many buckets remember the row. */
  uses: number
}

export interface NearMatch {
  row: number
  similarity: number
  excerpt: string
}

/**
 * Finds near duplicates in two readings. The first sorts rows into buckets by their MinHash bands. The second compares
 * each row with the first and the latest two of each of its buckets, so many copies of one text cost linear time.
 */
export class NearDuplicates {
  /** The last row that the second reading needs. */
  lastCandidate = 0
  private readonly minHash: MinHash
  // For each row: first its key, and after `sort` its bucket, or 0 where it is alone.
  private readonly bands = Array.from({ length: BANDS }, () => new Numbers())
  private rows = 0
  // For each bucket: its last row, and the rows that it remembers.
  private readonly last = new Numbers()
  private readonly remembered = [new Numbers(), new Numbers(), new Numbers()] as const
  private readonly held = new Map<number, RememberedRow>()

  constructor(private readonly similarity: number) {
    this.minHash = new MinHash(similarity)
  }

  /** Returns whether the example has any text. */
  add(row: number, example: unknown): boolean {
    const keys = this.minHash.bands(example)
    keys?.forEach((key, band) => this.bands[band]!.set(row, key || 1))
    this.rows = row
    return keys !== undefined
  }

  async sort(signal: AbortSignal | undefined): Promise<void> {
    let buckets = 0
    for (const band of this.bands) {
      const firsts = new HashTable()
      for (let row = 1; row <= this.rows; row++) {
        if (row % 4096 === 0) await letTimersRun(signal)
        const key = band.get(row) | 0
        if (key === 0) continue
        band.set(row, 0)
        const first = firsts.add({ a: key, b: key, c: 0 }, row)
        if (first === row) continue
        if (band.get(first) === 0) band.set(first, ++buckets)
        band.set(row, band.get(first))
        this.last.set(band.get(first), row)
        this.lastCandidate = Math.max(this.lastCandidate, row)
      }
    }
  }

  isCandidate(row: number): boolean {
    return this.bands.some((band) => band.get(row) !== 0)
  }

  /** The first earlier row that this one really is like, or `all` of them. Call it for each candidate, in order. */
  confirm(row: number, example: unknown, excerpt: string, { all }: { all: boolean }): NearMatch[] {
    const own: RememberedRow = { ...this.minHash.shingles(example), excerpt, uses: 0 }
    const buckets = this.bands.map((band) => band.get(row)).filter((bucket) => bucket !== 0)
    const matches: NearMatch[] = []
    for (const match of this.matchesOf(own, buckets)) if (matches.push(match) && !all) break
    const [first, older, latest] = this.remembered
    for (const bucket of buckets) {
      if (this.last.get(bucket) === row) {
        for (const rows of this.remembered) this.release(rows.get(bucket))
        continue
      }
      own.uses++
      if (first.get(bucket) === 0) first.set(bucket, row)
      else {
        this.release(older.get(bucket))
        older.set(bucket, latest.get(bucket))
        latest.set(bucket, row)
      }
    }
    if (own.uses > 0) this.held.set(row, own)
    return matches
  }

  private *matchesOf(own: Shingles, buckets: number[]): Iterable<NearMatch> {
    const tried = new Set([0])
    for (const rows of this.remembered) {
      for (const bucket of buckets) {
        const row = rows.get(bucket)
        if (tried.has(row)) continue
        tried.add(row)
        const earlier = this.held.get(row)!
        const similarity = similarityOf(own, earlier, this.similarity)
        if (similarity > 0) yield { row, similarity, excerpt: earlier.excerpt }
      }
    }
  }

  private release(row: number): void {
    if (row !== 0 && --this.held.get(row)!.uses === 0) this.held.delete(row)
  }
}
