import { scramble } from './hash.js'
import type { Hash } from './tables.js'

const BASES = [0x2c1b3c6d, 0x297a2d3b, 0x5bd1e995] as const
const [A, B, C] = BASES

/** One row of numbers at a time, with the hash of any span of it in constant time. */
export class SpanHashes {
  // For each length: three polynomial hashes of so many numbers, and their bases to that power.
  private prefixes = new Int32Array(3)
  private powers = Int32Array.of(1, 1, 1)
  private readonly result: Hash = { a: 0, b: 0, c: 0 }

  read(values: ArrayLike<number>): this {
    if (this.prefixes.length < (values.length + 1) * 3) this.prefixes = new Int32Array((values.length + 1) * 3)
    const { prefixes } = this
    for (let i = 0, a = 0, b = 0, c = 0; i < values.length; i++) {
      const mixed = scramble(values[i]! ^ C)
      prefixes[i * 3 + 3] = a = (Math.imul(a, A) + mixed) | 0
      prefixes[i * 3 + 4] = b = (Math.imul(b, B) + ((mixed << 11) | (mixed >>> 21))) | 0
      prefixes[i * 3 + 5] = c = (Math.imul(c, C) + ((mixed << 22) | (mixed >>> 10))) | 0
    }
    return this
  }

  /** Of `[from, to)`. It holds until the next call. */
  hash(from: number, to: number): Hash {
    const power = (to - from) * 3
    if (this.powers.length <= power) this.raiseTo(2 * (to - from))
    const { prefixes, powers, result } = this
    result.a = (prefixes[to * 3]! - Math.imul(prefixes[from * 3]!, powers[power]!)) | 0
    result.b = (prefixes[to * 3 + 1]! - Math.imul(prefixes[from * 3 + 1]!, powers[power + 1]!)) | 0
    result.c = (prefixes[to * 3 + 2]! - Math.imul(prefixes[from * 3 + 2]!, powers[power + 2]!)) | 0
    return result
  }

  private raiseTo(length: number): void {
    const powers = (this.powers = new Int32Array((length + 1) * 3).fill(1, 0, 3))
    for (let i = 3; i < powers.length; i++) powers[i] = Math.imul(powers[i - 3]!, BASES[i % 3]!)
  }
}
