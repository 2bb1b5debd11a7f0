import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import type { Location } from '../core/location.js'
import { quote, quoteSome } from '../core/quote.js'
import { nearestName } from '../core/suggest.js'
import { isRecord, kindOf } from '../core/values.js'
import { namesOfPart, namesRead } from './column-names.js'
import { unpack } from './text/unpack.js'

export type Row = Record<string, unknown>

/** The row's own key for a column: the name itself, or else the only key that differs from it just in case. */
export function findColumn(row: Row, name: string): string | undefined {
  if (Object.hasOwn(row, name)) return name
  const wanted = name.toLowerCase()
  const alike = Object.keys(row).filter((key) => key.trim().toLowerCase() === wanted)
  return alike.length === 1 ? alike[0] : undefined
}

const STEP = /[.[]/

export function isPath(name: string): boolean {
  return STEP.test(name)
}

/** The longest key that a name starts with, and what is left of it: `a.b[0]` in `{ a }` gives `a` and `b[0]`. */
export function firstStep(row: Row, name: string): [key: string, rest: string] | undefined {
  for (let end = name.length; end > 0; end = Math.max(name.lastIndexOf('.', end - 1), name.lastIndexOf('[', end - 1))) {
    const key = findColumn(row, name.slice(0, end))
    if (key !== undefined) return [key, name.slice(name[end] === '.' ? end + 1 : end)]
  }
  return undefined
}

const INDEX = /^(?:(-?\d+)(?:\.|$)|\[(-?\d+)\]\.?)/
/** The path ran into an empty cell, or past the end of a list, so this row cannot show whether it is spelled right. */
const CUT_SHORT = Symbol('cut short')

function follow(holder: unknown, path: string): unknown {
  if (holder === null || holder === '' || Number.isNaN(holder)) return CUT_SHORT
  const value = unpack(holder)
  if (isRecord(value)) {
    const [key, rest] = firstStep(value, path) ?? []
    return key === undefined ? undefined : rest ? follow(value[key], rest) : value[key]
  }
  const index = (Array.isArray(value) || ArrayBuffer.isView(value)) && INDEX.exec(path)
  if (!index) return undefined
  const [item, rest] = [(value as unknown[]).at(Number(index[1] ?? index[2])), path.slice(index[0].length)]
  return item === undefined ? CUT_SHORT : rest ? follow(item, rest) : item
}

/**
 * The cell that an option names: a column, or a path into one, such as `reward_model.ground_truth` or `answers.text.0`.
 * Null where something on the way is empty, and undefined where the row has no such key.
 */
export function cellOf(row: Row, name: string): unknown {
  const cell = follow(row, name)
  return cell === CUT_SHORT ? null : cell
}

/** Whether the row shows that the name is spelled right. Its cell may still be null. */
export function hasColumn(row: Row, name: string): boolean {
  const cell = follow(row, name)
  return cell === undefined ? findColumn(row, name) !== undefined : cell !== CUT_SHORT
}

/** For a reader that works with a row's own keys: the row, with a column for each of these names that is a path into it. */
export function withPaths(row: Row, names: readonly (string | readonly string[] | undefined)[]): Row {
  let widened = row
  for (const name of names) {
    if (typeof name === 'object') widened = withPaths(widened, name)
    if (typeof name !== 'string' || !isPath(name) || findColumn(row, name) !== undefined) continue
    const cell = cellOf(row, name)
    if (cell !== undefined) widened = { ...widened, [name]: cell }
  }
  return widened
}

/** The names to offer in place of one that the row lacks. For a path, those are the keys at which it went astray. */
export function namesBeside(row: Row, name: string): string[] {
  const [key, rest] = firstStep(row, name) ?? []
  const inner = rest ? unpack(row[key!]) : undefined
  const holder = Array.isArray(inner) ? Object.fromEntries(inner.slice(0, 3).entries()) : inner
  if (!isRecord(holder)) return Object.keys(row)
  return [
    ...namesBeside(holder, rest!).map((each) => `${key}.${each}`),
    ...Object.keys(row).filter((each) => each !== key),
  ]
}

/** Whether the row has the column, with one value in it: not a list or a map, as a whole file's column would be. */
export function holdsValue(row: Row, name: string): boolean {
  const cell = cellOf(row, name)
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
  const names = namesBeside(row, name)
  const nearest = nearestName(name, names)
  const evidence = `${nearest === undefined ? '' : `Did you mean ${quote(nearest)}? `}Its columns: ${quoteSome(names, 20)}`
  return new InputError(`This row has no column ${quote(name)}.`, { location, evidence, fix, options })
}

export function readColumn(row: Row, name: string, location: Location, fix: string, ...options: string[]): unknown {
  const cell = cellOf(row, name)
  if (cell === undefined && !hasColumn(row, name)) throw missingColumn(row, name, location, fix, ...options)
  return cell
}

const CONTENT = [...namesRead('asTurn'), ...namesRead('asPrompt'), ...namesOfPart('messages'), 'chosen']

/** Whether a usual column holds text or messages, which makes an object a row whatever else it has. */
export function hasContent(row: Row): boolean {
  return Object.entries(row).some(([key, value]) =>
    CONTENT.includes(key.toLowerCase())
      ? typeof value === 'string' || isTurns(value)
      : key === 'contents' && isTurns(value),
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
