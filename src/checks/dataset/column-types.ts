import type { Entry } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { finding, MAX_CASES, type Finding } from '../../core/report.js'
import { showValue } from '../../core/show-value.js'
import { isRecord } from '../../core/values.js'

interface Seen {
  count: number
  location: Location
  shown: string
}

interface Column {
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
  private readonly all: [path: string, column: Column][] = []

  constructor(private readonly redact: boolean) {}

  add({ value, location }: Entry<unknown>): void {
    if (isRecord(value)) this.addFields(value, this.fields, '', location)
  }

  private addFields(
    row: Record<string, unknown>,
    fields: Map<string, Column>,
    prefix: string,
    location: Location,
  ): void {
    for (const key in row) {
      const value = row[key]
      if (value === null || value === undefined || Number.isNaN(value)) continue
      let column = fields.get(key)
      if (!column) {
        if (this.all.length === MOST_COLUMNS) continue
        fields.set(key, (column = { kinds: new Map(), fields: new Map() }))
        this.all.push([this.redact ? '*' : prefix + key, column])
      }
      const kind = kindOfCell(value)
      const seen = column.kinds.get(kind)
      if (seen) seen.count++
      else column.kinds.set(kind, { count: 1, location, shown: showValue(value) })
      if (isRecord(value)) this.addFields(value, column.fields, `${prefix}${key}.`, location)
    }
  }

  findings(): Finding[] {
    const mixed = this.all.filter(([, { kinds }]) => kinds.size > 1)
    if (mixed.length === 0) return []
    return [
      finding('mixed-column-types', {
        count: mixed.length,
        summary: `values of several types in ${listSome(
          mixed.map(([path]) => path),
          5,
        )}`,
        cases: mixed.slice(0, MAX_CASES).map(([path, { kinds }]) => {
          const sorted = [...kinds].sort((a, b) => b[1].count - a[1].count)
          const [[usual, most], [odd, { count, location, shown }]] = [sorted[0]!, sorted.at(-1)!]
          return {
            location,
            note: `${path} is ${odd} in ${plural(count, 'row')}, and ${usual} in ${figure(most.count)}`,
            evidence: { value: shown },
          }
        }),
        cause:
          'The rows come from sources that disagree. Arrow, and so the datasets library, fails on such a column or casts it.',
        fix: 'Convert the column to one type where the rows are written.',
      }),
    ]
  }
}
