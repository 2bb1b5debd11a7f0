import { afterAll, beforeEach, describe, expect, inject, test, type RunnerTask, type TestContext } from 'vitest'
import { hostContext, safeToShow } from '../matchers/adapter/matcher.js'
import { forgetEarlierAttempts, publish, type Verdict } from '../matchers/adapter/publish.js'
import { framesAbove, pointAt } from '../matchers/adapter/stack.js'
import { targetOf, useInTest } from '../matchers/adapter/stored-files.js'
import { explainTimeout } from '../matchers/adapter/supervise.js'
import { asDeclared } from '../matchers/adapter/task-order.js'
import { isNotApplicable, messageOf } from '../src/core/errors.js'
import { SETTINGS_KEY, TIMEOUT_MS } from '../src/plugin/settings.js'
import { showProgress } from '../src/report/progress.js'
import { Baseline } from '../src/run/baseline/baseline.js'
import { TimedOut, Together } from '../src/run/together.js'
import {
  companionsOf,
  followProgress,
  startCheck,
  type Host,
  type ShowProgress,
  type Started,
} from '../src/suites/start.js'
import type { ChosenCheck, Suite, SuiteOptions } from '../src/suites/suite.js'
import '../matchers/setup.js'

// Hands on a verdict that is there already, so that it counts as an assertion and fails as a matcher's does.
expect.extend({ llmDataVerdict: (verdict: Verdict) => verdict })

/** Declares one `describe` block, with a test for each check of the suite. */
export function declareSuite<Options extends SuiteOptions<object>>(
  create: (options: Options) => Suite,
  given: object,
): void {
  const options = given as Options
  // The first frame is the preset's own.
  const frames = framesAbove(declareSuite, 1)
  const settings = inject(SETTINGS_KEY)
  let suite: Suite
  try {
    suite = create(options)
  } catch (error) {
    throw safeToShow(error, options)
  }

  describe(suite.name, () => {
    const untouched = new Set(suite.checks)
    const started = new Map<ChosenCheck, Started>()
    const opened = new Map<string, Promise<Baseline>>()
    let run = new Together()
    let running: Promise<unknown> = Promise.resolve()

    /** The first test starts the checks of all that will run with it. A check that is tried again runs alone. */
    function start(check: ChosenCheck, tests: readonly (RunnerTask & { timeout?: number })[]): void {
      const testOf = (each: ChosenCheck): (typeof tests)[number] => tests[suite.checks.indexOf(each)]!
      const isRetry = !untouched.delete(check)
      if (isRetry) opened.clear()
      const baselines: Host['baselines'] = {
        open(file) {
          const target = targetOf(file, expect.getState())
          if (!opened.has(target.path)) opened.set(target.path, Baseline.open(target))
          return opened.get(target.path)!
        },
        useOf: (baseline, each, call) => useInTest(baseline, testOf(each), testOf(each).file.filepath, call),
      }
      const host = { ...hostContext(), isRetry, baselines }
      const others = [...untouched].filter((each) => ['run', 'queued'].includes(testOf(each).mode))
      const companions = companionsOf(check, others)
      // In the suite's order, in which a check can reuse the pass of an earlier one.
      const checks = suite.checks.filter((each) => companions.includes(each))
      const own = (run = new Together())
      for (const each of checks) {
        untouched.delete(each)
        started.set(each, startCheck(own, suite, each, { ...host, limitMs: testOf(each).timeout ?? 0 }))
      }
      const followed = checks.map((each): [ChosenCheck, Started] => [each, started.get(each)!])
      const show: ShowProgress = (label, progress) => settings && showProgress(label, progress, settings)
      running = running.then(() => Promise.all([own.run(), followProgress(followed, show)]))
    }

    // The wait is in a hook without a limit, because a test's own would count the time of the other checks too.
    // It lasts until all have ended, so that no check runs while the user's afterEach or another test does.
    beforeEach(async ({ task, signal }) => {
      const tests = asDeclared(task.suite!.tasks)
      const check = suite.checks[tests.indexOf(task)]!
      if (!started.has(check)) start(check, tests)
      signal.addEventListener('abort', () => run.stop(signal.reason))
      await running
    }, 0)

    afterAll(() => run.stop(new Error('The tests of this suite have ended.')))

    for (const check of suite.checks) {
      const report = (context: TestContext): Promise<void> => {
        const { outcomes } = started.get(check)!
        started.delete(check)
        return conclude(check, outcomes, context, frames)
      }
      test(check.title, report, options.timeout ?? (settings ? undefined : TIMEOUT_MS))
    }
  })
}

async function conclude(
  check: ChosenCheck,
  outcomes: Started['outcomes'],
  context: TestContext,
  frames: string,
): Promise<void> {
  const { task } = context
  forgetEarlierAttempts(task)
  try {
    for (const outcome of await outcomes) {
      const verdict = await publish(await outcome, task)
      ;(context.expect.soft(verdict) as unknown as { llmDataVerdict(): void }).llmDataVerdict()
    }
    if (task.result?.state !== 'fail') await check.afterwards?.()
  } catch (error) {
    if (error instanceof TimedOut) {
      const why = Object.assign(new Error(explainTimeout(error.job, error.progress, inject(SETTINGS_KEY))), {
        stack: '',
      })
      context.onTestFinished(() => Promise.reject(why))
      throw Object.assign(new Error(error.message), { stack: `Error: ${error.message}\n${frames}` })
    }
    const safe = safeToShow(error, check.options, task)
    if (!isNotApplicable(error) || check.isAskedFor) throw pointAt(frames, safe)
    const why = messageOf(safe).replace('\nFix:', '')
    // Vitest's default reporter shows no reason for a skip.
    if (check.options.print) console.log(`Skipped: ${why}`)
    task.meta.llmDataSkipped = why
    context.skip(why)
  } finally {
    for (const soft of task.result?.errors ?? []) pointAt(frames, soft)
  }
}
