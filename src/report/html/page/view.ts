import { formatLocation, type Location } from '../../../core/location.js'
import { figure, plural } from '../../../core/numbers.js'
import type { Finding } from '../../../core/report.js'
import { isChart, type View } from '../../../core/views.js'
import { batchList, splitList, textsOfRow } from './batch.js'
import { chartFigure } from './charts.js'
import { conversationList } from './conversations.js'
import { type Child, h } from './dom.js'
import { countFaults } from './listed.js'
import { predictionList } from './predictions.js'
import { holds, narrowed, type Query } from './query.js'
import { marked } from './text.js'

type Listing = Extract<View, { rows: unknown }>

/** How many of a view's rows hold the query, and how to draw those. */
function select(view: Listing, query: Query): { found: number; draw: () => Child } {
  const among = <R extends { location: Location }>(
    rows: R[],
    text: (row: R) => unknown,
    draw: (rows: R[]) => Child,
  ) => {
    const { items, found } = narrowed(rows, query, (row) => [formatLocation(row.location), text(row)])
    return { found, draw: () => draw(items) }
  }
  if (view.kind === 'batch') {
    return among(
      view.rows,
      (row) => [row.faults, row.side, textsOfRow(row, view)],
      (rows) => batchList(view, rows, query),
    )
  }
  if (view.kind === 'conversations') {
    return among(
      view.rows,
      ({ turns, faults }) => [turns.map(({ text }) => text), faults],
      (rows) => conversationList(rows, query),
    )
  }
  return among(
    view.rows,
    ({ input, target, prediction, explanation, score }) => [
      typeof input === 'string' ? input : input.map(({ text }) => text),
      [target, prediction, explanation, score?.toFixed(3)],
    ],
    (rows) => predictionList(rows, query),
  )
}

export function viewHolds(view: View, query: RegExp): boolean {
  if ('rows' in view) return holds([view.title, view.note], query) || select(view, query).found > 0
  return holds({ ...view, kind: undefined }, query)
}

/** The findings count the faults, of which a view may show only some. */
function listing(view: Listing, findings: Finding[], query: Query): [count: string, body: Child] {
  const { found, draw } = select(view, query)
  const { length } = view.rows
  const all = plural(view.total, view.kind === 'conversations' ? 'conversation' : 'row')
  const codes =
    view.kind === 'predictions' ? [] : view.rows.flatMap(({ faults = [] }) => faults.map(({ code }) => code))
  const faults = countFaults(findings, codes)
  const size =
    faults > 0 ? `${plural(faults, 'fault')} among ${all}` : length < view.total ? `${figure(length)} of ${all}` : all
  return [query ? `${size}, ${found > 0 ? figure(found) : 'none'} shown with the search text` : size, draw()]
}

export function viewSection(view: View, findings: Finding[], query: Query): HTMLElement {
  const [count, body] = isChart(view)
    ? ['', chartFigure(view)]
    : view.kind === 'splits'
      ? ['', splitList(view, query)]
      : listing(view, findings, query)
  return h(
    'section',
    `view ${view.kind}`,
    h('h4', {}, marked(view.title, query), count && h('span', 'count', ` ${count}`)),
    view.note && h('p', 'note', marked(view.note, query)),
    body,
  )
}
