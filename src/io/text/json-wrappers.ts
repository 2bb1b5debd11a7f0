import type { Chunks, Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { figure } from '../../core/numbers.js'
import { listSome, quote, quoteSome } from '../../core/quote.js'
import { isRecord, kindOf } from '../../core/values.js'
import { hasContent, isTurns, readColumn, type Row } from '../columns.js'
import type { Recognises } from '../kinds.js'

// JSON files that are one object, which is no row but holds them.

/** The rows that each object holds under a key, as in `{"version": 1, "data": [...]}`. */
export async function* rowsUnder(field: string, objects: Chunks<unknown>): Chunks<unknown> {
  let row = 0
  for await (const chunk of objects) {
    for (const { value, location } of chunk) {
      const held = readColumn(isRecord(value) ? value : {}, field, location, 'Check the option field.', 'field')
      const rows = isRecord(held) ? rowsIn(held, location) : held
      if (!Array.isArray(rows))
        throw new InputError(`The field ${quote(field)} holds ${kindOf(held)}, not an array of rows.`, { location })
      if (rows.length > 0)
        yield rows.map((each: unknown) => ({ value: each, location: { file: location.file, row: row++ } }))
    }
  }
}

/** The objects of a file. If there is just one and it holds rows, then those, or an error that says how to get them. */
export async function* unwrap(objects: Chunks<unknown>, recognises: Recognises = isPlainRow): Chunks<unknown> {
  let only: Entry<Row> | undefined
  let isFirst = true
  for await (const chunk of objects) {
    const { value } = chunk[0]!
    if (isFirst && chunk.length === 1 && isRecord(value) && (!recognises(value) || holdsConversations(value)))
      only = chunk[0] as Entry<Row>
    else {
      yield only ? [only, ...chunk] : chunk
      only = undefined
    }
    isFirst = false
  }
  if (!only) return
  const { file } = only.location
  const rows = rowsIn(only.value, { file })
  if (rows) return yield rows.map((value, row) => ({ value, location: { file, row } }))
  refuseWrapper(only.value, { file })
  yield [only]
}

/** Text beside a list of rows under a usual key is the set's description or its instruction. */
function isPlainRow(object: Row): boolean {
  const listsRows = (list: unknown): boolean =>
    Array.isArray(list) && list.length > 1 && isRecord(list[0]) && !isTurns(list)
  return (
    hasContent(object) &&
    !['data', 'examples', 'instances', 'items', 'records', 'rows', 'train', 'test'].some((key) =>
      listsRows(object[key]),
    )
  )
}

function holdsConversations(object: Row): boolean {
  return Object.values(object).some((cells) => Array.isArray(cells) && isTurns(cells[0]))
}

/** Of `{"text": ["a", "b"], "label": [1, 0]}`, or of `{"q1": {...}, "q2": {...}}`. Undefined for any other object. */
function rowsIn(object: Row, location: Location): unknown[] | undefined {
  const entries = Object.entries(object)
  const values = Object.values(object)
  if (entries.length === 0) return undefined
  if (values.every(isIndexed)) {
    throw new InputError('This is a table stored column by column, as pandas writes JSON by default.', {
      location,
      fix: "Write it with df.to_json(path, orient='records', lines=True).",
    })
  }
  if (Array.isArray(object.columns) && Array.isArray(object.data)) {
    throw new InputError("This is a table with its column names apart, as pandas writes it with orient='split'.", {
      location,
      fix: "Write it with df.to_json(path, orient='records', lines=True).",
    })
  }
  if (values.every(Array.isArray)) return rowsOfColumns(entries as [string, unknown[]][], location)
  if (entries.length < 2) return undefined
  if (values.every(isRecord) && values.every((row) => Object.keys(row).some((key) => key in values[0]!)))
    return entries.map(([id, row]) => ({ id, ...(row as Row) }))
  const areIds = entries.length > 2 && entries.every(([key]) => /\d/.test(key))
  return areIds && values.every((text) => typeof text === 'string')
    ? entries.map(([id, text]) => ({ id, text }))
    : undefined
}

/** `{"0": "a", "1": "b"}` */
function isIndexed(column: unknown): boolean {
  return isRecord(column) && Object.keys(column).length > 1 && Object.keys(column).every((key) => /^\d+$/.test(key))
}

/** Lists of numbers alone are one row of token ids, and lists of objects alone are splits. */
function rowsOfColumns(columns: [string, unknown[]][], location: Location): Row[] | undefined {
  if (!columns.some(([, cells]) => cells.some((cell) => typeof cell === 'string' || isTurns(cell)))) return undefined
  const { length } = columns[0]![1]
  if (columns.every(([, cells]) => cells.length === length))
    return Array.from({ length }, (_, row) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[row]])))
  if (columns.some(([, cells]) => isRecord(cells[0]))) return undefined
  throw new InputError('This file is one object of lists, which differ in length and so are no columns.', {
    location,
    evidence: `Its lists: ${listSome(columns.map(([name, cells]) => `${quote(name)} has ${figure(cells.length)}`))}`,
    fix: `Mend the columns, or name the one list to read: { field: 'text' }. ${ONE_ROW}`,
    options: ['field', 'format'],
  })
}

const ONE_ROW = "If the object itself is the row, give { format: 'jsonl' }."

function refuseWrapper(object: Row, location: Location): void {
  const holdsRows = (value: unknown): boolean =>
    Array.isArray(value)
      ? !isTurns(value) && (isRecord(value[0]) || isTurns(value[0]) || (value.length > 1 && isProse(value[0])))
      : isRecord(value) && Object.values(value).filter((each) => isRecord(each) || Array.isArray(each)).length > 1
  const keys = Object.keys(object).filter((key) => holdsRows(object[key]))
  if (keys.length === 0) return
  throw new InputError('This file is one object, and its rows seem to be under a key.', {
    location,
    evidence: `Such keys: ${quoteSome(keys)}`,
    fix: `Name that key, as in { field: 'data' }. ${ONE_ROW}`,
    options: ['field', 'format'],
  })
}

function isProse(value: unknown): boolean {
  return typeof value === 'string' && /\S\s\S/.test(value)
}
