import { isNotApplicable } from '../../dist/src/core/errors.js'
import { runChecks, type Started } from '../../dist/src/suites/start.js'
import type { ChosenCheck, Suite } from '../../dist/src/suites/suite.js'

async function resultOf(check: ChosenCheck, { outcomes }: Started) {
  try {
    const reports = (await Promise.all(await outcomes)).map(({ report }) => report)
    const passes = reports.every(({ pass }) => pass)
    if (passes) await check.afterwards?.()
    return { state: passes ? 'passed' : 'failed', reports }
  } catch (error) {
    if (!isNotApplicable(error) || check.isAskedFor) throw error
    return { state: 'skipped', reports: [] }
  }
}

/** Runs a preset's suite in this process. For each check: its name, the state that its test would have, and its reports. */
export async function runSuite(suite: Suite) {
  const started = await runChecks(suite)
  return Promise.all(
    suite.checks.map(async (check) => ({
      name: check.title.split(':')[0]!,
      ...(await resultOf(check, started.get(check)!)),
    })),
  )
}

/** Each check's name, its state and its codes. */
export async function checksOf(suite: Suite) {
  return (await runSuite(suite)).map(({ name, state, reports }) =>
    [name, state, ...reports.flatMap(({ findings }) => findings.map(({ code }) => code))].join(' '),
  )
}
