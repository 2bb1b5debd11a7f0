import type { Span } from '../../batches/padding.js'
import { letTimersRun } from '../../core/context.js'
import { SpanHashes } from '../common/span-hashes.js'
import { HashTable } from '../common/tables.js'
import type { TokenStream } from './token-stream.js'

/** Every span of one length in the smaller side. One that comes again is known by its first position. */
export class Grams {
  /** For each position: the first position of the span that starts there, or -1. */
  readonly firstOf: Int32Array
  /** By first position: how often each side has it. */
  readonly inSmaller: Uint32Array
  readonly inLarger: Uint32Array
  private readonly table = new HashTable()

  constructor(
    readonly length: number,
    positions: number,
  ) {
    this.firstOf = new Int32Array(positions).fill(-1)
    this.inSmaller = new Uint32Array(positions)
    this.inLarger = new Uint32Array(positions)
  }

  add(hashes: SpanHashes, from: number, isCopy: boolean): void {
    const first = (this.firstOf[from] = this.table.add(hashes.hash(from, from + this.length), from + 1) - 1)
    if (!isCopy) this.inSmaller[first]!++
  }

  /** The first position of the span that ends at `to` in another row, or -1. */
  find(hashes: SpanHashes, to: number): number {
    return this.table.get(hashes.hash(to - this.length, to)) - 1
  }
}

/** A document without the delimiters around it. */
export interface Whole {
  length: number
  /** Of each copy. */
  starts: number[]
}

/** What a row of the larger side has of the smaller. `at` is where, and below 0 in the row before. */
export interface Scanned {
  wholes: { whole: Whole; at: number }[]
  /** Each goes on for `count` runs. `from` is the first position of the first. */
  runs: { from: number; count: number; at: number }[]
}

/** In so many rows of the larger side a run is reported. */
const MOST_ROWS = 20

/** The smaller side's documents and long runs, and its short phrases, which tell what is common. */
export class TokenIndex {
  readonly phrases: Grams
  readonly runs: Grams
  private readonly wholes: Whole[] = []
  private readonly wholeNumbers = new HashTable()
  /** The lengths of the documents, by the phrase that they end in. */
  private readonly lengths = new Map<number, Set<number>>()
  private hasShortWholes = false
  private readonly reportedRows = new HashTable()
  private readonly hashes = new SpanHashes()

  constructor(
    readonly stream: TokenStream,
    run: number,
    readonly delimiters: ReadonlySet<number>,
  ) {
    this.phrases = new Grams(Math.min(run, Math.max(4, Math.min(32, Math.floor(run / 3)))), stream.ids.length)
    this.runs = new Grams(run, stream.ids.length)
  }

  async learn(signal: AbortSignal | undefined): Promise<void> {
    const { ids, isCut, documents } = this.stream
    const hashes = new SpanHashes().read(ids)
    // Copies of one document do not make it common.
    const copies = new Set(documents.filter((document) => !this.addWhole(hashes, document)))
    for (const span of isCut ? [[0, ids.length] as Span] : documents) {
      const isCopy = copies.has(span)
      for (let from = span[0]; from + this.phrases.length <= span[1]; from++) {
        if (from % 4096 === 0) await letTimersRun(signal)
        this.phrases.add(hashes, from, isCopy)
        if (from + this.runs.length <= span[1]) this.runs.add(hashes, from, isCopy)
      }
    }
    for (const { starts, length } of this.wholes) {
      if (length < this.phrases.length) this.hasShortWholes = true
      else {
        const last = this.phrases.firstOf[starts[0]! + length - this.phrases.length]!
        this.lengths.set(last, (this.lengths.get(last) ?? new Set<number>()).add(length))
      }
    }
  }

  /** `carried` is the end of the row before, where this one may go on from it. `starts` are those of its documents. */
  scan(own: number[], starts: number[], carried: number[]): Scanned {
    const { phrases, runs, hashes, delimiters } = this
    const [ids, before] = [carried.length > 0 ? carried.concat(own) : own, carried.length]
    const scanned: Scanned = { wholes: [], runs: [] }
    const edges = new Set([0, ...starts, own.length].map((at) => at + before))
    const opens = (at: number): boolean => edges.has(at) || delimiters.has(ids[at - 1]!)
    const closes = (at: number): boolean => edges.has(at) || delimiters.has(ids[at]!)
    const lookUp = (from: number, to: number): void => {
      const whole = from < 0 ? undefined : this.wholes[this.wholeNumbers.get(hashes.hash(from, to)) - 1]
      if (whole && ((opens(from) && closes(to)) || this.countsInside(whole)))
        scanned.wholes.push({ whole, at: from - before })
    }

    const isCopy = this.reportedRows.get(hashes.read(ids).hash(before, ids.length)) > 0
    for (let to = 1, streak = 0; to <= ids.length; to++) {
      if (this.hasShortWholes && to > before && closes(to))
        for (let from = to - 1; from >= 0 && to - from < phrases.length; from--) if (opens(from)) lookUp(from, to)
      const phrase = to < phrases.length ? -1 : phrases.find(hashes, to)
      streak = phrase === -1 ? 0 : streak + 1
      if (phrase === -1 || to <= before) continue
      if (!isCopy) phrases.inLarger[phrase]!++
      for (const length of this.lengths.get(phrase) ?? []) lookUp(to - length, to)
      const run = streak > runs.length - phrases.length ? runs.find(hashes, to) : -1
      if (run === -1 || runs.inLarger[run]!++ >= MOST_ROWS) continue
      const [last, at] = [scanned.runs.at(-1), to - runs.length - before]
      if (last && last.from + last.count === run && last.at + last.count === at) last.count++
      else scanned.runs.push({ from: run, count: 1, at })
    }
    if (scanned.runs.length > 0) this.reportedRows.add(hashes.hash(before, ids.length), 1)
    return scanned
  }

  /** A document of the larger side that is shorter than a run, where the smaller has it between two delimiters. */
  findPacked(own: number[], span: Span): { from: number; length: number; at: number } | undefined {
    const { phrases, delimiters, stream } = this
    const [at, end] = this.withoutDelimiters(own, span)
    const length = end - at
    if (length < phrases.length || length >= this.runs.length) return undefined
    const ids = own.slice(at, end)
    const hashes = this.hashes.read(ids)
    for (let to = phrases.length; to <= length; to++) {
      const phrase = phrases.find(hashes, to)
      if (phrase === -1) return undefined
      const from = phrase + phrases.length - to
      const isDelimited = [from - 1, from + length].every((i) => delimiters.has(stream.ids[i]!) || !(i in stream.ids))
      if (isDelimited && ids.every((id, i) => stream.ids[from + i] === id)) return { from, length, at }
    }
    return undefined
  }

  private withoutDelimiters(ids: ArrayLike<number>, [from, to]: Span): Span {
    while (from < to && this.delimiters.has(ids[from]!)) from++
    while (to > from && this.delimiters.has(ids[to - 1]!)) to--
    return [from, to]
  }

  /** A document as long as half a run counts also in the middle of another. */
  private countsInside({ starts: [from], length }: Whole): boolean {
    return length >= Math.max(this.runs.length / 2, this.phrases.length) && this.stream.isVaried(from!, from! + length)
  }

  /** False for a copy. */
  private addWhole(hashes: SpanHashes, span: Span): boolean {
    const [from, to] = this.withoutDelimiters(this.stream.ids, span)
    if (from === to) return true
    const number = this.wholeNumbers.add(hashes.hash(from, to), this.wholes.length + 1)
    return (this.wholes[number - 1] ??= { length: to - from, starts: [] }).starts.push(from) === 1
  }
}
