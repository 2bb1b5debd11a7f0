import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { HashTable, Locations, Numbers } from '../common/tables.js'
import type { HashedBytes } from './fingerprints.js'
import type { Span } from './loose-parts.js'
import { Spool } from './spool.js'

/** What is known of the surroundings of a leftover. */
export const AROUND = {
  /** An example may go on before it, or after it, in another leftover. */
  openStart: 1,
  openEnd: 2,
  /** It touches a whole example. */
  attached: 4,
  /** That example has tools, calls or the like, which the template prints in a form of its own. */
  structured: 8,
  /** Its sequence ends with it, and not even a special token follows. */
  last: 16,
  /** Another example comes before it in its sequence. */
  follows: 32,
  /** It is set apart as a document is, away from both ends of its sequence. */
  enclosed: 64,
  /** Its sequence ends as a conversation does. */
  finished: 128,
  /** It lies between two parts of a whole example that is no piece of another. */
  inner: 256,
} as const

const MOST_BYTES = 4e9

/**
 * The text that the trainer gets outside whole examples: markup, the pieces of examples that are split between rows, and
 * whatever is wrong. Each distinct leftover is kept once, and numbered from 1.
 */
export class Leftovers {
  count = 0
  readonly around = new Numbers()
  readonly copies = new Numbers()
  /** Of the sequence that it is in, or for a document of the leftover itself. */
  readonly tokens = new Numbers()
  /** The sequences that have any, numbered in the order in which they came. */
  readonly sequences = new Locations()
  /** Every place of every leftover, as three numbers: which it is, its sequence, and its position there. */
  readonly #places = new Numbers()
  readonly #firstPlace = new Numbers()
  readonly #numbers = new HashTable()
  readonly #ends = new Numbers()
  readonly #spool = new Spool()
  #placeCount = 0

  get size(): number {
    return this.#spool.size
  }

  /** Returns how often it has come. */
  add(
    text: HashedBytes,
    [from, to]: Span,
    around: number,
    place: { sequence: number; position: number; tokens: number },
  ): number {
    const hash = text.hash(from, to)
    hash.a ^= around
    const number = this.#numbers.add(hash, this.count + 1)
    if (number > this.count) {
      if (this.size + to - from > MOST_BYTES) throw tooMuch(this.sequences.get(place.sequence))
      this.#spool.append(text.bytes.subarray(from, to))
      this.#ends.set(++this.count, this.size)
      this.around.set(number, around)
      this.tokens.set(number, place.tokens)
      this.#firstPlace.set(number, this.#placeCount)
    }
    for (const value of [number, place.sequence, place.position]) this.#places.set(this.#placeCount++, value)
    this.copies.set(number, this.copies.get(number) + 1)
    return this.copies.get(number)
  }

  has(number: number, flag: keyof typeof AROUND): boolean {
    return (this.around.get(number) & AROUND[flag]) > 0
  }

  lengthOf(number: number): number {
    return this.#ends.get(number) - this.#ends.get(number - 1)
  }

  bytesOf(number: number, from = 0, to = Infinity): Buffer {
    const start = this.#ends.get(number - 1)
    return this.#spool.read(start + Math.max(0, from), start + Math.min(to, this.lengthOf(number)))
  }

  firstSequenceOf(number: number): number {
    return this.#places.get(this.#firstPlace.get(number) + 1)
  }

  locationOf(number: number): Location {
    return this.#locationAt(this.#firstPlace.get(number))
  }

  *placesOf(isWanted: (number: number) => boolean): Generator<[number: number, location: Location]> {
    for (let at = 0; at < this.#placeCount; at += 3)
      if (isWanted(this.#places.get(at))) yield [this.#places.get(at), this.#locationAt(at)]
  }

  /** Leaves out of `copies` all that came from a sequence on, unless it came only then. */
  forgetRepeatsFrom(sequence: number): void {
    for (let at = 0; at < this.#placeCount; at += 3) {
      const number = this.#places.get(at)
      if (this.#places.get(at + 1) >= sequence && this.#firstPlace.get(number) < at)
        this.copies.set(number, this.copies.get(number) - 1)
    }
  }

  close(): void {
    this.#spool.close()
  }

  #locationAt(at: number): Location {
    return { ...this.sequences.get(this.#places.get(at + 1)), position: this.#places.get(at + 2) }
  }
}

function tooMuch(location: Location): InputError {
  return new InputError('Over 4 GB of the text so far is outside whole rows of the source, which is the limit.', {
    location,
    fix: 'If documents are cut into windows, match the shards that they are cut from, or a part: loader.take(10_000). Otherwise check that the tokenizer and the source are the right ones.',
  })
}
