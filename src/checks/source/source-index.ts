import { ValueHash } from '../common/hash.js'
import { HashTable, Locations, Numbers } from '../common/tables.js'
import { Fingerprints, HashedBytes } from './fingerprints.js'
import { NULL } from './oddities.js'
import { isInOrder, PART_KINDS, SIDES, type Example, type PartKind, type Side } from './parts.js'
import type { RowKind, SourceRow, SpelledPart } from './source-rows.js'

/** A part of which only the fingerprint is left. */
export interface KnownPart {
  kind: PartKind
  text: number
  length: number
  isSpaced?: boolean
}

/** Shorter texts turn up by chance. */
export const DISTINCTIVE = 16
/** A part without a fixed place leads to its example only if that many share each of the others. */
const LOOSE_ANCHOR_COST = 32

/** The distinct examples of a source, numbered from 1, without their text. A document's number is that of its text. */
export class SourceIndex {
  kind: RowKind = 'document'
  rows = 0
  files = 0
  /** Of all its examples, with their repeats. */
  readonly total = { examples: 0, bytes: 0 }
  readonly texts = new Fingerprints()
  /** For each example: how often the source has it, and where first. */
  readonly copies = new Numbers()
  readonly locations = new Locations()
  /** For each example, the bytes that a template may print beside its parts. */
  readonly structured = new Numbers()
  /** For each text: in how many examples it is, and the last of them. */
  readonly users = new Numbers()
  readonly lastUser = new Numbers()
  /** Lists of the examples that have a text as their rarest: the first for each text, and the next for each example. */
  readonly firstAnchored = new Numbers()
  readonly nextAnchored = new Numbers()
  readonly #examples = new HashTable()
  readonly #pairs = new HashTable()
  readonly #sides = new Numbers()
  readonly #withNull = new Numbers()
  /** Two numbers for each part, its text and its traits, and for each example where its parts end. */
  readonly #parts = new Numbers()
  readonly #partsEnd = new Numbers()
  readonly #hashed = new HashedBytes()
  readonly #hash = new ValueHash()
  #file: string | undefined

  get count(): number {
    return this.locations.count
  }

  add({ kind, location, examples }: SourceRow): void {
    this.kind = kind
    if (this.rows++ === 0 || location.file !== this.#file) this.files++
    this.#file = location.file
    const numbers = examples.map((example) => {
      const texts = example.parts.map(({ bytes }) => this.texts.add(this.#hashed.set(bytes)))
      const number = kind === 'document' ? texts[0]! : this.#examples.add(this.#keyOf(example, texts), this.count + 1)
      if (number > this.count && this.locations.add(location) && kind !== 'document') this.#store(example, texts)
      this.copies.set(number, this.copies.get(number) + 1)
      this.total.examples++
      for (const { bytes, kind: of } of example.parts) if (of !== 'earlier reasoning') this.total.bytes += bytes.length
      return number
    })
    if (numbers.length === 2) this.#pairs.add(this.#hash.of(numbers), 1)
  }

  /** Call when all rows are added. */
  finish(): void {
    if (this.kind === 'document') return this.texts.seek(() => true)
    for (let number = 1; number <= this.count; number++) {
      const rarity = (part: KnownPart): number =>
        this.users.get(part.text) * (part.length < DISTINCTIVE ? 4 : 1) * (isInOrder(part) ? 1 : LOOSE_ANCHOR_COST)
      const anchor = this.partsOf(number)
        .filter(({ kind }) => kind !== 'earlier reasoning')
        .reduce((best, part) => ((rarity(part) - rarity(best) || best.length - part.length) < 0 ? part : best))
      this.nextAnchored.set(number, this.firstAnchored.get(anchor.text))
      this.firstAnchored.set(anchor.text, number)
    }
    this.texts.seek((text) => this.firstAnchored.get(text) > 0 || this.texts.lengths.get(text) >= DISTINCTIVE)
  }

  /** For a later reading of the source. 0 if it has changed since. */
  numberOf(example: Example<SpelledPart>): number {
    const texts = example.parts.map(({ bytes }) => this.texts.numberOf(this.#hashed.set(bytes)))
    return this.kind === 'document' ? texts[0]! : this.#examples.get(this.#keyOf(example, texts))
  }

  partsOf(number: number): KnownPart[] {
    const known = (text: number, traits = 0): KnownPart => ({
      kind: PART_KINDS[traits >> 1]!,
      text,
      length: this.texts.lengths.get(text),
      isSpaced: traits % 2 === 1,
    })
    if (this.kind === 'document') return [known(number)]
    const parts: KnownPart[] = []
    for (let i = this.#partsEnd.get(number - 1); i < this.#partsEnd.get(number); i += 2)
      parts.push(known(this.#parts.get(i), this.#parts.get(i + 1)))
    return parts
  }

  sideOf(number: number): Side {
    return SIDES[this.#sides.get(number)]
  }

  /** Whether the source itself has a null in the example's JSON. */
  hasNull(number: number): boolean {
    return this.#withNull.get(number) > 0
  }

  arePair(chosen: number, rejected: number): boolean {
    return this.#pairs.get(this.#hash.of([chosen, rejected])) > 0
  }

  #keyOf({ parts, side }: Example<SpelledPart>, texts: number[]): ReturnType<ValueHash['of']> {
    return this.#hash.of(`${side} ${parts.map(({ kind }, i) => `${kind}${texts[i]}`).join()}`)
  }

  #store({ parts, side, structured = '' }: Example<SpelledPart>, texts: number[]): void {
    const number = this.count
    let end = this.#partsEnd.get(number - 1)
    for (const [i, text] of texts.entries()) {
      this.#parts.set(end++, text)
      this.#parts.set(end++, 2 * PART_KINDS.indexOf(parts[i]!.kind) + Number(parts[i]!.isSpaced))
      if (this.lastUser.get(text) !== number) this.users.set(text, this.users.get(text) + 1)
      this.lastUser.set(text, number)
    }
    this.#partsEnd.set(number, end)
    this.#sides.set(number, SIDES.indexOf(side))
    if (structured && [structured, ...parts.map(({ bytes }) => String(bytes))].some((each) => each.search(NULL) !== -1))
      this.#withNull.set(number, 1)
    this.structured.set(number, Buffer.byteLength(structured))
  }
}
