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

/** Reads one shard whole. Its arguments and its result are plain data, so it can run elsewhere. */
export async function scanShard(
  shard: Shard,
  options: ScanOptions,
  context: RunContext = createContext(),
): Promise<ShardResult> {
  const scanner = new Scanner(shard.name, options)
  const zeros = new ZeroRuns(shard.name, options)
  const sample = options.sampling && new IdSample(options.sampling)
  const stretchesOf = stretchesOfShard(shard.name, options.eosId !== null)
  const [notes, faults] = [new Set<string>(), new Faults()]
  try {
    for await (const piece of readShard(shard, { ...context, notes, faults })) {
      scanner.add(piece)
      zeros.add(piece)
      sample?.add(stretchesOf(piece))
      context.progress.done += piece.ids.length
    }
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error
    const { location, problem, advice, reason } = error
    if (reason)
      return { ...noResult(shard.name), mismatch: { location, note: problem }, advice: { cause: reason, fix: advice! } }
    return { ...noResult(shard.name), mismatch: { location, note: advice ? `${problem} ${advice}` : problem } }
  }
  return {
    ...scanner.result,
    unfilled: zeros.finish(),
    sample: sample?.toJSON(),
    notes: [...notes],
    faults: faults.counts(),
  }
}

/** Judges the ids both as parts that are documents and as a run that delimiters divide. The merge takes one view. */
class Scanner {
  readonly result: ShardResult<Tally>
  private delimiter: number
  private readonly search = new Search()
  /** Where the current part starts, and its first and latest ids. */
  private start = 0
  private first = NaN
  private tail: number[] = []
  private lastDelimiter = -Infinity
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

  add({ ids, dtype, ends, parts, opener, lossMask, chunks }: Piece): void {
    const { result } = this
    // Llama 3's shards of llm.c open each document with BOS, whose id is just below those of its end tokens.
    if (opener !== undefined && this.delimiter > opener && this.delimiter < opener + 256) this.delimiter = opener
    if (parts) result.kind = parts
    if (lossMask) result.masked = true
    if (chunks) result.chunks = chunks
    if (!result.dtypes.includes(dtype)) result.dtypes.push(dtype)
    this.search.load(ids, this.options.vocabularySize, this.delimiter)
    const offset = result.tokens
    let from = 0
    for (const end of ends) {
      this.scan(ids, from, (from = end - offset), offset)
      this.endPart(end)
    }
    this.scan(ids, from, ids.length, offset)
    result.tokens += ids.length
    if (!parts) this.countRepeats()
  }

  private scan(ids: Values, from: number, to: number, offset: number): void {
    if (from === to) return
    const { result, delimiter } = this
    if (offset + from === this.start) this.first = ids[from]!
    for (let i = Math.max(from, to - 4); i < to; i++) if (this.tail.push(ids[i]!) > 4) this.tail.shift()
    for (let i = from; (i = this.search.next(i, to)) < to; i++) {
      const [id, at] = [ids[i]!, offset + i]
      if (id === delimiter) {
        if (at === this.lastDelimiter + 1) this.repeats++
        else {
          this.countRepeats()
          result.delimiters++
        }
        this.lastDelimiter = at
        if (!result.kind) this.hasOutside = false
      } else if (!this.hasOutside) {
        this.hasOutside = true
        result.outside.add(this.locate(at), () => ({
          note: `${whyNoId(id)}${result.kind ? `, at token ${figure(at)} of the file` : ''}`,
          evidence: { ids: showAround(ids, i) },
        }))
      }
    }
  }

  private countRepeats(): void {
    for (; this.repeats > 0; this.repeats--) {
      const at = this.lastDelimiter - this.repeats + 1
      this.result.delimiters++
      this.result.doubled.add(this.locate(at), () => ({ note: 'an end token directly after another' }))
    }
  }

  private endPart(end: number): void {
    const { result, delimiter, first, tail } = this
    const length = end - this.start
    const location = { file: this.file, row: result.parts }
    const chunkSize = result.chunks?.size ?? NaN
    const ended = tail.at(-1) === delimiter
    if (length === 0 || (ended && (length === 1 || (length === 2 && first === this.options.bosId)))) {
      const isRest = length === 1 && this.start % chunkSize === 0
      result[isRest ? 'rests' : 'empty'].add(location, () => ({ note: length === 0 ? 'no token' : 'no token of text' }))
    } else {
      if (first === delimiter) result.opened++
      if (!ended && !Number.isNaN(delimiter))
        result[end % chunkSize === 0 ? 'cut' : 'unended'].add(location, () => ({
          evidence: { 'Ends in': `${length > 4 ? '… ' : ''}${tail.join(' ')}` },
        }))
    }
    if (this.lastDelimiter < end - 1) this.countRepeats()
    if (length > result.longest) [result.longest, result.atLongest] = [length, 0]
    if (length === result.longest) result.atLongest++
    result.parts++
    this.start = end
    this.tail = []
    this.repeats = 0
    this.lastDelimiter = -Infinity
    this.hasOutside = false
  }

  private locate(at: number): Location {
    const { file, result } = this
    return result.kind ? { file, row: result.parts, position: at - this.start } : { file, position: at }
  }
}
