import { figure, plural } from '../../../core/numbers.js'
import type { RunReport, TestRecord } from '../../run.js'
import { button, type Child, h } from './dom.js'
import { errorText, nameOf, reasons } from './test.js'
import { spelled, visible } from './text.js'

export function verdictOf({ outcome, unfinished, tests }: RunReport): string {
  if (unfinished) return 'The run has not finished'
  const count = (wanted: string): number => tests.filter(({ state }) => state === wanted).length
  if (outcome === 'interrupted') return 'The run was interrupted'
  if (count('failed') > 0) return `${figure(count('failed'))} of ${plural(tests.length, 'test')} failed`
  if (outcome === 'failed') return 'The run failed'
  return count('passed') > 0 ? `${plural(count('passed'), 'test')} passed` : 'No test ran'
}

const MOST_NAMED = 8

/** The failures at a glance, since the first one's views may fill many screens. */
function overview({ tests }: RunReport, goTo: (test: TestRecord) => void): Child {
  const failed = tests.filter(({ state }) => state === 'failed')
  const items = failed.slice(0, MOST_NAMED).map((test) =>
    h(
      'li',
      {},
      button(spelled(nameOf(test)), () => goTo(test)),
      reasons(test, undefined, reasons(test, undefined).length > 1).map((reason) => h('span', 'reason', reason)),
    ),
  )
  const rest = failed.length - items.length
  return failed.length > 1 && h('ul', 'overview failed', items, rest > 0 && h('li', 'note', `and ${figure(rest)} more`))
}

export function heading(run: RunReport, goTo: (test: TestRecord) => void): Child {
  const { outcome, unfinished, createdAt, versions, shard, redacted, errors } = run
  const about = [
    new Date(createdAt).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' }),
    ...Object.entries(versions).map(([name, version]) => `${name} ${version}`),
  ]
  const [kind, sign] = outcome === 'passed' ? ['passed', '✓'] : outcome === 'failed' ? ['failed', '✕'] : ['warned', '!']
  const outside = errors.map(({ file, message }) => [
    file && h('code', 'where', visible(file)),
    errorText(message, undefined),
  ])
  return h(
    'header',
    'top',
    h('h1', {}, h('span', { class: `sign ${kind}`, 'aria-hidden': 'true' }, sign), verdictOf(run)),
    h('p', 'note', about.join(' · ')),
    unfinished &&
      h('p', 'notice', 'It is still going, or it was stopped. When it ends, reload this page for its results.'),
    outcome === 'interrupted' &&
      !unfinished &&
      h('p', 'notice', 'Not all tests ran, so this is no verdict on the data.'),
    shard && h('p', 'notice', `This is shard ${shard.index} of ${shard.count}, which holds only a part of the tests.`),
    redacted && h('p', 'notice', 'This report is redacted: it holds no text or tokens from the data.'),
    overview(run, goTo),
    outside.length > 0 &&
      h('section', 'finding failed', h('h2', {}, `${plural(errors.length, 'error')} outside the tests`), outside),
  )
}
