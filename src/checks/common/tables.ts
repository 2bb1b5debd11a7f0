import type { Hash as Sha } from 'node:crypto'
import { firstWhere } from '../../core/bisect.js'
import { IN_BASELINE, type Location } from '../../core/location.js'

const PAGE_BITS = 14
const IN_PAGE = 2 ** PAGE_BITS - 1

/** An endless list of 32-bit numbers, all 0 at first. Only the pages that hold another number take memory. */
export class Numbers {
  private readonly pages: (Uint32Array | undefined)[] = []

  get(index: number): number {
    return this.pages[index >>> PAGE_BITS]?.[index & IN_PAGE] ?? 0
  }

  set(index: number, value: number): void {
    if (value === 0 && !this.pages[index >>> PAGE_BITS]) return
    const page = (this.pages[index >>> PAGE_BITS] ??= new Uint32Array(IN_PAGE + 1))
    page[index & IN_PAGE] = value
  }
}

/** 96 bits. Among a billion different rows, the chance that any two share them is under 1 in 10^11. */
export interface Hash {
  a: number
  b: number
  c: number
}

/** The three numbers of a key from an index on. */
export function hashIn(key: ArrayLike<number>, at = 0): Hash {
  return { a: key[at]!, b: key[at + 1]!, c: key[at + 2]! }
}

const SHARD_BITS = 6
const SLOT = 4

/** From hashes to numbers above 0. It grows a shard at a time, so it never holds two copies of itself. */
export class HashTable {
  private readonly shards = Array.from({ length: 2 ** SHARD_BITS }, () => new Int32Array(8 * SLOT))
  private readonly sizes = new Uint32Array(2 ** SHARD_BITS)

  /** 0 for a hash that is not there. */
  get({ a, b, c }: Hash): number {
    const shard = this.shards[b >>> (32 - SHARD_BITS)]!
    return shard[slotOf(shard, a, b, c) + 3]! >>> 0
  }

  /** Stores the value unless the hash has one already, and returns the one that it has now. */
  add({ a, b, c }: Hash, value: number): number {
    const which = b >>> (32 - SHARD_BITS)
    const shard = this.shards[which]!
    const at = slotOf(shard, a, b, c)
    if (shard[at + 3] !== 0) return shard[at + 3]! >>> 0
    shard[at] = a
    shard[at + 1] = b
    shard[at + 2] = c
    shard[at + 3] = value
    if (++this.sizes[which]! > (0.7 * shard.length) / SLOT) this.shards[which] = doubled(shard)
    return value
  }
}

function slotOf(shard: Int32Array, a: number, b: number, c: number): number {
  const mask = shard.length - 1
  let at = ((a ^ (a >>> 15)) * SLOT) & mask
  while (shard[at + 3] !== 0 && (shard[at] !== a || shard[at + 1] !== b || shard[at + 2] !== c)) at = (at + SLOT) & mask
  return at
}

function doubled(shard: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(shard.length * 2)
  for (let from = 0; from < shard.length; from += SLOT) {
    if (shard[from + 3] === 0) continue
    const to = slotOf(larger, shard[from]!, shard[from + 1]!, shard[from + 2]!)
    for (let i = 0; i < SLOT; i++) larger[to + i] = shard[from + i]!
  }
  return larger
}

const PARTS = ['line', 'fileRow', 'loader', 'batch', 'row'] as const

/** The locations of rows by their number, from 1, in about 4 bytes each. */
export class Locations {
  count = 0
  private readonly files: { from: number; file: string | undefined }[] = []
  private readonly parts = PARTS.map((name) => ({ name, numbers: new Numbers() }))
  private readonly known = new Numbers()

  /** Returns the row's number. */
  add(location: Location): number {
    const from = ++this.count
    if (location.file !== this.files.at(-1)?.file) this.files.push({ from, file: location.file })
    for (const { name, numbers } of this.parts) numbers.set(from, (location[name] ?? -1) + 1)
    if (location[IN_BASELINE]) this.known.set(from, 1)
    return from
  }

  get(row: number): Location {
    const { files } = this
    const location: Location = { file: files[firstWhere(0, files.length, (i) => files[i]!.from > row) - 1]?.file }
    for (const { name, numbers } of this.parts) if (numbers.get(row) > 0) location[name] = numbers.get(row) - 1
    if (this.known.get(row) > 0) location[IN_BASELINE] = true
    return location
  }
}

/** Ends a digest, and keeps its first 96 bits. */
export function hashOf(sha: Sha): Hash {
  const digest = sha.digest()
  return { a: digest.readInt32LE(0), b: digest.readInt32LE(4), c: digest.readInt32LE(8) }
}
