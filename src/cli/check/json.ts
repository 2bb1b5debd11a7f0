import { isInputError } from '../../core/errors.js'
import { VERSION } from '../../core/version.js'
import { withListedRows } from '../../report/listed-rows.js'
import { titleOfCall, type RunReport, type TestRecord } from '../../report/run.js'
import { explain } from '../output.js'
import type { Topic } from './agenda.js'
import { hasErrors, whySkipped, type Result } from './run.js'

/** The results of check in the form of report.json. `errors` are those of no check. */
export function runReportOf(done: [Topic, Result[]][], errors: unknown[], redact: boolean): RunReport {
  const describe = (error: unknown): string => `${(error as Error).name}: ${explain(error, redact)}`
  const tests = done.flatMap(([{ description }, results]) =>
    results.map((result): TestRecord => {
      const { suite, title, outcomes, skipped, failure, milliseconds } = result
      return {
        file: description,
        names: [suite, title],
        state: failure || hasErrors(result) ? 'failed' : skipped ? 'skipped' : 'passed',
        skippedBecause: whySkipped(result, redact),
        milliseconds,
        checks: outcomes.map(({ report, lists, shown }) =>
          withListedRows({ ...report, lists, title: titleOfCall(shown), negated: false }),
        ),
        errors: failure ? [describe(failure)] : [],
      }
    }),
  )
  const thrown = [...done.flatMap(([, results]) => results.map(({ failure }) => failure)), ...errors]
  const unreadable = thrown.flatMap((error) =>
    isInputError(error) && error.fileName
      ? { file: error.fileName, line: error.lineNumber, message: describe(error) }
      : [],
  )
  return {
    schemaVersion: 1,
    createdAt: new Date().toISOString(),
    versions: { 'vitest-llm-data': VERSION, vitest: '', node: process.versions.node },
    redacted: redact,
    outcome: errors.length > 0 || tests.some(({ state }) => state === 'failed') ? 'failed' : 'passed',
    tests,
    errors: errors.map((error) => ({ message: describe(error) })),
    unreadable: [...new Map(unreadable.map((each) => [each.message, each])).values()],
  }
}
