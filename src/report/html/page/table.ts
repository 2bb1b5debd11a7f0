import { figure, plural } from '../../../core/numbers.js'
import type { Table } from '../../../core/report.js'
import { numericColumns } from '../../tables.js'
import { h } from './dom.js'
import { paged } from './pager.js'
import { narrowed, type Query } from './query.js'
import { marked } from './text.js'

const ROWS_A_PAGE = 25

export function table({ title, columns, rows }: Table, query?: Query): HTMLElement {
  const kinds = numericColumns({ title, columns, rows }).map((isNumeric) => (isNumeric ? 'number' : ''))
  const line = (tag: 'th' | 'td', cells: string[]): HTMLElement =>
    h(
      'tr',
      {},
      cells.map((cell, i) => h(tag, kinds[i], marked(cell, query))),
    )
  const draw = (page: string[][]): HTMLElement =>
    h(
      'table',
      {},
      h('thead', {}, line('th', columns)),
      h(
        'tbody',
        {},
        page.map((row) => line('td', row)),
      ),
    )
  // One page is seen whole, and its rows are there to be compared.
  const { items, found } = narrowed(rows, rows.length > ROWS_A_PAGE ? query : undefined, (row) => row)
  const count =
    found > 0 && h('span', 'count', ` ${figure(found)} of ${plural(rows.length, 'row')} with the search text`)
  return h(
    'figure',
    'table',
    (title || count) && h('figcaption', {}, marked(title, query), count),
    paged(items, ROWS_A_PAGE, draw),
  )
}
