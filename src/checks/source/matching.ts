import { speakerOf } from '../../batches/ends.js'
import { firstWhere } from '../../core/bisect.js'
import { specialIdsOf } from '../../tokenizers/pieces.js'
import type { TokenText } from '../../tokenizers/token-text.js'
import { Numbers } from '../common/tables.js'
import { HashedBytes } from './fingerprints.js'
import { AROUND, Leftovers } from './leftovers.js'
import { MOST_MARKUP, type Span } from './loose-parts.js'
import type { Oddity } from './oddities.js'
import type { Sequence } from './sequences.js'
import type { SourceIndex } from './source-index.js'
import { WholeConversations, type Whole } from './whole-conversations.js'
import { LONGEST_BY_CHANCE, skipSpace, wholeDocuments } from './whole-documents.js'

/** From which position of its row a sequence holds which example. 0 is text that is not known. */
export interface Origin {
  start: number
  example: number
  isWhole: boolean
}

export interface Matched {
  origins: Origin[]
  bytes: number
  /** It ends in a special token, or in whitespace after one. */
  isFinished: boolean
  holdsSeveral: boolean
}

/** Repeats that come after this share of the source may be the next epoch of an endless loader. */
const EARLY = 0.75
/** In bytes. No template ends a conversation with more. */
const LONGEST_ENDING = 48

/** What the trainer has got so far: how often each example came whole, and the text that is left over. */
export class Matching {
  readonly leftovers = new Leftovers()
  readonly seen = new Numbers()
  readonly seenEarly = new Numbers()
  /** Of those, the times when it may have been a piece of another example. */
  readonly seenInDoubt = new Numbers()
  /** The text of such documents, where they end a row of several, or came too often. */
  readonly spareTexts = new Set<string>()
  /** The sequence with its first copy too many. */
  readonly surplusIn = new Numbers()
  /** By example, where leftovers hold a text that it alone has. */
  readonly sightings = new Map<number, { leftover: number; at: number; text: number }[]>()
  readonly oddities = new Map<number, { oddity: Oddity; sequence: number }>()
  /** The bytes of the source's text that have come, at least. With markup, there were `#allBytes`. */
  given = 0
  #allBytes = 0
  /** The first sequence that was not early. */
  lateFrom = Infinity
  repeatsEarly = false
  readonly counts = { sequences: 0, neighbours: 0, neighboursInSource: 0 }
  readonly #hashed = new HashedBytes()
  readonly #conversations: WholeConversations
  readonly #specialIds: Set<number>
  #current!: { sequence: Sequence; starts: Uint32Array; isFinished: boolean; number?: number }

  constructor(
    readonly index: SourceIndex,
    readonly text: TokenText,
  ) {
    this.#conversations = new WholeConversations(index, this.#hashed, (example) => this.lacks(example) > 0)
    this.#specialIds = specialIdsOf(text.tokenizer)
  }

  /** How many copies of an example have not come whole. */
  lacks(example: number): number {
    return this.index.copies.get(example) - this.seen.get(example)
  }

