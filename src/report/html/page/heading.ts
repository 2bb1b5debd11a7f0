import { figure, plural } from '../../../core/numbers.js'
import type { RunReport } from '../../run.js'
import { type Child, h } from './dom.js'
import { errorText } from './test.js'
import { visible } from './text.js'

export function verdictOf({ outcome, tests }: RunReport): string {
  const count = (wanted: string): number => tests.filter(({ state }) => state === wanted).length
  if (outcome === 'interrupted') return 'The run was interrupted'
  if (count('failed') > 0) return `${figure(count('failed'))} of ${plural(tests.length, 'test')} failed`
  if (outcome === 'failed') return 'The run failed'
  return count('passed') > 0 ? `${plural(count('passed'), 'test')} passed` : 'No test ran'
}

export function heading(run: RunReport): Child {
  const { outcome, createdAt, versions, shard, redacted, errors } = run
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
    shard && h('p', 'notice', `This is shard ${shard.index} of ${shard.count}, which holds only a part of the tests.`),
    redacted && h('p', 'notice', 'This report is redacted: it holds no text or tokens from the data.'),
    outside.length > 0 &&
      h('section', 'finding failed', h('h2', {}, `${plural(errors.length, 'error')} outside the tests`), outside),
  )
}
