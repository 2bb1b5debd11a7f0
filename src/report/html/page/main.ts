// The script of the report's page. The build bundles it, with all that it imports, into page.js.
import { figure, plural } from '../../../core/numbers.js'
import type { RunReport, TestRecord } from '../../run.js'
import { isPreview } from './check.js'
import { h, replace } from './dom.js'
import { heading, verdictOf } from './heading.js'
import { choice, paged } from './pager.js'
import { STATUSES, statusOf, testCard, testHolds } from './test.js'
import { toQuery } from './text.js'

/** How many tests start open, since each may draw thousands of tokens. */
const MOST_OPEN = 5
const TESTS_A_PAGE = 200
const TYPING_PAUSE = 150

const run = JSON.parse(document.getElementById('run')!.textContent) as RunReport
const hasPreview = ({ checks }: TestRecord): boolean => checks.some(isPreview)
/** By status, and among those that passed, previews first. */
const rank = (test: TestRecord): number =>
  Object.keys(STATUSES).indexOf(statusOf(test)) - (statusOf(test) === 'passed' && hasPreview(test) ? 0.5 : 0)
const tests = run.tests.toSorted((a, b) => rank(a) - rank(b))

const filters: [name: string, tests: TestRecord[]][] = [
  ['All', tests],
  ...Object.entries(STATUSES).map(([status, { name }]): [string, TestRecord[]] => [
    name,
    tests.filter((test) => statusOf(test) === status),
  ]),
  ['With views', tests.filter(({ checks }) => checks.some(({ views }) => views?.length))],
]

const search = h('input', { type: 'search', placeholder: 'Search tests, findings and data', 'aria-label': 'Search' })
const found = h('p', { class: 'note found', role: 'status' })
const list = h('div', 'tests')
let chosen = tests

function show(): void {
  const query = toQuery(search.value)
  const listed = query ? chosen.filter((test) => testHolds(test, query)) : chosen
  const wanted = listed.filter((test) => query || listed.length === 1 || test.state === 'failed' || hasPreview(test))
  const open = new Set(wanted.slice(0, MOST_OPEN))
  found.textContent = query ? `The search text is in ${figure(listed.length)} of ${plural(chosen.length, 'test')}.` : ''
  replace(
    list,
    paged(listed, TESTS_A_PAGE, (page) => page.map((test) => testCard(test, query, open.has(test)))),
  )
}

let typing: number | undefined
search.addEventListener('input', () => {
  clearTimeout(typing)
  typing = setTimeout(show, TYPING_PAUSE)
})
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || (event.target instanceof HTMLInputElement && event.target.type !== 'radio')) return
  event.preventDefault()
  search.focus()
})

const options = filters.filter(([, some], i) => i === 0 || some.length > 0)
const filter = choice('Tests to list', options, (some) => {
  chosen = some
  show()
})

function goTo(test: TestRecord): void {
  search.value = ''
  filter.querySelector('input')!.checked = true
  chosen = tests
  show()
  const card = list.querySelectorAll<HTMLDetailsElement>('.test')[tests.indexOf(test)]!
  card.open = true
  card.querySelector('summary')!.focus()
  // Only once its content is drawn is the page long enough to scroll that far.
  requestAnimationFrame(() => card.scrollIntoView())
}

document.title = `${verdictOf(run)} · Data checks`
document.body.append(h('main', {}, heading(run, goTo), h('search', 'toolbar', filter, search), found, list))
show()
