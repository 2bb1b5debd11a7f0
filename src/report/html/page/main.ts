// The script of the report's page. The build bundles it, with all that it imports, into page.js.
import { figure, plural } from '../../../core/numbers.js'
import type { RunReport, TestRecord } from '../../run.js'
import { idsOf, readAddress, writeAddress, type Address } from './address.js'
import { isPreview } from './check.js'
import { h, replace } from './dom.js'
import { heading, verdictOf } from './heading.js'
import { choice, paged } from './pager.js'
import { toQuery } from './query.js'
import { STATUSES, statusOf, testCard, testHolds } from './test.js'

/** How many tests start open, since each may draw thousands of tokens. */
const MOST_OPEN = 5
const TESTS_A_PAGE = 200
const TYPING_PAUSE = 150

const run = JSON.parse(document.getElementById('run')!.textContent) as RunReport
const ids = idsOf(run.tests)
const hasPreview = ({ checks }: TestRecord): boolean => checks.some(isPreview)
/** By status, and among those that passed, previews first. */
const rank = (test: TestRecord): number =>
  Object.keys(STATUSES).indexOf(statusOf(test)) - (statusOf(test) === 'passed' && hasPreview(test) ? 0.5 : 0)
const tests = run.tests.toSorted((a, b) => rank(a) - rank(b))

const filters = [
  { id: '', name: 'All', tests },
  ...Object.entries(STATUSES).map(([id, { name }]) => ({
    id,
    name,
    tests: tests.filter((test) => statusOf(test) === id),
  })),
  { id: 'views', name: 'With views', tests: tests.filter(({ checks }) => checks.some(({ views }) => views?.length)) },
].filter(({ id, tests: some }) => id === '' || some.length > 0)

const search = h('input', {
  type: 'search',
  placeholder: 'Search tests, findings, data or file:line',
  'aria-label': 'Search',
})
const found = h('p', { class: 'note found', role: 'status' })
const list = h('div', 'tests')
const filter = choice(
  'Tests to list',
  filters.map(({ name, tests: some }) => [name, some]),
  (_, i) => go({ test: '', filter: filters[i]!.id, search: search.value }),
)

/** All that is typed in one go is one step back. */
let isTyping = false
let pause: number | undefined

function go(changes: Partial<Address>, typed = false): void {
  writeAddress(changes, typed && isTyping ? 'correction' : 'step')
  show()
  isTyping = typed
}

function show(): void {
  clearTimeout(pause)
  isTyping = false
  const address = readAddress()
  const chosen = filters.find(({ id }) => id === address.filter) ?? filters[0]!
  filter.querySelectorAll('input')[filters.indexOf(chosen)]!.checked = true
  if (search.value !== address.search) search.value = address.search

  const query = toQuery(address.search)
  const listed = query ? chosen.tests.filter((test) => testHolds(test, query)) : chosen.tests
  const linked = listed.find((test) => ids.get(test) === address.test)
  const wanted = listed.filter((test) => query || listed.length === 1 || test.state === 'failed' || hasPreview(test))
  const open = new Set([linked, ...wanted.slice(0, MOST_OPEN)])
  found.textContent = [
    query && `The search text is in ${figure(listed.length)} of ${plural(chosen.tests.length, 'test')}.`,
    address.test && !linked && 'The test that the address names is not among these.',
  ]
    .filter(Boolean)
    .join(' ')

  let linkedCard: HTMLElement | undefined
  function card(test: TestRecord): HTMLElement {
    const element = testCard(test, query, open.has(test))
    element.querySelector('summary')!.addEventListener('click', () => {
      isTyping = false
      if (!element.open) writeAddress({ test: ids.get(test)! }, 'step')
      else if (readAddress().test === ids.get(test)) writeAddress({ test: '' }, 'correction')
    })
    if (test === linked) linkedCard = element
    return element
  }
  replace(
    list,
    paged(listed, TESTS_A_PAGE, (page) => page.map(card), linked && listed.indexOf(linked)),
  )
  linkedCard?.querySelector('summary')!.focus()
  linkedCard?.scrollIntoView()
}

search.addEventListener('input', () => {
  clearTimeout(pause)
  pause = setTimeout(() => go({ test: '', search: search.value }, true), TYPING_PAUSE)
})
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || (event.target instanceof HTMLInputElement && event.target.type !== 'radio')) return
  event.preventDefault()
  search.focus()
})
addEventListener('popstate', show)
// The page is drawn anew for each address, so where it was scrolled to before means nothing.
history.scrollRestoration = 'manual'

const goTo = (test: TestRecord): void => go({ test: ids.get(test)!, filter: '', search: '' })
document.title = `${verdictOf(run)} · Data checks`
document.body.append(
  h(
    'main',
    {},
    heading(run, goTo),
    h('search', { class: 'toolbar', hidden: tests.length === 0 }, filter, search),
    found,
    list,
  ),
)
show()
