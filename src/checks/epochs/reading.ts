import { createHash } from 'node:crypto'
import { locate, type Batch } from '../../batches/batch.js'
import type { Place } from '../../core/location.js'
import { plural, sum } from '../../core/numbers.js'
import { hashOf, HashTable, Locations } from '../common/tables.js'
import { Content } from './content.js'

/** Which batches `describeLoader` asks for. */
export interface LoaderCall {
  /** From 0. */
  rank: number
  ranks: number
  /** From 0. */
  epoch: number
  /** Only the batches that follow so many, as after a checkpoint. Undefined for an unbroken run. */
  resumeAfter?: number
}

/** Gives equal tokens the same number, from 1, in all readings of a loader. */
export class Numbering {
  private readonly hashes = new HashTable()
  private count = 0

  of(tokens: Int32Array): number {
    const number = this.hashes.add(hashOf(createHash('sha256').update(tokens)), this.count + 1)
    this.count = Math.max(this.count, number)
    return number
  }
}

/** What one rank got in one epoch, without its tokens. A sequence is a row, or a document of a packed row. */
export class Reading {
  /** The number of each sequence and of each row, in their order. */
  readonly sequences: number[] = []
  readonly rows: number[] = []
  readonly lengths: number[] = []
  /** How many rows each batch has. */
  readonly batchSizes: number[] = []
  readonly content = new Content()
  readonly most = { inRow: { sequences: 0, tokens: 0 }, inBatch: { sequences: 0, tokens: 0 } }
  tokens = 0
  /** How many workers each make batches of a stream of their own. */
  streams = 1
  private readonly rowOfSequence: number[] = []
  private readonly locations = new Locations()

  constructor(
    readonly call: LoaderCall,
    /** `rank 1, epoch 0`. */
    readonly name: string,
    /** The user took only some of its batches. */
    readonly isPart: boolean,
  ) {}

  add(batch: Batch, rows: Int32Array[][], numbering: Numbering): void {
    const before = { sequences: this.sequences.length, tokens: this.tokens }
    for (const [row, documents] of rows.entries()) {
      const start = { sequences: this.sequences.length, tokens: this.tokens }
      for (const tokens of documents) {
        this.sequences.push(numbering.of(tokens))
        this.lengths.push(tokens.length)
        this.rowOfSequence.push(this.rows.length)
        this.content.add(tokens)
        this.tokens += tokens.length
      }
      const own = this.sequences.slice(start.sequences)
      // Negative, so that a list of sequences is never taken for one of tokens.
      this.rows.push(own.length === 1 ? own[0]! : numbering.of(Int32Array.from(own, (number) => -number)))
      this.locations.add(locate(batch, row))
      this.raise(this.most.inRow, start)
    }
    this.batchSizes.push(rows.length)
    this.raise(this.most.inBatch, before)
  }

  placeOf(sequence: number): Place {
    return { ...this.locations.get(this.rowOfSequence[sequence]! + 1), note: this.name }
  }

  /** Each batch, as text that is equal where their rows are. */
  batches(): string[] {
    let end = 0
    return this.batchSizes.map((size) => this.rows.slice(end, (end += size)).join())
  }

  private raise(most: Amount, since: Amount): void {
    most.sequences = Math.max(most.sequences, this.sequences.length - since.sequences)
    most.tokens = Math.max(most.tokens, this.tokens - since.tokens)
  }
}

export interface Amount {
  sequences: number
  tokens: number
}

/** The readings of all ranks. */
export type Epoch = readonly Reading[]

/** One sequence of a reading. */
export type Spot = [reading: Reading, sequence: number]

export function* spotsOf(epoch: Epoch): Generator<Spot> {
  for (const reading of epoch) for (let i = 0; i < reading.sequences.length; i++) yield [reading, i]
}

export function countSequences(readings: readonly Reading[]): number {
  return sum(readings, ({ sequences }) => sequences.length)
}

export function countEach(numbers: Iterable<number>): Map<number, number> {
  const counts = new Map<number, number>()
  for (const number of numbers) counts.set(number, (counts.get(number) ?? 0) + 1)
  return counts
}

/** The part of a summary that says how much was read. */
export function amountRead(epochs: readonly Epoch[]): { checked: number; read: string } {
  const all = epochs.flat()
  const [checked, batches] = [countSequences(all), sum(all, ({ batchSizes }) => batchSizes.length)]
  const from = `${all.some(({ isPart }) => isPart) ? 'a part of ' : ''}${plural(epochs.length, 'epoch')}`
  return {
    checked,
    read: `${plural(checked, 'sequence')} in ${plural(batches, 'batch')} from ${from} on ${plural(epochs[0]!.length, 'rank')}`,
  }
}
