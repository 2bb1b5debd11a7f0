import type { Entry } from '../core/entry.js'
import { UsageError } from '../core/errors.js'
import { figure } from '../core/numbers.js'
import { is, type Rules } from '../core/options.js'
import { quote } from '../core/quote.js'
import type { Grouping } from '../core/report.js'
import { isRecord, toJson } from '../core/values.js'
import { cellOf, hasColumn, missingColumn, namesBeside, type Row } from '../io/columns.js'

export interface GroupOptions {
  /** A column to give figures by, such as `language` or `meta.source`. The verdict is still on the whole. */
  groupBy?: string
}

export const GROUP_RULES: Rules<GroupOptions> = { groupBy: is.string }

const NO_GROUP = '(none)'
const MOST_GROUPS = 10_000

export interface PartialGroups {
  counts: [name: string, figures: Record<string, number>][]
  /** The first row, with the names of its columns and none of their values. */
  first: Entry<Row> | undefined
  found: boolean
}

/** Counts by the value of a column. Without a column it does nothing, so a check need not ask whether it groups. */
export class Groups {
  private readonly counts = new Map<string, Record<string, number>>()
  private first: Entry<unknown> | undefined
  private found = false

  constructor(
    private readonly column: string | undefined,
    /** What `add` counts, as a heading. */
    private readonly unit = 'rows',
  ) {}

  /** Counts a row, once, and returns the name of its group. */
  add(entry: Entry<unknown>): string | undefined {
    if (this.column === undefined) return undefined
    this.first ??= entry
    const row = rowOf(entry)
    this.found ||= hasColumn(row, this.column)
    const value = cellOf(row, this.column)
    const name = value == null ? NO_GROUP : typeof value === 'object' ? toJson(value) : String(value as string)
    if (!this.counts.has(name)) this.open(name)
    this.count(name, this.unit)
    return name
  }

  /** Adds to one of a group's figures, such as the rows with a finding's code. */
  count(name: string | undefined, what: string, amount = 1): void {
    const counts = name === undefined ? undefined : this.counts.get(name)
    if (counts) counts[what] = (counts[what] ?? 0) + amount
  }

  partial(): PartialGroups {
    const first = this.first && {
      value: Object.fromEntries(namesBeside(rowOf(this.first), this.column!).map((key) => [key, null])),
      location: this.first.location,
    }
    return { counts: [...this.counts], first, found: this.found }
  }

  merge({ counts, first, found }: PartialGroups): void {
    this.first ??= first
    this.found ||= found
    for (const [name, figures] of counts) {
      if (!this.counts.has(name)) this.open(name)
      for (const [what, amount] of Object.entries(figures)) this.count(name, what, amount)
    }
  }

  /** Throws if no row had the column. `derive` makes the figures to show of those that were counted. */
  finish(derive = (counted: Record<string, number>) => counted): Grouping | undefined {
    const { column, first, unit } = this
    if (column === undefined || !first) return undefined
    if (!this.found)
      throw missingColumn(rowOf(first), column, first.location, 'No other row has it either. Check groupBy.')
    return {
      column,
      groups: [...this.counts]
        .sort((a, b) => b[1][unit]! - a[1][unit]!)
        .map(([name, counted]) => ({ name, figures: derive(counted) })),
    }
  }

  private open(name: string): void {
    if (this.counts.size === MOST_GROUPS)
      throw new UsageError(
        `groupBy: the column ${quote(this.column!)} has over ${figure(MOST_GROUPS)} values, which are too many to be groups.`,
      )
    this.counts.set(name, {})
  }
}

function rowOf({ row, value }: Entry<unknown>): Row {
  return row ?? (isRecord(value) ? value : {})
}
