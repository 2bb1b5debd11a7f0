import { inject, type MatcherState } from 'vitest'
import type { AnyCheck } from '../../src/checks/check.js'
import type { RunContext, SnapshotTarget } from '../../src/core/context.js'
import { InputError, messageOf, redactError, UsageError } from '../../src/core/errors.js'
import type { Policy } from '../../src/core/policy.js'
import { SETTINGS_KEY } from '../../src/plugin/settings.js'
import { Baseline } from '../../src/run/baseline/baseline.js'
import { nthCall, type BaselineUse } from '../../src/run/baseline/use.js'
import { runCheck } from '../../src/run/check.js'
import { countCall, forgetEarlierAttempts, publish, type Verdict } from './publish.js'
import { targetOf, useInTest } from './stored-files.js'
import { supervise } from './supervise.js'

/** Makes a check a matcher. */
export function matcherOf(check: AnyCheck) {
  const { name } = check
  return function matcher(this: MatcherState, subject: unknown, ...given: unknown[]): Promise<Verdict> {
    // An asymmetric matcher cannot wait: `expect.not.toRoundTrip()` would match anything.
    if (!('assertion' in this)) throw new UsageError(`${name} is async, so it cannot be used inside another matcher.`)
    const { task, poll: polled } = this
    const negated = Boolean(this.isNot)
    if (task) forgetEarlierAttempts(task)
    const snapshotAt = (file: string | URL, what = name): SnapshotTarget => {
      if (negated) throw new UsageError(`${what} cannot be used with .not.`)
      return targetOf(file, this)
    }
    // Numbered now, as calls that run side by side may get there in any order.
    const hasBaseline = (given.at(-1) as Policy | undefined)?.baseline !== undefined
    const call = hasBaseline && task ? nthCall(name, countCall(task, name)) : name
    const baselineAt = async (file: string | URL): Promise<BaselineUse> => {
      // `_local` is whether the test's own expect was ever asked for. The global one names whichever test began last.
      if (task?.concurrent && Reflect.get(task.context, '_local') === false)
        throw new UsageError(
          `${name}: in a concurrent test, a baseline needs the test's own expect: ({ expect }) => ….`,
        )
      return useInTest(await Baseline.open(snapshotAt(file, `${name}: baseline`)), task, this.testPath, call)
    }
    return supervise(name, task, inject(SETTINGS_KEY), (context) =>
      runCheck({ check, subject, given }, { ...context, ...hostContext(), snapshotAt }, baselineAt),
    )
      .then((outcome) => {
        const { unread } = outcome
        // Data that was not read is no verdict, so `.not` must not pass on it.
        if (!negated || !unread) return publish(outcome, task, { negated, polled })
        throw new InputError(`${unread.code}: ${unread.summary}.`, {
          location: unread.cases[0]?.location,
          fix: unread.fix,
        })
      })
      .catch((error: unknown) => Promise.reject(safeToShow(error, given.at(-1) as Policy | undefined, task)))
  }
}

/** What the plugin's options mean for every check. */
export function hostContext(): Pick<RunContext, 'redact' | 'views' | 'execution'> {
  const settings = inject(SETTINGS_KEY)
  return { redact: settings?.redact, views: settings?.report ? [] : undefined, execution: settings?.execution }
}

/** The plugin's `redact` holds whatever the options of one call say. */
export function safeToShow(error: unknown, options: Policy | undefined, task?: MatcherState['task']): unknown {
  const safe = hostContext().redact || options?.redact === true ? redactError(error) : error
  if (safe !== error && task) (task.meta.llmDataRedacted ??= []).push(messageOf(safe))
  return safe
}
