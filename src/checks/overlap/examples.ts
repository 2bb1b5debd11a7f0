import type { RunContext } from '../../core/context.js'
import { InputError, locateThrow } from '../../core/errors.js'
import type { Entry } from '../../core/feed.js'
import { either, is, rule, type Rule } from '../../core/options.js'
import { isPromise, isRecord, kindOf } from '../../core/values.js'
import { readColumn, type Row } from '../../sources/columns.js'

// oxlint-disable-next-line typescript/no-explicit-any -- the row is whatever the user's source holds
type Picker = (row: any) => unknown

/** What to compare of each row: a column, several, or what a function returns. */
export type By = string | readonly string[] | Picker

export const BY_RULE: Rule = either(
  rule('a column', (value) => is.string.accepts(value)),
  rule(
    'a list of columns',
    (value) => Array.isArray(value) && value.length > 0 && value.every((each) => is.string.accepts(each)),
  ),
  is.function,
)

/** Columns that number or name a row, and so differ between two copies of one example. */
const ID_COLUMN =
  /^(_?id|u?uid|guid|idx|index|(row|example|sample|doc|document)_?(id|idx)|unnamed: 0|__index_level_0__|)$/i

/** Takes from each row the part that is compared. */
export class Examples {
  /** The id columns that were left out. */
  readonly ids = new Set<string>()
  /** Undefined unless `by` names columns. */
  readonly columns: readonly string[] | undefined

  constructor(readonly by: By | undefined) {
    this.columns = typeof by === 'string' ? [by] : typeof by === 'object' ? by : undefined
  }

  /** The context to read the rows with. */
  reading(context: RunContext): RunContext {
    const { groupBy } = context
    return { ...context, columns: this.columns && [...this.columns, ...(groupBy === undefined ? [] : [groupBy])] }
  }

  of({ value, location }: Entry<unknown>): unknown {
    const { by, columns } = this
    if (typeof by === 'function') {
      let picked: unknown
      try {
        picked = by(value)
      } catch (error) {
        throw locateThrow(error, 'The function in by', location)
      }
      if (picked !== undefined && !isPromise(picked)) return picked
      throw new InputError(`The function in by returned ${kindOf(picked)}.`, {
        location,
        fix: 'Return what to compare, at once, or null to leave the row out.',
      })
    }
    if (!columns) return isRecord(value) ? this.withoutIds(value) : value
    if (!isRecord(value)) {
      throw new InputError(`by names a column, but this row is ${kindOf(value)}.`, {
        location,
        fix: 'Leave by out, or read the rows with dataset(source).',
      })
    }
    const read = (name: string): unknown => readColumn(value, name, location, 'Check the option by.')
    if (columns.length === 1) return read(columns[0]!) ?? null
    return columns.some((name) => read(name) != null)
      ? Object.fromEntries(columns.map((name) => [name, read(name)]))
      : null
  }

  private withoutIds(row: Row): Row {
    const keys = Object.keys(row)
    const ids = keys.filter((key) => ID_COLUMN.test(key))
    if (ids.length === 0) return row
    const rest = keys.filter((key) => !ids.includes(key))
    // In `{ id, label: 1 }` the id is all that says which example it is.
    if (!rest.some((key) => typeof row[key] === 'string' || (typeof row[key] === 'object' && row[key]))) return row
    for (const id of ids) this.ids.add(id)
    return Object.fromEntries(rest.map((key) => [key, row[key]]))
  }
}

/** Every string in a value, in an order that does not depend on the order of keys. */
export function stringsIn(value: unknown, found: string[] = []): string[] {
  if (typeof value === 'string') found.push(value)
  else if (Array.isArray(value) || value instanceof Set) for (const item of value) stringsIn(item, found)
  else if (value instanceof Map) stringsIn(Object.fromEntries(value), found)
  else if (isRecord(value)) for (const key of Object.keys(value).sort()) stringsIn(value[key], found)
  return found
}
