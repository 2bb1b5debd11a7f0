import { showAround } from '../../batches/batch.js'
import { createContext, type RunContext } from '../../core/context.js'
import { Faults } from '../../core/faults.js'
import type { Location } from '../../core/location.js'
import { figure } from '../../core/numbers.js'
import { Tally } from '../../core/tally.js'
import { Mismatch } from '../../io/arrays/errors.js'
import type { Values } from '../../io/arrays/values.js'
import { readShard } from '../../io/shards/read.js'
import type { Piece, Shard } from '../../io/shards/shard.js'
import { IdSample } from '../foreign-tokens/sample.js'
import { stretchesOfShard } from '../foreign-tokens/stretches.js'
import { whyNoId } from '../id-range/check.js'
import { noResult, type ScanOptions, type ShardResult } from './result.js'
import { Search } from './search.js'
import { ZeroRuns } from './zeros.js'

/** Each has memory that is slow to make and to free. */
const idleSearches: Search[] = []

/** Reads one shard whole. Its arguments and its result are plain data, so it can run elsewhere. */
export async function scanShard(
  shard: Shard,
  options: ScanOptions,
  context: RunContext = createContext(),
): Promise<ShardResult> {
  const search = idleSearches.pop() ?? new Search()
  const scanner = new Scanner(shard.name, options)
  const zeros = new ZeroRuns(shard.name, options)
  const sample = options.sampling && new IdSample(options.sampling)
  const stretchesOf = stretchesOfShard(shard.name, options.eosId !== null)
  const [notes, faults] = [new Set<string>(), new Faults()]
  try {
    for await (const piece of readShard(shard, { ...context, notes, faults }, search)) {
      const { places, hasZeros } = search.find(piece.ids, options.vocabularySize, scanner.delimiterOf(piece))
      scanner.add(piece, places)
      zeros.add(piece, hasZeros)
      sample?.add(stretchesOf(piece))
      context.progress.done += piece.ids.length
    }
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error
    const { location, problem, advice, reason } = error
    if (reason)
      return { ...noResult(shard.name), mismatch: { location, note: problem }, advice: { cause: reason, fix: advice! } }
    return { ...noResult(shard.name), mismatch: { location, note: advice ? `${problem} ${advice}` : problem } }
  } finally {
    idleSearches.push(search)
  }
  return {
    ...scanner.result,
    unfilled: zeros.finish(),
    sample: sample?.toJSON(),
    notes: [...notes],
    faults: faults.counts(),
  }
}

/** A place that no id follows. */
const NONE = -2

/** Judges the ids both as parts that are documents and as a run that delimiters divide. The merge takes one view. */
class Scanner {
  readonly result: ShardResult<Tally>
  private delimiter: number
  /** Where the current part starts, and its first id, and its latest ones before this piece. */
  private start = 0
  private first = NaN
  private tail: number[] = []
  private lastDelimiter = NONE
  /** Delimiters that directly follow another. At the end of a row they are padding. */
  private repeats = 0
  private hasOutside = false

  constructor(
    private readonly file: string,
    private readonly options: ScanOptions,
  ) {
    this.result = noResult(file)
    this.delimiter = options.eosId ?? NaN
  }

  delimiterOf({ opener }: Piece): number {
    // Llama 3's shards of llm.c open each document with BOS, whose id is just below those of its end tokens.
    if (opener !== undefined && this.delimiter > opener && this.delimiter < opener + 256) this.delimiter = opener
    return this.delimiter
  }

  /** `places` are those of the delimiter and of what is no id. */
  add({ ids, dtype, ends, parts, lossMask, chunks }: Piece, places: Int32Array): void {
    const { result } = this
    if (parts) result.kind = parts
    if (lossMask) result.masked = true
    if (chunks) result.chunks = chunks
    if (!result.dtypes.includes(dtype)) result.dtypes.push(dtype)
    const offset = result.tokens
    let [from, next] = [0, 0]
    for (let part = 0; part <= ends.length; part++) {
      const to = part < ends.length ? ends[part]! - offset : ids.length
      if (from < to && offset + from === this.start) this.first = ids[from]!
      for (; next < places.length && places[next]! < to; next++) this.meet(ids, places[next]!, offset)
      if (part < ends.length) this.endPart(offset + to, ids, from, to)
      else this.tail = this.tailWith(ids, from, to)
      from = to
    }
    result.tokens += ids.length
    if (!parts) this.countRepeats()
  }

  private tailWith(ids: Values, from: number, to: number): number[] {
    return [...this.tail, ...ids.subarray(Math.max(from, to - 4), to)].slice(-4)
  }

  private meet(ids: Values, place: number, offset: number): void {
    const { result } = this
    const at = offset + place
    if (ids[place] === this.delimiter) {
      if (at === this.lastDelimiter + 1) this.repeats++
      else {
        if (this.repeats > 0) this.countRepeats()
        result.delimiters++
      }
      this.lastDelimiter = at
      if (!result.kind) this.hasOutside = false
    } else if (!this.hasOutside) this.addOutside(ids, place, at)
  }

  private addOutside(ids: Values, place: number, at: number): void {
    this.hasOutside = true
    this.result.outside.add(this.locate(at), () => ({
      note: `${whyNoId(ids[place]!)}${this.result.kind ? `, at token ${figure(at)} of the file` : ''}`,
      evidence: { ids: showAround(ids, place) },
    }))
  }

  private countRepeats(): void {
    for (; this.repeats > 0; this.repeats--) {
      const at = this.lastDelimiter - this.repeats + 1
      this.result.delimiters++
      this.result.doubled.add(this.locate(at), () => ({ note: 'an end token directly after another' }))
    }
  }

  /** `ids[from..to]` is what this piece has of the part. */
  private endPart(end: number, ids: Values, from: number, to: number): void {
    const { result, delimiter, first } = this
    const length = end - this.start
    const ended = this.lastDelimiter === end - 1
    if (length === 0 || (ended && (length === 1 || (length === 2 && first === this.options.bosId))))
      this.addEmpty(length)
    else {
      if (first === delimiter) result.opened++
      if (!ended && !Number.isNaN(delimiter)) this.addUnended(end, ids, from, to)
    }
    if (!ended) this.countRepeats()
    if (length > result.longest) [result.longest, result.atLongest] = [length, 0]
    if (length === result.longest) result.atLongest++
    result.parts++
    this.start = end
    if (this.tail.length > 0) this.tail = []
    this.repeats = 0
    this.lastDelimiter = NONE
    this.hasOutside = false
  }

  private addEmpty(length: number): void {
    const { file, result } = this
    const isRest = length === 1 && this.isChunkEdge(this.start)
    result[isRest ? 'rests' : 'empty'].add({ file, row: result.parts }, () => ({
      note: length === 0 ? 'no token' : 'no token of text',
    }))
  }

  private addUnended(end: number, ids: Values, from: number, to: number): void {
    const { file, result } = this
    result[this.isChunkEdge(end) ? 'cut' : 'unended'].add({ file, row: result.parts }, () => ({
      evidence: { 'Ends in': `${end - this.start > 4 ? '… ' : ''}${this.tailWith(ids, from, to).join(' ')}` },
    }))
  }

  private isChunkEdge(at: number): boolean {
    return at % (this.result.chunks?.size ?? NaN) === 0
  }

  private locate(at: number): Location {
    const { file, result } = this
    return result.kind ? { file, row: result.parts, position: at - this.start } : { file, position: at }
  }
}
