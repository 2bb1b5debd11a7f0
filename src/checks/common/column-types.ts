import type { Severity } from '../../core/codes.js'
import type { Entry } from '../../core/entry.js'
import type { Location, Stretch } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { MAX_CASES, type Found } from '../../core/report.js'
import { showValue } from '../../core/show-value.js'
import { Tally } from '../../core/tally.js'
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { isCsv } from '../../io/detect.js'
import { addUp } from '../check.js'
import { findingIf } from './findings.js'

type Kind = [name: string, Tally]

interface Column {
  path: string
  isNested: boolean
  kinds: Map<string, Tally>
  fields: Map<string, Column>
}

/** An object whose keys are data, such as ids, would otherwise grow this without end. */
const MOST_COLUMNS = 2000

function kindOfCell(value: unknown): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'an object'
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`
}

/** The kinds of value in each column, and in the fields of objects in it. Null is no kind, nor is integer apart from float. */
export class ColumnTypes {
  readonly fields = new Map<string, Column>()
  private count = 0
  private file: string | undefined
  private isTable = false

  constructor(private readonly redact: boolean) {}

  add({ value, location }: Pick<Entry<unknown>, 'value' | 'location'>): void {
    // Every cell of a CSV file is text, which says nothing about the same column in a file of another format.
    if (location.file !== this.file) this.isTable = isCsv((this.file = location.file))
    if (isRecord(value) && !this.isTable) this.addFields(value, this.fields, '', location)
  }

  private addFields(row: Row, fields: Map<string, Column>, prefix: string, location: Location): void {
    for (const key in row) {
      const value = row[key]
      if (value === null || value === undefined || Number.isNaN(value)) continue
      const column = fields.get(key) ?? this.open(fields, key, this.redact ? '*' : prefix + key, prefix !== '')
      if (!column) continue
      const kind = kindOfCell(value)
      if (!column.kinds.has(kind)) column.kinds.set(kind, new Tally())
      column.kinds.get(kind)!.add(location, () => ({ evidence: { value: showValue(value) } }))
      if (isRecord(value)) this.addFields(value, column.fields, `${prefix}${key}.`, location)
    }
  }

  private open(fields: Map<string, Column>, key: string, path: string, isNested: boolean): Column | undefined {
    if (this.count === MOST_COLUMNS) return undefined
    this.count++
    return fields.set(key, { path, isNested, kinds: new Map(), fields: new Map() }).get(key)
  }

  merge(later: Pick<Column, 'fields'>, fields = this.fields): void {
    for (const [key, theirs] of later.fields) {
      const column = fields.get(key) ?? this.open(fields, key, theirs.path, theirs.isNested)
      if (!column) continue
      addUp(column.kinds, theirs.kinds)
      this.merge(theirs, column.fields)
    }
  }

  /** Text beside another kind of value in a column of the row is an error. Deeper down, as in metadata, it may be meant. */
  findings(): Found[] {
    const mixed = columnsIn(this.fields).filter(({ kinds }) => kinds.size > 1)
    const isError = ({ isNested, kinds }: Column): boolean => !isNested && kinds.has('a string')
    const others = mixed.filter((column) => !isError(column))
    return [...describe(mixed.filter(isError), 'error'), ...describe(others, 'warning')]
  }
}

function columnsIn(fields: Map<string, Column>): Column[] {
  return [...fields.values()].flatMap((column) => [column, ...columnsIn(column.fields)])
}

function describe(columns: Column[], severity: Severity): Found[] {
  let count = 0
  const places: Stretch[] = []
  const cases = columns.flatMap(({ path, kinds }) => {
    const [[usual, most], ...others] = [...kinds].sort(
      (a, b) => b[1].count - a[1].count || a[0].localeCompare(b[0]),
    ) as [Kind, ...Kind[]]
    for (const [, seen] of others) {
      count += seen.count
      for (const stretch of seen.places.stretches) places.push({ ...stretch, note: `in ${path}` })
    }
    return others.flatMap(([odd, seen]) =>
      seen.cases.slice(0, columns.length > 1 ? 1 : MAX_CASES).map(({ location, evidence }) => ({
        location,
        note: `${path} is ${odd} in ${plural(seen.count, 'row')}, and ${usual} in ${figure(most.count)}`,
        evidence,
      })),
    )
  })
  return findingIf(columns.length > 0, 'mixed-column-types', {
    severity,
    count,
    places,
    summary: `values of several types in ${listSome(
      columns.map(({ path }) => path),
      5,
    )}`,
    cases: cases.slice(0, MAX_CASES),
    cause:
      'The rows come from sources that disagree. Arrow, and so the datasets library, fails on such a column or casts it.',
    fix: 'Convert the column to one type where the rows are written.',
  })
}
