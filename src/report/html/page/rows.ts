// What the views with rows share: a heading for each row, and the choice of which rows to list.
import { formatLocation, type Location } from '../../../core/location.js'
import type { Fault } from '../../../core/views.js'
import { type Child, h, replace } from './dom.js'
import { choice, paged } from './pager.js'
import type { Query } from './query.js'
import { marked } from './text.js'

interface Row {
  location: Location
  faults?: Fault[]
}

export function codeBadge({ code, isWarning }: { code: string; isWarning?: boolean }, query: Query): HTMLElement {
  return h('span', `badge ${isWarning ? 'warned' : 'failed'}`, isWarning ? '! ' : '✕ ', marked(code, query))
}

/** The class that gives faults their colour. */
export function toneOf(faults: Fault[]): string {
  return faults.every(({ isWarning }) => isWarning) ? 'warned' : 'failed'
}

export function rowCard(row: Row, query: Query, details: Child[], ...body: Child[]): HTMLElement {
  const codes = [...new Map(row.faults?.map((fault) => [fault.code, fault])).values()]
  const head = h(
    'header',
    {},
    h('code', 'where', marked(formatLocation(row.location), query)),
    codes.map((fault) => codeBadge(fault, query)),
    details.map((detail) => detail && h('span', 'detail', detail)),
  )
  return h('article', codes.length > 0 ? `row faulty ${toneOf(codes)}` : 'row', head, body)
}

/** Lists rows, those with faults first. `groups` are filters, each offered if it leaves some rows out. */
export function rowList<R extends Row>(
  rows: R[],
  size: number,
  draw: (row: R) => Child,
  groups: [name: string, has: (row: R) => boolean][] = [],
): Child {
  const isFaulty = (row: R): boolean => Boolean(row.faults?.length)
  const all = [...rows.filter(isFaulty), ...rows.filter((row) => !isFaulty(row))]
  const subsets = [['Faulty', isFaulty] as const, ...groups]
    .map(([name, has]) => [name, all.filter(has)] as const)
    .filter(([, some]) => some.length > 0 && some.length < all.length)
  const list = h('div')
  const show = (some: R[]): void =>
    replace(
      list,
      paged(some, size, (page) => page.map(draw)),
    )
  show(all)
  return [subsets.length > 0 && all.length > size && choice('Rows to list', [['All', all], ...subsets], show), list]
}
