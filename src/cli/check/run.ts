import { performance } from 'node:perf_hooks'
import { isNotApplicable } from '../../core/errors.js'
import type { Policy } from '../../core/policy.js'
import { showProgress, styleOfStderr } from '../../report/progress.js'
import type { Outcome } from '../../run/check.js'
import { runChecks, type Host, type ShowProgress, type Started } from '../../suites/start.js'
import type { ChosenCheck } from '../../suites/suite.js'
import { explain } from '../output.js'
import type { Topic } from './agenda.js'

/** What became of one check of a suite. */
export interface Result {
  suite: string
  /** `text: no text is damaged` */
  title: string
  outcomes: Outcome[]
  /** The error that says why it does not apply. */
  skipped?: unknown
  /** The error that kept it from a verdict. */
  failure?: unknown
  /** Of the whole suite, whose checks take turns. */
  milliseconds: number
}

export function keyOf({ title }: { title: string }): string {
  return title.split(':')[0]!
}

/** Runs a topic's suites to their end, each check with the policy of the command line. */
export async function runTopic({ suites }: Topic, host: Host, { allow = [], baseline }: Policy): Promise<Result[]> {
  const show: ShowProgress = (label, progress) => showProgress(label, progress, styleOfStderr())
  const results: Result[] = []
  for (const suite of suites) {
    const checks = suite.checks.map((check) => ({
      ...check,
      options: { ...check.options, baseline, allow: [...allow, ...(check.options.allow ?? [])] },
    }))
    const start = performance.now()
    const started = await runChecks({ ...suite, checks }, host, show)
    const milliseconds = Math.round(performance.now() - start)
    for (const check of checks)
      results.push({
        suite: suite.name,
        title: check.title,
        milliseconds,
        ...(await endOf(check, started.get(check)!)),
      })
  }
  return results
}

async function endOf(check: ChosenCheck, started: Started): Promise<Pick<Result, 'outcomes' | 'skipped' | 'failure'>> {
  const outcomes: Outcome[] = []
  try {
    for (const outcome of await started.outcomes) outcomes.push(await outcome)
    if (outcomes.every(({ report }) => report.pass)) await check.afterwards?.()
    return { outcomes }
  } catch (error) {
    return isNotApplicable(error) && !check.isAskedFor ? { outcomes, skipped: error } : { outcomes, failure: error }
  }
}

export function whySkipped({ skipped }: Result, redact: boolean): string | undefined {
  return skipped ? explain(skipped, redact).replace('\nFix:', '') : undefined
}

export function hasErrors({ outcomes }: Result): boolean {
  return outcomes.some(({ report }) => !report.pass)
}

/** It threw, or a part of the data was not read. */
export function isIncomplete({ failure, outcomes }: Result): boolean {
  return failure !== undefined || outcomes.some(({ unread }) => unread)
}
