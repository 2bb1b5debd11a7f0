import { locate, readBatch, type Batch } from '../../batches/batch.js'
import { traitsOf } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import type { Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { isAnyExample, sidesOf } from '../../formats/example.js'
import { joinValues, type Values } from '../../io/arrays/values.js'
import { FILE_FAULTS } from '../../io/file-faults.js'
import { readShard } from '../../io/shards/read.js'
import { fromBatch } from '../common/batch-rows.js'
import { comparedOf } from './contents.js'
import type { Reading } from './reading.js'

/** A row without the padding that its batch marks. */
export interface TokenRow {
  location: Location
  ids: number[]
  /** Where the first of `ids` is in the row as it was given. */
  offset: number
  /** Where the batch says that documents start, after the first. */
  starts: number[]
  /** Its loss leaves out a prompt, so it is an example and not a mere text. */
  hasPrompt: boolean
  /** Of a row that `pack` made: the location of each document, by where it starts in the row as it was given. */
  origins?: Location[]
}

const NO_IDS = { padId: undefined, eosId: undefined }
export const SHARD_ROW = 1024

/** Reads the entries of one side, in their order. */
export function tokenRowReader(reading: Reading): (entry: Entry<unknown>) => TokenRow[] {
  let batch: Batch | undefined
  let last: number | undefined
  return (entry) => {
    const value = comparedOf(reading, entry)
    if (isAnyExample(value)) {
      return sidesOf(value)
        .filter(([, { ids }]) => ids.length > 0)
        .map(([, { ids, lossMask }]) => {
          return { location: entry.location, ids, offset: 0, starts: [], hasPrompt: lossMask[1] === 0 }
        })
    }
    batch = readBatch({ ...entry, value }, value === entry.value ? traitsOf(reading.options.feed) : {}, batch)
    const rows = rowsIn(batch)
    const targets = batch.decoder && rowsIn(batch.decoder)
    for (const [i, row] of rows.entries()) {
      if (targets) Object.assign(row, { ids: row.ids.concat(targets[i]?.ids ?? []), hasPrompt: true })
      // Windows of inputs and targets overlap by one token.
      else if (batch.labels && batch.convention === 'shifted' && row.ids[0] === last) keep(row, 1, row.ids.length)
      last = row.ids.at(-1)
    }
    return rows
  }
}

/** Cuts a row down to the tokens `[from, to)`. */
export function keep(row: TokenRow, from: number, to: number): void {
  row.ids = row.ids.slice(from, to)
  row.offset += from
  row.starts = row.starts.filter((start) => start > from && start < to).map((start) => start - from)
}

/** Only those have a position in their file. */
export function isOfShard({ location }: TokenRow): boolean {
  return location.position !== undefined
}

/** Where one of a row's `ids` is. */
export function locateToken(row: TokenRow, index: number): Location {
  const { location, offset, origins } = row
  const position = offset + Math.max(0, index)
  const origin = origins?.findLast((each) => each.position! <= position)
  return { ...(origin ?? location), position: (location.position ?? 0) + position }
}

function rowsIn(batch: Batch): TokenRow[] {
  return fromBatch(batch, NO_IDS).map(({ sequences }, row) => {
    const { location, ids, start, end, documents, trained } = sequences[0]!
    return {
      location,
      ids: ids.slice(start, end),
      offset: start,
      starts: documents.map((at) => at - start),
      hasPrompt: trained?.[start + 1] === false,
      origins: batch.madeOf?.[row]?.map((each) => locate(batch, row, each.start)),
    }
  })
}

/** The batches of `shards(...)` leave out the end of each file and its index. These rows leave out nothing. */
export function wholeShards(feed: Feed<unknown>): Feed<unknown> {
  const { shards } = traitsOf(feed)
  if (shards?.read !== feed.read) return feed
  async function* read(context: RunContext): Chunks<unknown> {
    for await (const shard of shards!.list(context)) {
      let [position, ids, ends]: [number, Values, number[]] = [0, new Uint8Array(0), []]
      function cut(): Entry<unknown>[] {
        const [row, location] = [ids.subarray(0, SHARD_ROW), { file: shard.name, position }]
        const inRow = ends.findIndex((end) => end > position + row.length)
        const offsets = ends.splice(0, inRow === -1 ? ends.length : inRow).map((end) => end - position)
        ids = ids.subarray(row.length)
        position += row.length
        return [{ value: { input_ids: row, cu_seqlens: [0, ...offsets] }, location }]
      }
      for await (const piece of readShard(shard, context)) {
        ids = ids.length > 0 ? joinValues([ids, piece.ids]) : piece.ids
        if (piece.parts === 'documents' || piece.parts === 'rows') ends = ends.concat(piece.ends)
        while (ids.length >= SHARD_ROW) yield cut()
      }
      if (ids.length > 0) yield cut()
      if (position === 0) context.faults.addFile(FILE_FAULTS.empty, { location: { file: shard.name } })
    }
  }
  return { ...feed, read }
}
