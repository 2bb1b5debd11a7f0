import { locate, type Batch } from '../../batches/batch.js'
import { documentSpans, startsWithin } from '../../batches/documents.js'
import { paddingOf, type PaddingIds } from '../../batches/padding.js'
import type { Location } from '../../core/location.js'
import type { Piece } from '../../io/shards/shard.js'

/** The ids `[from, to)`, which lie in one row or one stated document. */
export interface Stretch {
  ids: ArrayLike<number>
  from: number
  to: number
  locate(position: number): Location
  /** Whether that row or document starts at `from`. */
  opens: boolean
  /** Whether it ends at `to` with no room to spare, so that its text may go on in another. */
  isFull: boolean
}

/** A row that was cut may still be padded to a round width. */
const FULL = 7 / 8

/** Each row of a batch, less its padding, or each document that the batch states in it. */
export function stretchesOfBatch(batch: Batch, known: PaddingIds): Stretch[] {
  return paddingOf(batch, known).flatMap((padding, row) => {
    const ids = batch.ids.rows[row]!
    const [start, end] = padding.text('with-eos')
    const documents = startsWithin(padding.starts(), start, end)
    const isFull = documents.length > 0 || end - start > ids.length * FULL
    const place = (position: number): Location => locate(batch, row, position)
    return documentSpans({ start, documents, end }).map(([from, to]) => ({
      ids,
      from,
      to,
      locate: place,
      opens: true,
      isFull,
    }))
  })
}

/** For the pieces of one shard, in order. Without `hasDelimiter`, a document of its index is taken to be whole. */
export function stretchesOfShard(file: string, hasDelimiter: boolean): (piece: Piece) => Iterable<Stretch> {
  let [offset, partStart, parts] = [0, 0, 0]
  return function* ({ ids, ends, parts: kind }) {
    let from = 0
    for (let i = 0; i <= ends.length; i++) {
      const endsPart = i < ends.length
      const [to, row, shift] = [endsPart ? ends[i]! - offset : ids.length, parts, offset - partStart]
      yield {
        ids,
        from,
        to,
        locate: (at) => (kind ? { file, row, position: at + shift } : { file, position: at + shift }),
        opens: kind !== undefined && from + shift === 0,
        isFull: endsPart && (hasDelimiter || kind !== 'documents'),
      }
      if (endsPart) [from, partStart, parts] = [to, ends[i]!, parts + 1]
    }
    offset += ids.length
  }
}

export function copyOf(ids: ArrayLike<number>, from: number, to: number): number[] {
  const copy: number[] = []
  for (let i = from; i < to; i++) copy.push(ids[i]!)
  return copy
}
