import { groupColumns, type RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { UsageError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { GroupMembers, type PartialMembers } from '../core/group-members.js'
import { figure } from '../core/numbers.js'
import { is, type Rules } from '../core/options.js'
import { quote } from '../core/quote.js'
import type { Grouped } from '../core/report.js'
import { isRecord, toJson } from '../core/values.js'
import { cellOf, hasColumn, missingColumn, namesBeside, type Row } from '../io/columns.js'

export interface GroupOptions {
  /** A column to give figures by, such as `language` or `meta.source`. */
  groupBy?: string
  /** With `groupBy`: every limit must hold for each group, as well as for the whole. */
  eachGroup?: boolean
}

export const GROUP_RULES: Rules<GroupOptions> = { groupBy: is.string, eachGroup: is.boolean }

export function refuseUngrouped(caller: string, { groupBy, eachGroup }: GroupOptions): void {
  if (eachGroup && groupBy === undefined)
    throw new UsageError(`${caller}: eachGroup needs groupBy, the column whose values are the groups.`)
}

const NO_GROUP = '(none)'
const MOST_GROUPS = 10_000

export interface PartialGroups {
  counts: [name: string, figures: Record<string, number>][]
  /** The first row, with the names of its columns and none of their values. */
  first: Entry<Row> | undefined
  found: boolean
  members: PartialMembers
}

/** Counts by the value of a column. Without a column it does nothing, so a check need not ask whether it groups. */
export class Groups {
  readonly members = new GroupMembers()
  private readonly counts = new Map<string, Record<string, number>>()
  private first: Entry<unknown> | undefined
  private found = false
  private readonly column: string | undefined
  private readonly unit: string

  constructor(
    private readonly grouping: GroupOptions,
    /** What `add` counts. */
    private readonly noun = 'row',
  ) {
    this.column = grouping.groupBy
    this.unit = `${noun}s`
  }

  /** Counts a row, once, and returns the name of its group. */
  add(entry: Entry<unknown>): string | undefined {
    if (this.column === undefined) return undefined
    this.first ??= entry
    const row = rowOf(entry)
    this.found ||= hasColumn(row, this.column)
    const name = groupOf(row, this.column)
    if (!this.counts.has(name)) this.open(name)
    this.count(name, this.unit)
    if (this.grouping.eachGroup) this.members.add(name, entry.location)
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
    return { counts: [...this.counts], first, found: this.found, members: this.members }
  }

  merge({ counts, first, found, members }: PartialGroups): void {
    this.members.merge(members)
    this.first ??= first
    this.found ||= found
    for (const [name, figures] of counts) {
      if (!this.counts.has(name)) this.open(name)
      for (const [what, amount] of Object.entries(figures)) this.count(name, what, amount)
    }
  }

  /** Throws if no row had the column. `derive` makes the figures to show of those that were counted. */
  finish(derive = (counted: Record<string, number>) => counted): Grouped | undefined {
    const { column, first, unit, noun, members } = this
    if (column === undefined || !first) return undefined
    if (!this.found)
      throw missingColumn(rowOf(first), column, first.location, 'No other row has it either. Check groupBy.')
    const bySize = [...this.counts].sort((a, b) => b[1][unit]! - a[1][unit]!)
    return {
      column,
      groups: bySize.map(([name, counted]) => ({ name, figures: derive(counted) })),
      noun,
      sizes: new Map(bySize.map(([name, counted]) => [name, counted[unit]!])),
      members,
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

/** Reports a row that a reader leaves out, so that it still counts against its group. */
export function dropRow(context: RunContext, fault: RowFault, entry: Entry<unknown>): void {
  const [{ location }, columns] = [entry, groupColumns(context)]
  context.faults.add(fault, location)
  if (columns.length === 0) return
  const groups = Object.fromEntries(columns.map((column) => [column, groupOf(rowOf(entry), column)]))
  context.faults.keepDropped(fault, { location, groups })
}

function groupOf(row: Row, column: string): string {
  const value = cellOf(row, column)
  return value == null ? NO_GROUP : typeof value === 'object' ? toJson(value) : String(value as string)
}

function rowOf({ row, value }: Entry<unknown>): Row {
  return row ?? (isRecord(value) ? value : {})
}
