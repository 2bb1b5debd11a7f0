import type { Entry } from '../../core/entry.js'
import type { Location } from '../../core/location.js'
import { Tally } from '../../core/tally.js'
import { isRecord } from '../../core/values.js'
import { firstReports, originOf } from '../../data/conversations/origin.js'
import { showsNothing } from '../../data/messages.js'
import { namesOfPart, namesWhere, type Part } from '../../io/column-names.js'
import { cellOf, type Row } from '../../io/columns.js'
import { addUp, type Marks, type Read } from '../check.js'
import { EMPTY } from './faults.js'

const USUALLY_REQUIRED = namesWhere(({ required }) => required)
const REMARKS = namesWhere(({ required }) => required === 'without a whole')
const MESSAGES = namesOfPart('messages')
const WHOLES = namesOfPart('text', 'messages')

/** Rows that have the same of the usual columns. */
interface RowsOfShape {
  columns: string[]
  rows: Tally
  groups: Map<string | undefined, number>
}

/** Finds the rows in which text that must be there is blank, null or absent. */
export class EmptyText {
  private readonly stated: readonly string[] | undefined
  private readonly usual: string[]
  private readonly isFirstReport = firstReports()
  private readonly shapes = new Map<string, RowsOfShape>()
  /** The files in which some row has a usual column. Any other is of another kind, which the reader reports. */
  private readonly usualFiles = new Set<string | undefined>()

  constructor(
    private readonly by: readonly string[] | undefined,
    private readonly required: readonly string[] | undefined,
  ) {
    this.stated = required ?? (by?.length === 1 ? by : undefined)
    this.usual = USUALLY_REQUIRED.filter((name) => by?.some((each) => each.toLowerCase() === name) ?? true)
  }

  /** `looked` is the part of the row that is checked, and `isAllBlank` whether it has strings, none with text. */
  add({ value, location }: Entry<unknown>, looked: unknown, isAllBlank: boolean, { flag, group }: Marks): void {
    const usual = isRecord(value) && !this.stated ? this.usualIn(value) : []
    const column = isRecord(value) ? this.emptyColumn(value, usual) : undefined
    const turn = column === undefined && isRecord(value) && this.required?.length !== 0 && silentTurn(looked as Row)
    if (turn) {
      const { message, index } = turn
      if (this.isFirstReport(message, EMPTY))
        flag(EMPTY, () => ({ note: `in messages[${index}].content` }), originOf(message)?.location)
    } else if (column !== undefined || (isAllBlank && this.required === undefined))
      flag(EMPTY, () => ({ note: column && `in ${column}` }))
    else if (isRecord(value) && !this.stated) this.remember(usual, location, group)
  }

  merge(later: EmptyText): void {
    addUp(this.shapes, later.shapes)
    addUp(this.usualFiles, later.usualFiles)
  }

  /** Counts the rows that lack a column which others show that they need, and returns how many they are. */
  finish({ faults, groups }: Read): number {
    const all = [...this.shapes.values()]
    let lacking = 0
    for (const own of all) {
      if (own.columns.length === 0 && !this.usualFiles.has(fileOf(own))) continue
      const lackedOf = ({ columns }: RowsOfShape): string | undefined =>
        requiredAmong(columns).find((name) => !own.columns.includes(name))
      const rivals = all.filter(
        (other) => lackedOf(other) && (other.rows.count > own.rows.count || !standsAlone(own.columns)),
      )
      // A query alone is no example, also among rows of its file that have none.
      const isRemark = own.columns.length > 0 && own.columns.every((name) => REMARKS.includes(name))
      const fuller =
        rivals.find((other) => own.columns.every((name) => other.columns.includes(name))) ??
        rivals.find((other) => isRemark && fileOf(other) === fileOf(own) && other.rows.count > own.rows.count)
      if (!fuller) continue
      const note = `it has no ${lackedOf(fuller)}`
      const { count, cases, places } = own.rows
      faults.tallyOf(EMPTY).merge({ count, places, cases: cases.map(({ location }) => ({ location, note })) })
      lacking += count
      for (const [group, rows] of own.groups) groups.count(group, 'empty-text', rows)
    }
    return lacking
  }

  private usualIn(row: Row): string[] {
    const columns = this.usual.filter((name) => usualCell(row, name) !== undefined)
    return !this.by && MESSAGES.some((name) => row[name] != null) ? [...columns, 'messages'] : columns
  }

  private emptyColumn(row: Row, usual: string[]): string | undefined {
    const { stated, required } = this
    return stated
      ? stated.find((name) => lacks(row, name, required !== undefined))
      : requiredAmong(usual).find((name) => isEmptyValue(usualCell(row, name)))
  }

  private remember(columns: string[], location: Location, group: string | undefined): void {
    if (columns.length > 0) this.usualFiles.add(location.file)
    const key = columns.length > 0 ? columns.join() : `none in ${location.file}`
    let shape = this.shapes.get(key)
    if (!shape) this.shapes.set(key, (shape = { columns, rows: new Tally(), groups: new Map() }))
    shape.rows.add(location)
    if (group !== undefined) shape.groups.set(group, (shape.groups.get(group) ?? 0) + 1)
  }
}

function fileOf({ rows }: RowsOfShape): string | undefined {
  return rows.cases[0]!.location.file
}

/** Those that a row with these usual columns must fill. */
function requiredAmong(columns: string[]): string[] {
  return columns.some((name) => WHOLES.includes(name)) ? columns.filter((name) => !REMARKS.includes(name)) : columns
}

/** Whether these columns make an example without any other. */
function standsAlone(columns: string[]): boolean {
  const has = (...parts: Part[]): boolean => namesOfPart(...parts).some((name) => columns.includes(name))
  return has('text', 'messages') || (has('prompt', 'task') && has('answer')) || (has('chosen') && has('rejected'))
}

const SPELLINGS = new Map(
  USUALLY_REQUIRED.map((name) => [name, [name, name[0]!.toUpperCase() + name.slice(1), name.toUpperCase()]]),
)

/** The usual columns of text that a row has. */
export function usualCells(row: Row): Row {
  return Object.fromEntries(
    USUALLY_REQUIRED.map((name) => [name, usualCell(row, name)]).filter(([, cell]) => cell !== undefined),
  )
}

function usualCell(row: Row, name: string): unknown {
  for (const key of SPELLINGS.get(name) ?? []) if (row[key] !== undefined) return row[key]
  return undefined
}

function isEmptyValue(value: unknown): boolean {
  return value === null || Number.isNaN(value) || (typeof value === 'string' && showsNothing(value))
}

/** For a column that the user named. An empty list counts only where the column is `required`. */
function lacks(row: Row, name: string, required: boolean): boolean {
  const value = cellOf(row, name)
  return value === undefined || isEmptyValue(value) || (required && Array.isArray(value) && value.length === 0)
}

/** Where a user or an assistant says nothing, and calls no tool. */
function silentTurn({ messages }: Row): { message: object; index: number } | undefined {
  const isSilent = (turn: unknown): boolean =>
    isRecord(turn) &&
    (turn.role === 'user' || turn.role === 'assistant') &&
    typeof turn.content === 'string' &&
    showsNothing(turn.content) &&
    [turn.tool_calls || []].flat().length === 0 &&
    !turn.function_call
  const index = Array.isArray(messages) ? messages.findIndex(isSilent) : -1
  return index === -1 ? undefined : { message: (messages as object[])[index]!, index }
}
