import { inject, type MatcherState } from 'vitest'
import type { ListedRecord } from '../../src/plugin/record.js'
import type {} from '../../src/plugin/record.js'
import { SETTINGS_KEY } from '../../src/plugin/settings.js'
import { FAULTS_FILE } from '../../src/report/faults.js'
import { listsMoreThanCases } from '../../src/report/listed-rows.js'
import { hasFailed, titleOfCall, type CheckRecord } from '../../src/report/run.js'
import { formatFinding, formatReport, formatResult } from '../../src/report/text.js'
import type { Outcome } from '../../src/run/check.js'

type Task = NonNullable<MatcherState['task']>

const attempts = new WeakMap<Task, string>()
const calls = new WeakMap<Task, string[]>()

/** What `expect.poll` has tried and will try again. */
const polls = new WeakSet<CheckRecord>()

/** Adds a check to its test, in place of those of an earlier retry, repeat or poll. */
function record(task: Task, check: ListedRecord, polled: boolean): void {
  forgetEarlierAttempts(task)
  const checks = (task.meta.llmData ??= [])
  const tried = polled ? checks.findIndex((each) => polls.has(each) && each.title === check.title) : -1
  if (tried !== -1) checks.splice(tried, 1)
  if (polled && hasFailed(check)) polls.add(check)
  checks.push(check)
}

/** Call when a check starts too, because it may throw before it has anything to record. */
export function forgetEarlierAttempts(task: Task): void {
  const attempt = `${task.result?.retryCount} ${task.result?.repeatCount}`
  if ((attempts.get(task) ?? attempt) !== attempt) {
    task.meta.llmData = []
    calls.delete(task)
  }
  attempts.set(task, attempt)
}

/** Which call of this matcher it is in this attempt, from 1. */
export function countCall(task: Task, matcher: string): number {
  const all = [...(calls.get(task) ?? []), matcher]
  calls.set(task, all)
  return all.filter((each) => each === matcher).length
}

export interface Verdict {
  pass: boolean
  message(): string
}

/** Records an outcome on its test, and shows what no failure message will. */
export async function publish(
  { report: judged, lists, shown, print }: Outcome,
  task: MatcherState['task'],
  { negated = false, polled = false } = {},
): Promise<Verdict> {
  const folder = inject(SETTINGS_KEY)?.report
  const title = titleOfCall(shown, negated)
  const hasMore = !negated && listsMoreThanCases(judged.findings, lists)
  const where = folder
    ? `The cases that are left out here are in ${folder}/${FAULTS_FILE}.`
    : `To get the cases that are left out here in ${FAULTS_FILE}, give the plugin a folder: llmData({ report: 'report' }).`
  const report = hasMore ? { ...judged, notes: [...judged.notes, where] } : judged

  const warnings = report.findings.filter(({ severity }) => severity === 'warning')
  if (task) record(task, { ...report, title, negated, ...(folder && { lists }) }, polled)
  for (const warning of warnings) {
    if (task?.result?.state === 'run') await task.context.annotate(formatFinding(warning), 'warning')
  }
  if (report.pass !== negated) {
    // Vitest's default reporter hides the annotations of a test that passes.
    if (warnings.length > 0 && !negated) console.warn(formatReport(report, title))
    else if (print) console.log(formatResult(report))
  }
  return { pass: report.pass, message: () => formatReport(report, title, negated) }
}
