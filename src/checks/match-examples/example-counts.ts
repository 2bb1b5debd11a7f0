import { scramble } from '../common/hash.js'
import { SpanHashes } from '../common/span-hashes.js'
import { HashTable, Locations, Numbers, type Hash } from '../common/tables.js'
import type { Compared, UnpaddedDocument } from './examples.js'

const NO_DOCUMENT: Hash = { a: 0, b: 0, c: 0 }

/** How often each distinct example is still wanted, by a hash of its ids and masks. They are numbered from 1. */
export class ExampleCounts {
  /** Of the first copy of each. */
  readonly locations = new Locations()
  /** Of all of them together. */
  wanted = 0
  private readonly counts = new Numbers()
  private readonly whole = new HashTable()
  /** Without a last token that may be padding. */
  private readonly shortened = new HashTable()
  private readonly lengths = new Set<number>()
  private longest = 0
  private readonly spans = new SpanHashes()

  constructor(private readonly withMasks: boolean) {}

  /** The hash of all of it, and then those without a last token that may be padding. */
  hashesOf(example: Compared): Hash[] {
    return example.reduce(
      (before, document) => {
        const { ids, mayEndInPadding } = document
        const ends = mayEndInPadding ? [ids.length, ids.length - 1] : [ids.length]
        this.read(document)
        return before.flatMap((hash) => ends.map((end) => this.hash(hash, ids, 0, end)))
      },
      [NO_DOCUMENT],
    )
  }

  add(example: Compared): void {
    const [hash, ...others] = this.hashesOf(example)
    const number = this.whole.add(hash!, this.locations.count + 1)
    const [{ location, ids, mayEndInPadding }] = example
    if (number > this.locations.count) this.locations.add(location)
    for (const other of others) this.shortened.add(other, number)
    this.lengths.add(ids.length).add(mayEndInPadding ? ids.length - 1 : ids.length)
    this.longest = Math.max(this.longest, ids.length)
    this.change(number, 1)
  }

  /** The number of an example with one of these hashes, if possible of one that is still wanted. 0 for none. */
  find(hashes: Hash[]): number {
    const found = hashes.flatMap((hash) => [this.whole.get(hash), this.shortened.get(hash)])
    return found.find((number) => this.countOf(number) > 0) ?? Math.max(...found)
  }

  countOf(number: number): number {
    return this.counts.get(number)
  }

  /** Counts one copy off. False if none was wanted. */
  take(number: number): boolean {
    if (this.countOf(number) === 0) return false
    this.change(number, -1)
    return true
  }

  /** For a row that was packed with no word of where its documents start: the examples that it consists of, if it does. */
  split(document: UnpaddedDocument): { number: number; from: number; to: number }[] | undefined {
    const { ids, mayEndInPadding } = document
    const parts: { number: number; from: number; to: number }[] = []
    this.read(document)
    for (let from = 0, to = 0; from < ids.length; from = to) {
      let number = 0
      for (to = Math.min(ids.length, from + this.longest); to > from; to--)
        if (this.lengths.has(to - from) && (number = this.find([this.hash(NO_DOCUMENT, ids, from, to)]))) break
      if (number === 0) return mayEndInPadding && from === ids.length - 1 && from > 0 ? parts : undefined
      parts.push({ number, from, to })
    }
    return parts
  }

  private change(number: number, by: number): void {
    this.counts.set(number, this.countOf(number) + by)
    this.wanted += by
  }

  private read({ ids, trained }: UnpaddedDocument): void {
    this.spans.read(this.withMasks && trained ? ids.map((id, i) => (trained[i] ? id : ~id)) : ids)
  }

  /** Of the documents `before`, and then a span of the one that was read. The mask of its first token is left out. */
  private hash(before: Hash, ids: number[], from: number, to: number): Hash {
    const { a, b, c } = this.spans.hash(Math.min(from + 1, to), to)
    return {
      a: (scramble(before.a ^ ids[from]!) + a) | 0,
      b: (scramble(before.b) + b) | 0,
      c: (scramble(before.c) + c) | 0,
    }
  }
}
