import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { kindOf } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'

/** What an empty cell is in JSON, in CSV and after pandas. */
export function isEmptyCell(cell: unknown): boolean {
  return cell == null || cell === '' || Number.isNaN(cell)
}

export function wrongCell(column: string, cell: unknown, wanted: string, location: Location, fix: string): InputError {
  return new InputError(`The column ${quote(column)} holds ${kindOf(cell)}, not ${wanted}.`, {
    location,
    evidence: `It holds ${showValue(cell)}.`,
    fix,
  })
}

export function textCell(row: Row, column: string | undefined, location: Location): string {
  const cell = column === undefined ? undefined : row[column]
  if (isEmptyCell(cell)) return ''
  if (typeof cell !== 'object') return String(cell as string)
  throw wrongCell(column!, cell, 'text', location, 'Mend the row, or name another column.')
}

export function listCell(row: Row, column: string, wanted: string, location: Location): unknown[] {
  const list = unpack(row[column])
  if (Array.isArray(list)) return list
  throw wrongCell(column, list, wanted, location, 'Store a list, or the whole of one as JSON or as a Python literal.')
}

export function without(row: Row, columns: readonly (string | undefined)[]): Row {
  return Object.fromEntries(Object.entries(row).filter(([key]) => !columns.includes(key)))
}
