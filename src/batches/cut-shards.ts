import type { RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { figure, plural } from '../core/numbers.js'
import { joinValues, type StoredTensor, type Values } from '../io/arrays/values.js'
import { FILE_FAULTS } from '../io/file-faults.js'
import { readShard } from '../io/shards/read.js'
import type { Shard } from '../io/shards/shard.js'

export type ShardBatch = {
  input_ids: StoredTensor
  /** The inputs one position on. */
  targets: StoredTensor
  /** For the targets, where the shards have one. */
  loss_mask?: StoredTensor
}

/** `length + 1` tokens of one shard. */
interface Window {
  file: string
  dtype: string
  ids: Values
  lossMask: Values | undefined
}

/** Rows never span shards, and batches do. */
export async function* cutBatches(
  shards: AsyncIterable<Shard>,
  length: number,
  batchSize: number,
  description: string,
  context: RunContext,
): Chunks<ShardBatch> {
  let rows: Window[] = []
  let [batch, leftOut, longestRest] = [0, 0, 0]
  for await (const shard of shards) {
    let ids: Values | undefined
    let mask: Values | undefined
    let used = false
    for await (const piece of readShard(shard, context)) {
      ids = ids ? joinValues([ids, piece.ids]) : piece.ids
      mask = mask && piece.lossMask ? joinValues([mask, piece.lossMask]) : piece.lossMask
      for (; ids.length > length; ids = ids.subarray(length), mask = mask?.subarray(length)) {
        used = true
        rows.push({
          file: shard.name,
          dtype: piece.dtype,
          ids: ids.subarray(0, length + 1),
          lossMask: mask?.subarray(0, length + 1),
        })
        if (rows.length < batchSize) continue
        yield [toBatch(rows, length, batch++)]
        rows = []
      }
    }
    const rest = ids?.length ?? 0
    if (rest === 0) context.faults.addFile(FILE_FAULTS.empty, { location: { file: shard.name } })
    leftOut += used ? rest - 1 : rest
    longestRest = Math.max(longestRest, rest)
  }
  if (rows.length > 0) yield [toBatch(rows, length, batch)]
  else if (batch === 0) {
    throw new InputError(
      `The longest shard of ${description} has ${plural(longestRest, 'token')}, and one row takes ${figure(length + 1)}.`,
      {
        fix: 'Lower sequenceLength.',
        options: ['sequenceLength'],
      },
    )
  }
  if (leftOut > 0)
    context.notes.add(`${plural(leftOut, 'token')} at the ends of shards filled no row. toHaveSoundShards reads all.`)
}

function toBatch(rows: Window[], length: number, batch: number): Entry<ShardBatch> {
  const [first, last] = [rows[0]!, rows.at(-1)!]
  const tensor = (type: string, part: (row: Window) => Values): StoredTensor => ({
    data: joinValues(rows.map(part)),
    dims: [rows.length, length],
    type,
  })
  const dtype = rows.every((row) => row.dtype === first.dtype) ? first.dtype : 'int64'
  const value: ShardBatch = {
    input_ids: tensor(dtype, ({ ids }) => ids.subarray(0, length)),
    targets: tensor(dtype, ({ ids }) => ids.subarray(1)),
  }
  if (rows.some(({ lossMask }) => lossMask))
    value.loss_mask = tensor('bool', ({ lossMask }) => lossMask?.subarray(1) ?? new Uint8Array(length).fill(1))
  return { value, location: { file: first.file === last.file ? first.file : `${first.file} to ${last.file}`, batch } }
}