  async add(sequence: Sequence): Promise<Matched> {
    const { bytes, starts } = await this.text.ofIds(sequence.ids)
    this.#hashed.set(bytes)
    const { ids } = sequence
    const endsInSpace = skipSpace(bytes, starts[ids.length - 1]!, bytes.length) >= bytes.length
    const isFinished = this.#specialIds.has(ids[ids.length - (endsInSpace ? 2 : 1)]!)
    this.#current = { sequence, starts, isFinished }
    if (this.#allBytes >= EARLY * this.index.total.bytes)
      this.lateFrom = Math.min(this.lateFrom, this.leftovers.sequences.count + 1)
    this.#allBytes += bytes.length
    const found = this.index.kind === 'document' ? this.#addDocuments() : this.#addConversations()
    const origins = found
      .sort((a, b) => a.start - b.start)
      .filter((each, i) => each.isWhole || each.example !== found[i - 1]?.example)
      .map((each, i) => ({ ...each, start: sequence.start + (i === 0 ? 0 : this.#tokenAt(each.start)) }))

    const { counts } = this
    counts.sequences++
    for (const [i, { example, isWhole }] of origins.entries()) {
      if (!isWhole || !origins[i - 1]?.isWhole) continue
      counts.neighbours++
      if (origins[i - 1]!.example === example - 1) counts.neighboursInSource++
    }
    return {
      origins,
      bytes: bytes.length,
      isFinished,
      holdsSeveral: found.length > 1 && (origins.length > 1 || origins[0]!.example === 0),
    }
  }

  /** The first that is noticed of an example stays, unless it is only a warning. */
  notice(example: number, oddity: Oddity, sequence = this.#sequenceNumber()): void {
    if ((this.oddities.get(example)?.oddity ?? 'earlier reasoning') === 'earlier reasoning')
      this.oddities.set(example, { oddity, sequence })
  }

  #addDocuments(): Origin[] {
    const { sequence, starts } = this.#current
    const { bytes } = this.#hashed
    const [ranges, spelled]: [Span[], Map<number, number>] = [[[0, bytes.length]], new Map()]
    for (let i = 0; i < sequence.ids.length; i++) {
      if (!this.#specialIds.has(sequence.ids[i]!)) continue
      if (!this.text.separators.has(sequence.ids[i]!)) spelled.set(starts[i]!, starts[i + 1]!)
      else ranges[ranges.push([starts[i + 1]!, bytes.length]) - 2]![1] = starts[i]!
    }
    const origins: Origin[] = []
    for (const [from, to] of ranges) {
      const wholes = wholeDocuments(this.index.texts, this.#hashed, [from, to], spelled)
      let at = from
      const keepUntil = (end: number): void => {
        if (skipSpace(bytes, at, end) >= end || spelled.get(at) === end) return
        const place = (end === bytes.length ? AROUND.last : 0) | (origins.length > 0 ? AROUND.follows : 0)
        const isEnclosed = this.#tokenAt(from) > 1 && sequence.ids.length - this.#tokenAt(to) > 1
        const around =
          AROUND.openStart |
          AROUND.openEnd |
          (wholes.length > 0 ? AROUND.attached : isEnclosed ? AROUND.enclosed : 0) |
          place
        this.#keep([at, end], around, this.#tokenAt(end) - this.#tokenAt(at))
        this.given += end - at
        origins.push({ start: at, example: 0, isWhole: false })
      }
      for (const whole of wholes) {
        const [[start, end]] = whole.spans as [Span]
        keepUntil(start)
        const isAtEdge = end - start < LONGEST_BY_CHANCE && (from === 0 || to === bytes.length)
        this.#count(whole, whole.isNested || isAtEdge)
        if (
          (isAtEdge && ranges.length > 2) ||
          (this.lacks(whole.example) < 0 && this.seenInDoubt.get(whole.example) > 0)
        )
          this.spareTexts.add(bytes.toString('latin1', start, end))
        origins.push({ start, example: whole.example, isWhole: true })
        at = end
      }
      keepUntil(to)
    }
    return origins
  }

  #addConversations(): Origin[] {
    const { ids, side, isLabelled } = this.#current.sequence
    const { bytes } = this.#hashed
    const { wholes, sightings } = this.#conversations.find(side)
    const origins: Origin[] = []
    const keepBetween = (before: Whole | undefined, after: Whole | undefined): void => {
      const [from, to] = [before?.spans.at(-1)![1] ?? 0, after ? startOf(after) : bytes.length]
      const isStructured = before?.isStructured || after?.isStructured
      const around =
        (!before || before.isNested ? AROUND.openStart : 0) |
        (!after || after.isNested ? AROUND.openEnd : 0) |
        (before || after ? AROUND.attached : 0) |
        (isStructured ? AROUND.structured : 0) |
        (after ? 0 : AROUND.last) |
        (this.#current.isFinished ? AROUND.finished : 0) |
        (before ? AROUND.follows : 0)
      const isNew = from < to && this.#keep([from, to], around, ids.length) === 1
      if (!isNew && (before || after)) return
      const usual = this.index.total.bytes / this.index.total.examples
      if (!isStructured) this.given += ((to - from) * usual) / (usual + MOST_MARKUP)
      const opens =
        !before && (this.#specialIds.has(ids[0]!) || speakerOf(bytes.toString('latin1', 0, 64)) !== undefined)
      if (!opens && !isStructured && !after !== !before && to - from > LONGEST_ENDING)
        origins.push({ start: before ? from + LONGEST_ENDING / 2 : 0, example: 0, isWhole: false })
      const firstFrom = (at: number): number => firstWhere(0, sightings.length, (i) => sightings[i]![0] >= at)
      for (const [at, text] of sightings.slice(firstFrom(from), firstFrom(to))) {
        const [example, place] = [
          this.index.lastUser.get(text),
          { leftover: this.leftovers.count, at: at - from, text },
        ]
        origins.push({ start: at, example, isWhole: false })
        if (isNew && !this.sightings.get(example)?.push(place)) this.sightings.set(example, [place])
      }
    }
    for (const [i, whole] of wholes.entries()) {
      const { example, spans } = whole
      keepBetween(wholes[i - 1], whole)
      for (const [j, [start]] of whole.isStructured ? [] : spans.entries())
        if (j > 0 && spans[j - 1]![1] < start)
          this.#keep([spans[j - 1]![1], start], AROUND.attached | (whole.isNested ? 0 : AROUND.inner), ids.length)
      this.#count(whole, whole.isNested)
      if (whole.oddity) this.notice(example, whole.oddity)
      if (side && side !== (this.index.sideOf(example) ?? side))
        this.notice(example, isLabelled ? 'flipped' : 'swapped')
      origins.push({ start: startOf(whole), example, isWhole: true })
    }
    keepBetween(wholes.at(-1), undefined)
    return origins
  }

  #count({ example, spans }: Whole, isInDoubt = false): void {
    const addTo = (numbers: Numbers): void => numbers.set(example, numbers.get(example) + 1)
    addTo(this.seen)
    if (this.lateFrom === Infinity) addTo(this.seenEarly)
    if (isInDoubt) addTo(this.seenInDoubt)
    if (this.lacks(example) === -1) this.surplusIn.set(example, this.#sequenceNumber())
    this.repeatsEarly ||=
      !isInDoubt && this.#current.isFinished && this.lacks(example) < 0 && this.lateFrom === Infinity
    for (const [start, end] of spans) this.given += end - start
  }

  #keep(span: Span, around: number, tokens: number): number {
    const position = this.#current.sequence.start + this.#tokenAt(span[0])
    return this.leftovers.add(this.#hashed, span, around, { sequence: this.#sequenceNumber(), position, tokens })
  }

  #sequenceNumber(): number {
    return (this.#current.number ??= this.leftovers.sequences.add(this.#current.sequence.location))
  }

  #tokenAt(byte: number): number {
    const { starts } = this.#current
    return firstWhere(0, starts.length, (i) => starts[i]! > byte) - 1
  }
}

function startOf({ spans }: Whole): number {
  return spans.reduce((first, [start]) => Math.min(first, start), Infinity)
}
