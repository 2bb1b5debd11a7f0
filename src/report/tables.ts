// What the terminal and the page share of tables. The page runs this too, so it uses no Node API.
import { figure } from '../core/numbers.js'
import type { Grouping, Table } from '../core/report.js'

/** The `most` largest groups. */
export function groupTable({ column, groups }: Grouping, most = Infinity): Table {
  const columns = [...new Set(groups.flatMap(({ figures }) => Object.keys(figures)))]
  return {
    title: `By ${column}${groups.length > most ? `: the largest ${most} of ${figure(groups.length)} groups` : ''}`,
    columns: [column, ...columns],
    rows: groups.slice(0, most).map(({ name, figures }) => [name, ...columns.map((key) => figure(figures[key] ?? 0))]),
  }
}

/** For each column, whether it holds figures, which are aligned on the right. */
export function numericColumns({ columns, rows }: Table): boolean[] {
  return columns.map((_, i) => rows.every((row) => /^[->]?\d|^-?$/.test(row[i] ?? '')))
}
