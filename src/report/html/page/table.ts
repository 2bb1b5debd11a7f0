import type { Table } from '../../../core/report.js'
import { numericColumns } from '../../tables.js'
import { h } from './dom.js'
import { paged } from './pager.js'
import { marked, type Query } from './text.js'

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
  return h('figure', 'table', title && h('figcaption', {}, marked(title, query)), paged(rows, 25, draw))
}
