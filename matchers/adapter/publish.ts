import type { MatcherState } from 'vitest'
import type { CheckReport } from '../../src/core/report.js'
import type { CheckRecord } from '../../src/report/run.js'
import { formatFinding, formatReport, formatResult } from '../../src/report/text.js'

declare module 'vitest' {
  interface TaskMeta {
    /** The report of each check in the test, for reporters. */
    llmData?: CheckRecord[]
  }
}

/** Records a report on its test, and shows what no failure message will. */
export async function publish(
  report: CheckReport,
  task: MatcherState['task'],
  { title, negated, print }: { title: string; negated: boolean; print: boolean },
): Promise<void> {
  const warnings = report.findings.filter(({ severity }) => severity === 'warning')
  if (task) (task.meta.llmData ??= []).push({ ...report, title, negated })
  for (const warning of warnings) {
    if (task?.result?.state === 'run') await task.context.annotate(formatFinding(warning), 'warning')
  }
  if (report.pass === negated) return
  // Vitest's default reporter hides the annotations of a test that passes.
  if (warnings.length > 0 && !negated) console.warn(formatReport(report, title))
  else if (print) console.log(formatResult(report))
}
