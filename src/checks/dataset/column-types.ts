import type { Severity } from '../../core/codes.js'
import type { Entry } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { finding, MAX_CASES, type Finding } from '../../core/report.js'
import { showValue } from '../../core/show-value.js'
import { isRecord } from '../../core/values.js'
import type { Row } from '../../sources/columns.js'
import { isCsv } from '../../sources/detect.js'

interface Seen {
  count: number
  first: { location: Location; shown: string }[]
}

interface Column {
  path: string
  isNested: boolean
  kinds: Map<string, Seen>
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
  private readonly fields = new Map<string, Column>()
  private readonly all: Column[] = []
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
      let column = fields.get(key)
      if (!column) {
        if (this.all.length === MOST_COLUMNS) continue
        const path = this.redact ? '*' : prefix + key
        fields.set(key, (column = { path, isNested: prefix !== '', kinds: new Map(), fields: new Map() }))
        this.all.push(column)
      }
      const kind = kindOfCell(value)
      let seen = column.kinds.get(kind)
      if (!seen) column.kinds.set(kind, (seen = { count: 0, first: [] }))
      if (seen.count++ < MAX_CASES) seen.first.push({ location, shown: showValue(value) })
      if (isRecord(value)) this.addFields(value, column.fields, `${prefix}${key}.`, location)
    }
  }

  /** Text beside another kind of value in a column of the row is an error. Deeper down, as in metadata, it may be meant. */
  findings(): Finding[] {
    const mixed = this.all.filter(({ kinds }) => kinds.size > 1)
    const isError = ({ isNested, kinds }: Column): boolean => !isNested && kinds.has('a string')
    return [
      ...describe(mixed.filter(isError), 'error'),
      ...describe(
        mixed.filter((column) => !isError(column)),
        'warning',
      ),
    ]
  }
}

function describe(columns: Column[], severity: Severity): Finding[] {
  if (columns.length === 0) return []
  let count = 0
  const cases = columns.flatMap(({ path, kinds }) => {
    const [[usual, most], ...others] = [...kinds].sort((a, b) => b[1].count - a[1].count) as [
      [string, Seen],
      ...[string, Seen][],
    ]
    for (const [, seen] of others) count += seen.count
    return others.flatMap(([odd, seen]) =>
      seen.first.slice(0, columns.length > 1 ? 1 : MAX_CASES).map(({ location, shown }) => ({
        location,
        note: `${path} is ${odd} in ${plural(seen.count, 'row')}, and ${usual} in ${figure(most.count)}`,
        evidence: { value: shown },
      })),
    )
  })
  return [
    finding('mixed-column-types', {
      severity,
      count,
      summary: `values of several types in ${listSome(
        columns.map(({ path }) => path),
        5,
      )}`,
      cases: cases.slice(0, MAX_CASES),
      cause:
        'The rows come from sources that disagree. Arrow, and so the datasets library, fails on such a column or casts it.',
      fix: 'Convert the column to one type where the rows are written.',
    }),
  ]
}
