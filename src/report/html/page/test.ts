import { figure } from '../../../core/numbers.js'
import { errorsFirst } from '../../../core/report.js'
import { isChart } from '../../../core/views.js'
import { hasFailed, type TestRecord } from '../../run.js'
import { checkHolds, checkSection, isPreview } from './check.js'
import { type Child, disclosure, h } from './dom.js'
import { holds, type Query } from './query.js'
import { marked } from './text.js'

/** In the order that tests are listed. */
export const STATUSES = {
  failed: { sign: '✕', name: 'Failed' },
  warned: { sign: '!', name: 'Warnings' },
  passed: { sign: '✓', name: 'Passed' },
  skipped: { sign: '–', name: 'Skipped' },
}

export type Status = keyof typeof STATUSES

export function statusOf({ state, checks }: TestRecord): Status {
  const warns = checks.some(({ findings }) => findings.some(({ severity }) => severity === 'warning'))
  return state === 'passed' && warns ? 'warned' : state
}

export const nameOf = ({ names }: TestRecord): string => names.join(' › ')

export function testHolds(test: TestRecord, query: RegExp): boolean {
  const { file, project, errors, checks } = test
  return holds([nameOf(test), file, project, errors], query) || checks.some((check) => checkHolds(check, query))
}

/** A line for each thing that went wrong, or else what was measured. `briefly` gives a finding as its code and count. */
export function reasons({ checks, errors, skippedBecause }: TestRecord, query: Query, briefly = false): Child[] {
  const wrong = checks.flatMap((check): Child[] => {
    const failed = hasFailed(check)
    const findings = errorsFirst(check.findings.filter(({ severity }) => failed || severity === 'warning'))
    if (failed && findings.length === 0) return [marked(`${check.title}: ${check.measured}`, query)]
    return findings.map(({ code, severity, count, summary }) => [
      h('code', severity === 'error' ? 'failed' : 'warned', marked(code, query)),
      ' ',
      briefly ? count > 1 && `× ${figure(count)}` : marked(summary, query),
    ])
  })
  const lines = [...errors.map((message) => marked(message.trim().split('\n')[0]!, query)), ...wrong]
  if (skippedBecause) return [marked(skippedBecause, query)]
  if (lines.length > 0) return lines
  return checks
    .filter((check) => !isPreview(check))
    .map(({ measured, read }) => marked(`${measured}, on ${read}`, query))
}

export function errorText(message: string, query: Query): HTMLElement {
  return h('pre', 'error', marked(message, query))
}

export function testCard(test: TestRecord, query: Query, open: boolean): HTMLDetailsElement {
  const { file, project, milliseconds, checks, errors } = test
  const status = statusOf(test)
  const lines = reasons(test, query)
  const views = checks.flatMap((check) => check.views ?? [])
  const kinds = new Set(views.map((view) => (isChart(view) ? 'chart' : view.kind)))
  const time =
    milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${figure(Math.round(milliseconds / 100) / 10)} s`
  const place = [project, file, status !== 'skipped' && time].filter(Boolean).join(' · ')
  const summary = [
    h('span', { class: `sign ${status}`, role: 'img', 'aria-label': STATUSES[status].name }, STATUSES[status].sign),
    h(
      'span',
      'about',
      h('h2', {}, marked(nameOf(test), query)),
      h(
        'span',
        'place',
        marked(place, query),
        [...kinds].map((kind) => h('span', 'tag', kind)),
      ),
      lines.map((line) => h('span', 'reason', line)),
    ),
  ]
  const content = (): Child => [
    errors.map((message) => errorText(message, query)),
    checks
      .toSorted((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)))
      .map((check) => checkSection(check, test.state, query)),
    errors.length + checks.length === 0 && !test.skippedBecause && h('p', 'note', 'This test made no check of data.'),
  ]
  return disclosure(`test ${status}`, summary, content, open)
}
