// Every faulty row of a check, by its place.
import { formatLocation } from '../../../core/location.js'
import { figure, plural, sum } from '../../../core/numbers.js'
import type { Finding } from '../../../core/report.js'
import { MOST_LISTED, type CheckRecord, type ListedRow } from '../../run.js'
import { type Child, h } from './dom.js'
import { paged } from './pager.js'
import { holds, narrowed, type Query } from './query.js'
import { codeBadge } from './rows.js'
import { marked } from './text.js'

const ROWS_A_PAGE = 20

const placeOf = ({ location, note }: ListedRow): string => [formatLocation(location), note].filter(Boolean).join(': ')
const textOf = (row: ListedRow): unknown => [placeOf(row), row.codes]

/** How many faults the findings with these codes count. */
export function countFaults(findings: Finding[], codes: string[]): number {
  const wanted = new Set(codes)
  return sum(findings, ({ code, count }) => (wanted.has(code) ? count : 0))
}

export function listHolds({ listed }: CheckRecord, query: RegExp): boolean {
  return listed?.rows.some((row) => holds(textOf(row), query)) ?? false
}

/** `isInFile`: whether faults.jsonl has this check's faults, as it has none that the test expects. */
export function listSection({ listed, findings }: CheckRecord, isInFile: boolean, query: Query): Child {
  if (!listed) return undefined
  const { rows, isCut } = listed
  const { items, found } = narrowed(rows, query, textOf)
  const faults = countFaults(
    findings,
    rows.flatMap(({ codes }) => codes),
  )
  const isWarning = (code: string): boolean =>
    findings.every((each) => each.code !== code || each.severity === 'warning')
  const areRows = rows.every(({ location: { line, row } }) => (line ?? row) !== undefined)
  const counts = [
    isCut ? plural(faults, 'fault') : `${plural(faults, 'fault')} in ${plural(rows.length, areRows ? 'row' : 'place')}`,
    found > 0 && `${figure(found)} with the search text`,
  ]
  const item = (row: ListedRow): Child =>
    h(
      'li',
      {},
      h('code', 'where', marked(placeOf(row), query)),
      row.codes.map((code) => codeBadge({ code, isWarning: isWarning(code) }, query)),
    )
  return h(
    'section',
    'listed',
    h('h4', {}, 'Where the faults are', h('span', 'count', ` ${counts.filter(Boolean).join(', ')}`)),
    isCut &&
      h(
        'p',
        'notice',
        `Only the first ${figure(MOST_LISTED)} are listed and searched here.`,
        isInFile && ' All are in faults.jsonl, beside this page.',
      ),
    paged(items, ROWS_A_PAGE, (page) => h('ul', {}, page.map(item))),
  )
}
