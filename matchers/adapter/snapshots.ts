import { dirname, resolve } from 'node:path'
import type { MatcherState } from 'vitest'
import type { UpdateMode } from '../../src/checks/snapshot/file.js'
import { UsageError } from '../../src/core/errors.js'
import { toPath } from '../../src/sources/paths.js'

/** Where a snapshot lies and whether it may be written, both as for Vitest's own file snapshots. */
export function snapshotTarget(
  name: string,
  state: MatcherState,
  file: string | URL,
): { path: string; mode: UpdateMode } {
  if (state.isNot) throw new UsageError(`${name} cannot be used with .not.`)
  return { path: resolve(dirname(state.testPath ?? '.'), toPath(file)), mode: state.snapshotState.snapshotUpdateState }
}
