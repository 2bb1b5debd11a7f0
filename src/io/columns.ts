import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import type { Location } from '../core/location.js'
import { quote, quoteSome } from '../core/quote.js'
import { nearestName } from '../core/suggest.js'
import { isRecord, kindOf } from '../core/values.js'
import { namesOfPart, namesRead } from './column-names.js'

export type Row = Record<string, unknown>

/** The row's own key for a column: the name itself, or else the only key that differs from it just in case. */
export function findColumn(row: Row, name: string): string | undefined {
  if (Object.hasOwn(row, name)) return name
  const alike = Object.keys(row).filter((key) => key.trim().toLowerCase() === name.toLowerCase())
  return alike.length === 1 ? alike[0] : undefined
}

/** Whether the row has the column, with one value in it: not a list or a map, as a whole file's column would be. */
export function holdsValue(row: Row, name: string): boolean {
  const cell = row[findColumn(row, name) ?? name]
  return cell !== undefined && (cell === null || typeof cell !== 'object' || ArrayBuffer.isView(cell))
}

/** `options` are those that the fix advises. */
export function missingColumn(
  row: Row,
  name: string,
  location: Location,
  fix: string,
  ...options: string[]
): InputError {
  // The names are evidence: in a CSV file that lacks its header, they are the first row's text.
  const nearest = nearestName(name, Object.keys(row))
  const evidence = `${nearest === undefined ? '' : `Did you mean ${quote(nearest)}? `}Its columns: ${quoteSome(Object.keys(row), 20)}`
  return new InputError(`This row has no column ${quote(name)}.`, { location, evidence, fix, options })
}

export function readColumn(row: Row, name: string, location: Location, fix: string, ...options: string[]): unknown {
  const key = findColumn(row, name)
  if (key === undefined) throw missingColumn(row, name, location, fix, ...options)
  return row[key]
}

const CONTENT = [...namesRead('asTurn'), ...namesRead('asPrompt'), ...namesOfPart('messages'), 'chosen']

/** Whether a usual column holds text or messages, which makes an object a row whatever else it has. */
export function hasContent(row: Row): boolean {
  return Object.entries(row).some(
    ([key, value]) => CONTENT.includes(key.toLowerCase()) && (typeof value === 'string' || isTurns(value)),
  )
}

export function isTurn(item: unknown): item is Row {
  return isRecord(item) && ('role' in item || 'from' in item)
}

export function isTurns(value: unknown): boolean {
  return Array.isArray(value) && isTurn(value[0])
}

export function asRow(entry: Entry<unknown>): Entry<Row> {
  const { value, location } = entry
  if (isRecord(value)) return entry as Entry<Row>
  if (typeof value === 'string') return { ...entry, value: { text: value } }
  throw new InputError(`This row is ${kindOf(value)}, not an object.`, {
    location,
    fix: 'Write each row as an object, such as {"text": "..."}.',
  })
}
