// What the sizes and the ends of the trainer's rows say of how it made them.
import type { LoaderFacts } from '../../core/entry.js'
import type { Matched } from './matching.js'
import type { ReadBatch } from './sequences.js'

/** In tokens. A full row may look shorter, where an EOS at its end is taken for padding. */
const SLACK = 2
/** For a shard that states its window in tokens. */
const BYTES_IN_TOKEN = 6

/** Of one loader. */
export class Shapes {
  batches = 0
  /** The numbers of rows, or for batches of one row the numbers of its documents. */
  readonly sizes = new Set<number>()
  readonly mostBytes = { inRow: 0, inBatch: 0 }
  isPacked = false
  /** What it says of itself. */
  facts?: LoaderFacts
  /** Of shards: their ids run on without rows. `window` is then the size of chunks that they were cut to, or 0. */
  flat?: { window: number }
  /** How many rows have each number of tokens. */
  readonly #widths = new Map<number, number>()
  /** In tokens: the longest sequence, and the longest sequence and row that end in plain text. */
  readonly #longest = { sequence: 0, unfinished: 0, unfinishedRow: 0 }
  readonly #firstIds = new Set<number>()
  #holdsSeveral = false

  add({ sequences, rows }: ReadBatch, matched: Matched[]): void {
    const longest = this.#longest
    const inRows = new Map<number, { tokens: number; bytes: number }>()
    for (const [i, { row, ids }] of sequences.entries()) {
      const { bytes, origins, isFinished, holdsSeveral } = matched[i]!
      const before = inRows.get(row) ?? { tokens: 0, bytes: 0 }
      inRows.set(row, { tokens: before.tokens + ids.length, bytes: before.bytes + bytes })
      longest.sequence = Math.max(longest.sequence, ids.length)
      if (!isFinished) {
        longest.unfinished = Math.max(longest.unfinished, ids.length)
        longest.unfinishedRow = Math.max(longest.unfinishedRow, before.tokens + ids.length)
      }
      if (this.#firstIds.size < 3) this.#firstIds.add(ids[0]!)
      this.#holdsSeveral ||= holdsSeveral
      this.isPacked ||= origins.filter(({ isWhole }) => isWhole).length > 1
    }
    this.batches++
    this.sizes.add(rows === 1 ? sequences.length : rows)
    this.isPacked ||= rows > 1 && sequences.length > rows
    let inBatch = 0
    for (const { tokens, bytes } of inRows.values()) {
      this.#widths.set(tokens, (this.#widths.get(tokens) ?? 0) + 1)
      this.mostBytes.inRow = Math.max(this.mostBytes.inRow, bytes)
      inBatch += bytes
    }
    this.mostBytes.inBatch = Math.max(this.mostBytes.inBatch, inBatch)
  }

  get #width(): number {
    return [...this.#widths.keys()].reduce((a, b) => Math.max(a, b), 0)
  }

  get #shortRows(): [short: number, all: number] {
    const [width, counts] = [this.#width, [...this.#widths]]
    return [
      counts.reduce((sum, [own, count]) => sum + (own < width - SLACK ? count : 0), 0),
      counts.reduce((sum, [, count]) => sum + count, 0),
    ]
  }

  /** A conversation can go on in another row only if a full one ends in plain text, and not all rows start alike. */
  get maySplitConversations(): boolean {
    const { sequence, unfinished, unfinishedRow } = this.#longest
    const endsInside = unfinished > 0 && (unfinished >= sequence - SLACK || unfinishedRow >= this.#width - SLACK)
    return this.flat !== undefined || (endsInside && this.#firstIds.size > 1)
  }

  /** The length of the longest sequences, if one of them ends in plain text. */
  get limit(): number | undefined {
    return this.#longest.unfinished === this.#longest.sequence ? this.#longest.sequence : undefined
  }

  /** Rows of one length, but for a last one, that hold several examples or start in many ways. */
  looksLikeStream(isChat: boolean): boolean {
    const [short, all] = this.#shortRows
    const isMixed = this.#holdsSeveral || (isChat && this.#firstIds.size > 2)
    return all > 1 && short <= Math.max(1, all / 10) && isMixed && this.#longest.unfinishedRow >= this.#width - SLACK
  }

  /** In bytes, the last part of a row that may have been dropped. A row that is not full shows that none was. */
  get spareBytes(): number {
    if (this.flat) return this.flat.window * BYTES_IN_TOKEN
    return this.#shortRows[0] === 0 ? this.mostBytes.inRow : 0
  }

  /** How many rows the last batches that were dropped may have had. */
  get spareRows(): number {
    const { dropsLast = this.sizes.size === 1 && this.batches > 1, streams = 1 } = this.facts ?? {}
    return dropsLast ? streams * Math.max(0, Math.max(...this.sizes) - 1) : 0
  }
}
