import { firstWhere } from '../../core/bisect.js'
import { SpanHashes } from '../common/span-hashes.js'
import { HashTable, Numbers } from '../common/tables.js'

/** Bytes of which any range can be hashed at once. */
export class HashedBytes extends SpanHashes {
  bytes: Buffer = Buffer.alloc(0)

  set(bytes: Buffer): this {
    return this.read((this.bytes = bytes))
  }
}

/** A text is looked for by as many of its first bytes as the greatest of these that it has. */
const HEADS = [16, 8, 4, 2, 1]
const HEAD_BITS = 26
const LENGTHS = 2 ** 26

/** Distinct texts, numbered from 1, of which only hashes are kept. */
export class Fingerprints {
  count = 0
  readonly lengths = new Numbers()
  readonly #numbers = new HashTable()
  readonly #quick = new Numbers()
  readonly #heads = new Numbers()
  /** Each head with the length of a text that has it, in order. */
  #sought = new Float64Array(0)
  #hasHead = new Uint8Array(0)
  #headSizes: number[] = []

  add(text: HashedBytes): number {
    const { length } = text.bytes
    const number = this.#numbers.add(text.hash(0, length), this.count + 1)
    if (number <= this.count) return number
    this.lengths.set(number, length)
    this.#quick.set(number, text.quick(0, length))
    this.#heads.set(number, headOf(text, 0, headSize(length)))
    return ++this.count
  }

  /** 0 if the range is none of the texts. */
  numberOf(within: HashedBytes, from = 0, to = within.bytes.length): number {
    return this.#numbers.get(within.hash(from, to))
  }

  isAt(number: number, within: HashedBytes, at: number): boolean {
    const end = at + this.lengths.get(number)
    return within.quick(at, end) === (this.#quick.get(number) | 0) && this.numberOf(within, at, end) === number
  }

  /** Chooses the texts that `startingAt` has to find. */
  seek(isSought: (number: number) => boolean): void {
    const [sought, sizes] = [new Float64Array(this.count), new Set<number>()]
    this.#hasHead = new Uint8Array(2 ** (HEAD_BITS - 3))
    let count = 0
    for (let number = 1; number <= this.count; number++) {
      const [head, length] = [this.#heads.get(number), this.lengths.get(number)]
      if (length >= LENGTHS || !isSought(number)) continue
      sought[count++] = head * LENGTHS + length
      sizes.add(headSize(length))
      this.#hasHead[head >> 3]! |= 1 << (head & 7)
    }
    this.#sought = sought
      .subarray(0, count)
      .sort()
      .filter((each, i, all) => each !== all[i - 1])
    this.#headSizes = [...sizes]
  }

  /** Undefined where there is none, as at most places. */
  startingAt(within: HashedBytes, at: number): number[] | undefined {
    const [sought, room] = [this.#sought, within.bytes.length - at]
    let found: number[] | undefined
    for (const size of this.#headSizes) {
      if (size > room) continue
      const head = headOf(within, at, size)
      if (!(this.#hasHead[head >> 3]! & (1 << (head & 7)))) continue
      const first = head * LENGTHS
      for (let i = firstWhere(0, sought.length, (j) => sought[j]! >= first); i < sought.length; i++) {
        const length = sought[i]! - first
        if (length > room || length >= LENGTHS) break
        const number = this.numberOf(within, at, at + length)
        if (number) (found ??= []).push(number)
      }
    }
    return found
  }
}

function headSize(length: number): number {
  return HEADS.find((size) => size <= length)!
}

function headOf(text: HashedBytes, at: number, size: number): number {
  return text.quick(at, at + size) >>> (32 - HEAD_BITS)
}
