import type { Entry } from '../../core/entry.js'
import { InputError, locateThrow } from '../../core/errors.js'
import { either, is, rule, type Rule } from '../../core/options.js'
import { copyData, isPromise, isRecord, kindOf } from '../../core/values.js'
import { isMessages } from '../../data/messages.js'
import { readColumn, type Row } from '../../io/columns.js'
import { isProvenanceCell, kindOfColumn, type ColumnKind } from '../../io/provenance.js'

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

/** Takes from each row the part that is compared. */
export class ComparedPart {
  private readonly kinds = new Map<string, ColumnKind>()
  /** The columns of ids, addresses and dates that were left out. */
  readonly ids = new Set<string>()
  /** Undefined unless `by` names columns. */
  readonly columns: readonly string[] | undefined

  constructor(readonly by: By | undefined) {
    this.columns = typeof by === 'string' ? [by] : typeof by === 'object' ? by : undefined
  }

  of({ value, location }: Entry<unknown>): unknown {
    const { by, columns } = this
    if (typeof by === 'function') {
      let picked: unknown
      try {
        picked = by(copyData(value))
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
    let dropped: string[] = []
    const bare = this.without(row, dropped, true)
    if (dropped.length === 0) return row
    // In a table of figures or of short labels, a date or a key is what says which row it is.
    if (holdsProse(bare)) return this.noting(bare, dropped)
    const rest = this.without(row, (dropped = []), false)
    // In `{ id, label: 1 }` the id is all that says which example it is.
    const hasMore = Object.values(rest).some(
      (value) => typeof value === 'string' || (typeof value === 'object' && value),
    )
    return hasMore ? this.noting(rest, dropped) : row
  }

  private noting(row: Row, dropped: string[]): Row {
    for (const key of dropped) if (this.ids.size < MOST_NAMES) this.ids.add(key)
    return row
  }

  /** Without the row's own id or, with `all`, without any id, address or date, also in its metadata and messages. */
  private without(row: Row, dropped: string[], all: boolean): Row {
    const rest = Object.create(null) as Row
    for (const key in row) {
      const value = row[key]
      const kind = this.kindOf(key)
      if (kind === 'own id' || (all && isProvenanceCell(kind, value))) dropped.push(key)
      else if (all && kind === 'metadata' && isRecord(value)) rest[key] = this.without(value, dropped, all)
      else if (all && isMessages(value)) rest[key] = value.map((message) => this.without(message, dropped, all))
      else rest[key] = value
    }
    return rest
  }

  private kindOf(column: string): ColumnKind {
    let kind = this.kinds.get(column)
    if (!kind && this.kinds.size < MOST_NAMES) this.kinds.set(column, (kind = kindOfColumn(column)))
    return kind ?? kindOfColumn(column)
  }
}

const MOST_NAMES = 1000

/** Three words, or some text in a script that needs no spaces. */
function holdsProse(row: Row): boolean {
  return stringsIn(row).some((text) => /\S\s+\S+\s+\S|\p{Lo}{6}/u.test(text.slice(0, 200)))
}

/** Every string in a value, in an order that does not depend on the order of keys. */
export function stringsIn(value: unknown, found: string[] = []): string[] {
  if (typeof value === 'string') found.push(value)
  else if (Array.isArray(value) || value instanceof Set) for (const item of value) stringsIn(item, found)
  else if (value instanceof Map) stringsIn(Object.fromEntries(value), found)
  else if (isRecord(value)) for (const key of Object.keys(value).sort()) stringsIn(value[key], found)
  return found
}
