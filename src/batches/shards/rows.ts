import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { kindOf } from '../../core/values.js'
import { asRow } from '../../sources/dataset.js'
import { readFile } from '../../sources/file.js'
import { describeFile } from '../../sources/paths.js'
import { idsAmong } from '../files/array.js'
import { joinValues } from '../files/values.js'
import type { Piece, Shard } from './shard.js'

export const FIELD_OPTION = "shards(source, { field: 'my_ids' })"

/** A column of lists in Arrow, Parquet or JSON Lines. Its numbers count as int64, as plain arrays do in a batch. */
export async function* rowPieces(
  shard: Shard,
  format: 'arrow' | 'parquet' | 'jsonl',
  context: RunContext,
): AsyncIterable<Piece> {
  const file = await describeFile(shard.path, shard.name)
  const read = (columns?: string[]) => readFile(file, { format }, { ...context, columns, groupBy: undefined }, () => {})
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
    const rows = chunk.map((entry) => listOfIds(asRow(entry).value[column], entry.location))
    yield { ids: joinValues(rows), dtype: 'int64', parts: 'rows', ends: rows.map(({ length }) => (tokens += length)) }
  }
}

export function listOfIds(cell: unknown, location: Location): Float64Array {
  const fix = `Tokenize every row into one flat list, or name another column: ${FIELD_OPTION}.`
  if (!Array.isArray(cell))
    throw new InputError(`The ids of this row are ${kindOf(cell)}, not a list.`, { location, fix })
  const ids = new Float64Array(cell.length)
  for (let position = 0; position < cell.length; position++) {
    const id: unknown = cell[position]
    if (typeof id !== 'number' && typeof id !== 'bigint')
      throw new InputError(`This id is ${kindOf(id)}, not a number.`, { location: { ...location, position }, fix })
    ids[position] = Number(id)
  }
  return ids
}
