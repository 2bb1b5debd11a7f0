import { createContext, type Progress, type RunContext } from '../core/context.js'
import { executionOf } from '../core/executor.js'
import { is } from '../core/options.js'
import type { Baseline } from '../run/baseline/baseline.js'
import { nthCall, withBaseline, type BaselineUse } from '../run/baseline/use.js'
import { runCheck, type Outcome } from '../run/check.js'
import { Together } from '../run/together.js'
import type { ChosenCheck, Suite } from './suite.js'

export interface Started {
  progress: Progress
  /** For each of its calls. */
  outcomes: Promise<Promise<Outcome>[]>
}

/** Of these checks, those that can run together with the first. */
export function companionsOf(first: ChosenCheck, others: ChosenCheck[]): ChosenCheck[] {
  if (first.runs === 'apart') return [first]
  const all = [first, ...others.filter(({ runs }) => runs !== 'apart')]
  return all.filter((check) => check.runs !== 'pass' || check === all.find(({ runs }) => runs === 'pass'))
}

/** What runs the checks: Vitest, or the command line. */
export interface Host extends Pick<
  RunContext,
  'redact' | 'views' | 'isRetry' | 'rowHooks' | 'flagsMisfits' | 'execution'
> {
  /** For a check's `baseline`. Each file is to be opened once for a suite, so that its rows are keyed once. */
  baselines?: {
    open(file: string | URL): Promise<Baseline>
    useOf(baseline: Baseline, check: ChosenCheck, call: string): BaselineUse
  }
}

/** Adds a check of a suite to a run. */
export function startCheck(
  run: Together,
  suite: Suite,
  check: ChosenCheck,
  { limitMs, baselines, ...host }: Host & { limitMs: number },
): Started {
  const { progress } = createContext()
  const { ownCodes, eachGroup, execution: own } = suite
  const execution = executionOf(host.execution, own)
  const outcomes = run.add('The check', limitMs, progress, async (planning) => {
    const { baseline: file } = check.options
    const baseline = is.path.accepts(file) ? await baselines!.open(file!) : undefined
    // A look at the first rows may start the reading that all checks share.
    const calls = [await check.calls(check.options, withBaseline({ ...planning, ...host }, baseline))]
    return calls.flat().map((call, i) => {
      const { name } = call.check
      const baselineAt = async (): Promise<BaselineUse> => baselines!.useOf(baseline!, check, nthCall(name, i + 1))
      return run.add(name, limitMs, i === 0 ? progress : createContext().progress, (context) =>
        runCheck({ ...call, ownCodes, eachGroup }, { ...context, ...host, execution, suite }, baselineAt),
      )
    })
  })
  return { progress, outcomes }
}

export type ShowProgress = (label: string, progress: Progress) => (() => void) | undefined

/** Shows the progress of each check in turn, until it has ended. */
export async function followProgress(checks: [ChosenCheck, Started][], show: ShowProgress): Promise<void> {
  for (const [{ title }, { progress, outcomes }] of checks) {
    const hide = show(`"${title}"`, progress)
    await Promise.allSettled(await outcomes.catch(() => []))
    hide?.()
  }
}

/** Runs all of a suite's checks to their end, with no time limit. */
export async function runChecks(
  suite: Suite,
  host: Host = {},
  show: ShowProgress = () => undefined,
): Promise<Map<ChosenCheck, Started>> {
  const left = new Set(suite.checks)
  const started = new Map<ChosenCheck, Started>()
  for (const first of left) {
    const run = new Together()
    const checks = companionsOf(first, [...left].slice(1))
    for (const check of checks) {
      left.delete(check)
      started.set(check, startCheck(run, suite, check, { ...host, limitMs: 0 }))
    }
    await Promise.all([
      run.run(),
      followProgress(
        checks.map((check) => [check, started.get(check)!]),
        show,
      ),
    ])
  }
  return started
}
