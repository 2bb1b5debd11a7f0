import { formatLocation, type Location } from '../../../core/location.js'
import { figure, plural } from '../../../core/numbers.js'
import { isChart, type View } from '../../../core/views.js'
import { batchList, splitList, textOfRow } from './batch.js'
import { chartFigure } from './charts.js'
import { conversationList } from './conversations.js'
import { type Child, h } from './dom.js'
import { predictionList } from './predictions.js'
import { holds, marked, type Query } from './text.js'

type Listing = Extract<View, { rows: unknown }>

function rowsWith<R extends { location: Location }>(rows: R[], query: Query, text: (row: R) => unknown): R[] {
  return query ? rows.filter((row) => holds([formatLocation(row.location), text(row)], query)) : rows
}

/** How many of a view's rows hold the query, and how to draw those. */
function select(view: Listing, query: Query): { count: number; draw(): Child } {
  if (view.kind === 'batch') {
    const rows = rowsWith(view.rows, query, (row) => [row.faults, row.side, textOfRow(row, view)])
    return { count: rows.length, draw: () => batchList(view, rows, query) }
  }
  if (view.kind === 'conversations') {
    const rows = rowsWith(view.rows, query, ({ turns, faults }) => [turns.map(({ text }) => text), faults])
    return { count: rows.length, draw: () => conversationList(rows, query) }
  }
  const rows = rowsWith(view.rows, query, ({ input, target, prediction, explanation, score }) => [
    typeof input === 'string' ? input : input.map(({ text }) => text),
    [target, prediction, explanation, score?.toFixed(3)],
  ])
  return { count: rows.length, draw: () => predictionList(rows, query) }
}

export function viewHolds(view: View, query: RegExp): boolean {
  if ('rows' in view) return holds([view.title, view.note], query) || select(view, query).count > 0
  return holds({ ...view, kind: undefined }, query)
}

function listing(view: Listing, query: Query): [count: string, body: Child] {
  const found = select(view, query)
  const { length } = view.rows
  const noun = view.kind === 'conversations' ? 'conversation' : 'row'
  const size = length < view.total ? `${figure(length)} of ${plural(view.total, noun)}` : plural(length, noun)
  if (!query) return [size, found.draw()]
  // The test matched elsewhere, by its name perhaps, and its rows are still wanted.
  if (found.count === 0) return [`${size}, none with the search text`, select(view, undefined).draw()]
  return [`${size}, ${figure(found.count)} with the search text`, found.draw()]
}

export function viewSection(view: View, query: Query): HTMLElement {
  const [count, body] = isChart(view)
    ? ['', chartFigure(view)]
    : view.kind === 'splits'
      ? ['', splitList(view, query)]
      : listing(view, query)
  return h(
    'section',
    `view ${view.kind}`,
    h('h4', {}, marked(view.title, query), count && h('span', 'count', ` ${count}`)),
    view.note && h('p', 'note', marked(view.note, query)),
    body,
  )
}
