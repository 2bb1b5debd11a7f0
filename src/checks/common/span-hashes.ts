import { scramble } from './hash.js'
import type { Hash } from './tables.js'

const [A, B] = [0x2c1b3c6d, 0x297a2d3b]
const LOW_BITS = 14

function powersOf(base: number): (exponent: number) => number {
  const steps = (step: number): Int32Array => {
    const powers = new Int32Array(2 ** LOW_BITS + 1).fill(1)
    for (let i = 1; i < powers.length; i++) powers[i] = Math.imul(powers[i - 1]!, step)
    return powers
  }
  const low = steps(base)
  const high = steps(low[2 ** LOW_BITS]!)
  return (exponent) => Math.imul(low[exponent & (2 ** LOW_BITS - 1)]!, high[exponent >> LOW_BITS]!)
}
const [powerOfA, powerOfB] = [powersOf(A), powersOf(B)]

/** One row of numbers at a time, with the hash of any span of it in constant time. */
export class SpanHashes {
  #a = new Int32Array(1)
  #b = new Int32Array(1)
  readonly #hash: Hash = { a: 0, b: 0, c: 0 }

  read(values: ArrayLike<number>): this {
    if (this.#a.length <= values.length) {
      this.#a = new Int32Array(Math.ceil(values.length * 1.25) + 1)
      this.#b = new Int32Array(this.#a.length)
    }
    const [allA, allB] = [this.#a, this.#b]
    for (let i = 0, a = 0, b = 0; i < values.length; i++) {
      const mixed = scramble(values[i]! + 1)
      allA[i + 1] = a = (Math.imul(a, A) + mixed) | 0
      allB[i + 1] = b = (Math.imul(b, B) + (mixed >>> 7)) | 0
    }
    return this
  }

  /** A third of `hash`, to tell quickly what is not there. */
  quick(from: number, to: number): number {
    return scramble(this.#a[to]! - Math.imul(this.#a[from]!, powerOfA(to - from)))
  }

  /** Of `[from, to)`: 64 bits and the length. It holds until the next call. */
  hash(from: number, to: number): Hash {
    const hash = this.#hash
    hash.a = this.quick(from, to)
    hash.b = scramble(this.#b[to]! - Math.imul(this.#b[from]!, powerOfB(to - from)))
    hash.c = to - from
    return hash
  }
}
