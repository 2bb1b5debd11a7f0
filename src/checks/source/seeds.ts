import { firstWhere } from '../../core/bisect.js'
import { letTimersRun } from '../../core/context.js'
import { HashedBytes } from './fingerprints.js'
import type { Leftovers } from './leftovers.js'

/** A place where a part of an example and a leftover have the same few bytes. */
export interface Hit {
  offset: number
  seed: number
}

const MANY = 2 ** 31 - 1
/** The size of a seed, by the most bytes of leftovers that it is for. */
const SIZES = [
  [12, 2 ** 20],
  [16, 2 ** 26],
  [32, 2 ** 28],
  [64, Infinity],
] as const

/**
 * The leftovers cut into seeds of one size, with the examples that have each. A seed that only one example has leads to
 * that example's own text. Examples that have not come whole count first: they are positive, and the others negative.
 */
export class Seeds {
  readonly size: number
  /** For each leftover, the number of its last seed. */
  readonly #lastOf: Uint32Array
  readonly #slots: Uint32Array
  readonly #checks: Int32Array
  /** The next seed with the same bytes. Only the first of them has an owner. */
  readonly #next: Uint32Array
  readonly #owners: Int32Array
  /** 1 where more than one example has it, whole or not. */
  readonly #isShared: Uint8Array
  readonly #hashed = new HashedBytes()

  private constructor(private readonly leftovers: Leftovers) {
    const size = (this.size = SIZES.find(([, most]) => leftovers.size <= most)![0])
    this.#lastOf = new Uint32Array(leftovers.count + 1)
    for (let number = 1; number <= leftovers.count; number++) {
      const length = leftovers.lengthOf(number)
      this.#lastOf[number] = this.#lastOf[number - 1]! + (length < size ? 0 : Math.ceil(length / size))
    }
    const count = this.#lastOf[leftovers.count]! + 1
    this.#slots = new Uint32Array(2 ** Math.ceil(Math.log2(count * 2)))
    this.#checks = new Int32Array(count)
    this.#next = new Uint32Array(count)
    this.#owners = new Int32Array(count)
    this.#isShared = new Uint8Array(count)
  }

  static async of(leftovers: Leftovers, signal: AbortSignal | undefined): Promise<Seeds> {
    const seeds = new Seeds(leftovers)
    for (let number = 1; number <= leftovers.count; number++) {
      await letTimersRun(signal)
      seeds.#add(number)
    }
    return seeds
  }

  hitsOf(bytes: Buffer): Hit[] {
    const hits: Hit[] = []
    this.#hashed.set(bytes)
    for (let offset = 0; offset + this.size <= bytes.length; offset++) {
      const seed = this.#slots[this.#slotAt(offset)]!
      if (seed) hits.push({ offset, seed })
    }
    return hits
  }

  /** An example that has a seed twice is not its owner, because the seed does not tell where in it. */
  claim(seed: number, owner: number): void {
    const known = this.#owners[seed]!
    if (known !== 0) this.#isShared[seed] = 1
    if (known === 0 || (known < 0 && owner > 0)) this.#owners[seed] = owner
    else if (known > 0 === owner > 0) this.#owners[seed] = Math.sign(owner) * MANY
  }

  ownerOf(seed: number): number {
    return this.#owners[seed]!
  }

  /** The examples that came whole and own a seed all the same. */
  soleOwners(): Set<number> {
    return new Set(this.#owners.filter((owner) => owner < 0).map(Math.abs))
  }

  /** Where the bytes of a seed stand, up to `most` times. */
  placesOf(first: number, most = Infinity): { leftover: number; at: number }[] {
    const places = []
    for (let seed = first; seed && places.length < most; seed = this.#next[seed]!) {
      const leftover = firstWhere(0, this.#lastOf.length, (i) => this.#lastOf[i]! >= seed)
      places.push({ leftover, at: this.#startOf(leftover, seed) })
    }
    return places
  }

  /** For each seed of a leftover: where it starts, its owner, and whether other examples have it too. */
  ownersIn(leftover: number): [at: number, owner: number, isShared: boolean][] {
    this.#hashed.set(this.leftovers.bytesOf(leftover))
    return this.#seedsIn(leftover).map(([, at]) => {
      const seed = this.#slots[this.#slotAt(at)]!
      return [at, this.#owners[seed]!, this.#isShared[seed] === 1]
    })
  }

  #add(leftover: number): void {
    this.#hashed.set(this.leftovers.bytesOf(leftover))
    for (const [seed, at] of this.#seedsIn(leftover)) {
      const slot = this.#slotAt(at)
      const first = (this.#slots[slot] ||= seed)
      this.#checks[seed] = this.#hashed.hash(at, at + this.size).b
      if (first !== seed) [this.#next[seed], this.#next[first]] = [this.#next[first]!, seed]
    }
  }

  #seedsIn(leftover: number): [seed: number, at: number][] {
    const first = this.#lastOf[leftover - 1]! + 1
    return Array.from({ length: this.#lastOf[leftover]! + 1 - first }, (_, i) => [
      first + i,
      this.#startOf(leftover, first + i),
    ])
  }

  /** The last seed ends with its leftover. */
  #startOf(leftover: number, seed: number): number {
    return Math.min((seed - this.#lastOf[leftover - 1]! - 1) * this.size, this.leftovers.lengthOf(leftover) - this.size)
  }

  #slotAt(at: number): number {
    const { a, b } = this.#hashed.hash(at, at + this.size)
    const [slots, mask] = [this.#slots, this.#slots.length - 1]
    let slot = a & mask
    while (slots[slot] !== 0 && this.#checks[slots[slot]!] !== b) slot = (slot + 1) & mask
    return slot
  }
}
