// Where a test's snapshots and baselines are, and which part of a baseline is its own.
import { existsSync } from 'node:fs'
import { dirname, relative, resolve, sep } from 'node:path'
import type { MatcherState, RunnerTask } from 'vitest'
import type { SnapshotTarget } from '../../src/core/context.js'
import { toPath } from '../../src/io/paths.js'
import type { Baseline } from '../../src/run/baseline/baseline.js'
import { writeSections, type Owner } from '../../src/run/baseline/file.js'
import { describeBaseline, nthCall, type BaselineUse } from '../../src/run/baseline/use.js'
import { asDeclared } from './task-order.js'

/** As for Vitest's own file snapshots. */
export function targetOf(file: string | URL, { testPath, snapshotState }: MatcherState): SnapshotTarget {
  return { path: resolve(dirname(testPath ?? '.'), toPath(file)), mode: snapshotState.snapshotUpdateState }
}

/** The name of each test and suite, with a number where an earlier one has the same. */
function namesIn(tasks: readonly RunnerTask[], above = '', names = new Map<string, string>()): Map<string, string> {
  const times = new Map<string, number>()
  for (const task of asDeclared(tasks)) {
    times.set(task.name, (times.get(task.name) ?? 0) + 1)
    names.set(task.id, above + nthCall(task.name, times.get(task.name)!))
    if (task.type === 'suite') namesIn(task.tasks, `${names.get(task.id)} > `, names)
  }
  return names
}

/** Under `-u`, the parts of tests and test files that no longer exist go too. */
export function useInTest(
  baseline: Baseline,
  task: Pick<RunnerTask, 'id' | 'file'> | undefined,
  testPath: string | undefined,
  check: string,
): BaselineUse {
  const folder = dirname(baseline.target.path)
  const names = namesIn(task?.file.tasks ?? [])
  const owner: Owner = {
    file: relative(folder, testPath ?? '.').replaceAll(sep, '/'),
    project: task?.file.projectName || undefined,
    test: task ? names.get(task.id)! : '',
    check,
  }
  const declared = new Set(['', ...names.values()])
  const isObsolete = ({ file, project, test }: Owner): boolean =>
    file === owner.file
      ? task !== undefined && project === owner.project && !declared.has(test)
      : file !== undefined && !existsSync(resolve(folder, file))
  const settle: BaselineUse['settle'] = async (section, figures, isAccepted) => {
    if (isAccepted) await writeSections(baseline.target, [section], isObsolete)
    return [describeBaseline(baseline, figures, isAccepted)]
  }
  return { baseline, owner, settle }
}
