import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { kindOf } from '../../core/values.js'
import { idsAmong } from '../arrays/array.js'
import { toTensor } from '../arrays/tensor.js'
import { decodeValues, joinValues, type StoredDtype } from '../arrays/values.js'
import { asRow } from '../columns.js'
import { readFile } from '../file.js'
import { describeFile } from '../paths.js'
import { agreedDtype } from './flat.js'
import type { Piece, Shard } from './shard.js'

export const FIELD_OPTION = "shards(source, { field: 'my_ids' })"

/** A column of lists in Arrow, Parquet or JSON Lines. Plain numbers count as int64, as they do in a batch. */
export async function* rowPieces(
  shard: Shard,
  format: 'arrow' | 'parquet' | 'jsonl',
  context: RunContext,
): AsyncIterable<Piece> {
  const file = await describeFile(shard.path, shard.name)
  const read = (columns?: string[]) =>
    readFile(file, { format }, { ...context, columns, allGroupBy: [], typedLists: columns !== undefined }, () => {})
  let column: string | undefined
  for await (const [first] of read()) {
    const row = asRow(first!).value
    const lists = Object.keys(row).filter((name) => typeof row[name] !== 'string')
    column = idsAmong(lists.length > 0 ? lists : Object.keys(row), shard.field, shard.name, FIELD_OPTION)
    break
  }
  if (column === undefined) return
  let tokens = 0
  for await (const chunk of read([column])) {
    let dtype: StoredDtype = 'int64'
    const rows = chunk.map((entry) => {
      const cell = asRow(entry).value[column]
      if (!ArrayBuffer.isView(cell) || (cell as Uint8Array).BYTES_PER_ELEMENT === 1)
        return listOfIds(cell, entry.location)
      dtype = agreedDtype(shard, toTensor((cell as Uint8Array).subarray(0, 0)).dtype as StoredDtype)
      return decodeValues(new Uint8Array(cell.buffer, cell.byteOffset, cell.byteLength), dtype)
    })
    yield { ids: joinValues(rows), dtype, parts: 'rows', ends: rows.map(({ length }) => (tokens += length)) }
  }
}

export function listOfIds(cell: unknown, location: Location): Float64Array {
  const advice = {
    fix: `Tokenize every row into one flat list, or name another column: ${FIELD_OPTION}.`,
    options: ['field'],
  }
  if (!Array.isArray(cell))
    throw new InputError(`The ids of this row are ${kindOf(cell)}, not a list.`, { location, ...advice })
  const ids = new Float64Array(cell.length)
  for (let position = 0; position < cell.length; position++) {
    const id: unknown = cell[position]
    if (typeof id !== 'number' && typeof id !== 'bigint')
      throw new InputError(`This id is ${kindOf(id)}, not a number.`, {
        location: { ...location, position },
        ...advice,
      })
    ids[position] = Number(id)
  }
  return ids
}
