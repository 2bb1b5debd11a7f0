import { formatLocation } from '../../../core/location.js'
import { figure } from '../../../core/numbers.js'
import { errorsFirst, type Evidence, type Finding } from '../../../core/report.js'
import { type CheckRecord, hasFailed, isNews } from '../../run.js'
import { groupTable } from '../../tables.js'
import { type Child, facts, h } from './dom.js'
import { listHolds, listSection } from './listed.js'
import { holds, type Query } from './query.js'
import { table } from './table.js'
import { marked } from './text.js'
import { viewHolds, viewSection } from './view.js'

function evidenceList(evidence: Evidence | undefined, query: Query): Child {
  const entries = Object.entries(evidence ?? {})
  return facts(
    entries.map(([label, text]) => [marked(label, query), h('code', {}, marked(text, query))]),
    'evidence',
  )
}

function findingCard(finding: Finding, query: Query): HTMLElement {
  const { severity, code, summary, count, cases, evidence, cause, fix } = finding
  const items = cases.map(({ location, note, evidence: shown }) => {
    const where = formatLocation(location)
    const head = [where && h('code', 'where', marked(where, query)), where && note && ': ', note && marked(note, query)]
    return h('li', {}, head, evidenceList(shown, query))
  })
  const [kind, sign] = severity === 'error' ? ['failed', '✕'] : ['warned', '!']
  return h(
    'section',
    `finding ${kind}`,
    h('h4', {}, h('span', `badge ${kind}`, `${sign} ${severity} `, marked(code, query)), ' ', marked(summary, query)),
    evidenceList(evidence, query),
    items.length > 0 &&
      h('ul', 'cases', items, count > items.length && h('li', 'note', `and ${figure(count - items.length)} more`)),
    facts([
      ['Cause', marked(cause, query)],
      ['Fix', marked(fix, query)],
    ]),
  )
}

export const isPreview = ({ check }: CheckRecord): boolean => check === 'preview'

export function checkHolds(check: CheckRecord, query: RegExp): boolean {
  const { title, expected, measured, read, notes, findings, tables, groups, views = [] } = check
  const places = findings.flatMap(({ cases }) => cases.map(({ location }) => formatLocation(location)))
  return (
    holds([title, expected, measured, read, notes, findings, places, tables, groups && groupTable(groups)], query) ||
    listHolds(check, query) ||
    views.some((view) => viewHolds(view, query))
  )
}

export function checkSection(check: CheckRecord, testState: string, query: Query): HTMLElement {
  const { title, negated, expected, measured, read, notes, findings, tables, groups, views = [] } = check
  const line = (label: string, text: string): [string, Child] => [label, text && marked(text, query)]
  const verdict = hasFailed(check) ? h('span', 'badge failed', '✕ failed') : h('span', 'badge passed', '✓ passed')
  const judged = [line('Expected', negated ? `this not to hold: ${expected}` : expected), line('Measured', measured)]
  return h(
    'section',
    'check',
    h('h3', {}, h('code', {}, marked(title, query)), !isPreview(check) && verdict),
    facts([...(isPreview(check) ? [] : judged), line('Read', read), ...notes.map((note) => line('Note', note))]),
    errorsFirst([...findings]).map((finding) => findingCard(finding, query)),
    listSection(check, isNews(check, testState), query),
    [...tables, ...(groups ? [groupTable(groups)] : [])].map((each) => table(each, query)),
    views.length > 0 &&
      h(
        'div',
        'views',
        views.map((view) => viewSection(view, findings, query)),
      ),
  )
}
