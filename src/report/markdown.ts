import { escapeInvisible } from '../core/escape.js'
import { figure, plural } from '../core/numbers.js'
import { hasFailed, type RunReport, type TestRecord } from './run.js'
import { formatFinding, formatReport } from './text.js'

/** GitHub drops a step's summary past 1 MiB, and Vitest and others write to it too. */
const MOST_BYTES = 400_000

/** A run for `$GITHUB_STEP_SUMMARY`: what failed in full, then warnings, then a line for each check that passed. */
export function formatMarkdown({ tests, errors, shard, outcome }: RunReport): string {
  const failed = tests.filter(({ state }) => state === 'failed')
  const passed = tests.filter(({ state, checks }) => state === 'passed' && checks.length > 0)
  const skipped = tests.filter(({ skippedBecause }) => skippedBecause !== undefined)
  const warned = passed.filter((test) => warningsOf(test).length > 0)
  const counts = [
    failed.length > 0 && `${figure(failed.length)} failed`,
    errors.length > 0 && `${plural(errors.length, 'error')} outside tests`,
    `${figure(passed.length)} passed`,
    warned.length > 0 && `${figure(warned.length)} of them with warnings`,
    skipped.length > 0 && `${figure(skipped.length)} skipped`,
    outcome === 'interrupted' && 'interrupted',
  ]
  const blocks = [
    `## Data checks${shard ? `, shard ${shard.index} of ${shard.count}` : ''}: ${counts.filter(Boolean).join(', ')}`,
    ...errors.map(({ file, message }) => `### Error${file ? ` in ${inline(file)}` : ''}\n\n${fenced(message)}`),
    ...failed.map((test) => section('Failed', test, failuresOf(test))),
    ...warned.map((test) => section('Warning', test, warningsOf(test))),
    ...(skipped.length > 0 ? ['### Skipped'] : []),
    ...skipped.map((test) => `- ${nameOf(test)}\n  - ${inline(test.skippedBecause!)}`),
    ...(passed.length > 0 ? ['### Passed'] : []),
    ...passed.map(
      (test) =>
        `- ${nameOf(test)}${test.checks.map(({ measured, read }) => `\n  - ${inline(measured)}${read && `, on ${inline(read)}`}`).join('')}`,
    ),
  ]
  let bytes = 0
  const kept = blocks.filter((block) => (bytes += Buffer.byteLength(block)) <= MOST_BYTES)
  const rest = blocks.length - kept.length
  if (rest > 0) kept.push(`${figure(rest)} more did not fit here. The log and the HTML report have all.`)
  return `${kept.map((block) => (block.startsWith('- ') ? '\n' : '\n\n') + block).join('')}\n`
}

function failuresOf({ checks, errors }: TestRecord): string[] {
  return [...checks.filter(hasFailed).map((check) => formatReport(check, check.title, check.negated)), ...errors]
}

function warningsOf({ checks }: TestRecord): string[] {
  return checks.flatMap(({ findings }) => findings.filter(({ severity }) => severity === 'warning').map(formatFinding))
}

function section(label: string, test: TestRecord, messages: string[]): string {
  return [`### ${label}: ${nameOf(test)}`, ...messages.map(fenced)].join('\n\n')
}

function nameOf({ project, file, names }: TestRecord): string {
  return inline([project ? `[${project}] ${file}` : file, ...names].join(' > '))
}

// Whatever is not our own wording stands in code, where no markup, link, mention or emoji is read.

function ticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least))
}

function inline(text: string): string {
  const ticks = ticksAround(text, 1)
  return `${ticks} ${escapeInvisible(text)} ${ticks}`
}

function fenced(text: string): string {
  const ticks = ticksAround(text, 3)
  return `${ticks}text\n${text.split('\n').map(escapeInvisible).join('\n')}\n${ticks}`
}
