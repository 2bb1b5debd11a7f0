import type { MatcherState } from 'vitest'
import type { CheckReport } from '../../src/core/report.js'
import type {} from '../../src/plugin/record.js'
import { hasFailed, type CheckRecord } from '../../src/report/run.js'
import { formatFinding, formatReport, formatResult } from '../../src/report/text.js'

type Task = NonNullable<MatcherState['task']>

const attempts = new WeakMap<Task, string>()

/** What `expect.poll` has tried and will try again. */
const polls = new WeakSet<CheckRecord>()

/** Adds a check to its test, in place of those of an earlier retry, repeat or poll. */
function record(task: Task, check: CheckRecord, polled: boolean): void {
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
  if ((attempts.get(task) ?? attempt) !== attempt) task.meta.llmData = []
  attempts.set(task, attempt)
}

/** Records a report on its test, and shows what no failure message will. */
export async function publish(
  report: CheckReport,
  task: MatcherState['task'],
  { title, negated, print, polled = false }: { title: string; negated: boolean; print: boolean; polled?: boolean },
): Promise<void> {
  const warnings = report.findings.filter(({ severity }) => severity === 'warning')
  if (task) record(task, { ...report, title, negated }, polled)
  for (const warning of warnings) {
    if (task?.result?.state === 'run') await task.context.annotate(formatFinding(warning), 'warning')
  }
  if (report.pass === negated) return
  // Vitest's default reporter hides the annotations of a test that passes.
  if (warnings.length > 0 && !negated) console.warn(formatReport(report, title))
  else if (print) console.log(formatResult(report))
}
