import { createContext, type Progress, type RunContext } from '../core/context.js'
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

/** Adds a check of a suite to a run. */
export function startCheck(
  run: Together,
  { ownCodes }: Suite,
  check: ChosenCheck,
  { limitMs, ...host }: Pick<RunContext, 'redact' | 'views' | 'isRetry'> & { limitMs: number },
): Started {
  const { progress } = createContext()
  const outcomes = run.add('The check', limitMs, progress, async (planning) =>
    [await check.calls(check.options, planning)]
      .flat()
      .map((call, i) =>
        run.add(call.check.name, limitMs, i === 0 ? progress : createContext().progress, (context) =>
          runCheck({ ...call, ownCodes }, { ...context, ...host }),
        ),
      ),
  )
  return { progress, outcomes }
}

/** Runs all of a suite's checks to their end, with no time limit. */
export async function runChecks(
  suite: Suite,
  host: Pick<RunContext, 'redact'> = {},
): Promise<Map<ChosenCheck, Started>> {
  const left = new Set(suite.checks)
  const started = new Map<ChosenCheck, Started>()
  for (const first of left) {
    const run = new Together()
    for (const check of companionsOf(first, [...left].slice(1))) {
      left.delete(check)
      started.set(check, startCheck(run, suite, check, { ...host, limitMs: 0 }))
    }
    await run.run()
  }
  return started
}
