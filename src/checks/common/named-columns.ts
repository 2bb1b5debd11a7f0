import type { Entry } from '../../core/entry.js'
import { isRecord } from '../../core/values.js'
import { cellOf, findColumn, hasColumn, missingColumn, type Row } from '../../io/columns.js'

/** The cells that these columns or paths name. */
export function pickColumns(row: Row, names: readonly string[]): Row {
  const cells = names.map((name) => [findColumn(row, name) ?? name, cellOf(row, name)] as const)
  return Object.fromEntries(cells.filter(([, cell]) => cell !== undefined))
}

/** Columns that options name. Some rows may lack one, but if all do it is misspelled. */
export class NamedColumns {
  private unseen: readonly string[]
  private first: Entry<unknown> | undefined

  constructor(names: readonly string[]) {
    this.unseen = names
  }

  add(entry: Entry<unknown>): void {
    const { value } = entry
    if (this.unseen.length > 0) this.first ??= { value, location: entry.location }
    if (this.unseen.length > 0 && isRecord(value)) this.unseen = this.unseen.filter((name) => !hasColumn(value, name))
  }

  merge(later: NamedColumns): void {
    this.first ??= later.first
    this.unseen = this.unseen.filter((name) => later.unseen.includes(name))
  }

  /** `options` are those to look at. */
  refuseUnseen(options: string): void {
    if (this.unseen.length === 0) return
    const { value, location } = this.first!
    const fix = `No other row has it either. Check ${options}.`
    throw missingColumn(isRecord(value) ? value : {}, this.unseen[0]!, location, fix)
  }
}
