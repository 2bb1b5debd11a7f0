import { createReadStream, existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { text } from 'node:stream/consumers'
import { InputError } from '../../core/errors.js'
import { unwritable, writeAtomically } from '../../core/write.js'
import { formatFaults } from '../../report/faults.js'
import type { Result } from './run.js'

/** A slip such as `--faults *.jsonl` would otherwise overwrite data. */
export async function refuseOtherFile(path: string): Promise<void> {
  if (!existsSync(path)) return
  const start = await text(createReadStream(path, { end: 99 })).catch(() => 'unreadable')
  if (/^($|\{"version":\d+,"check":)/.test(start)) return
  throw new InputError('--faults would overwrite this, which is not a list of faults.', {
    location: { file: path },
    fix: 'Name a new file, as in --faults faults.jsonl.',
  })
}

export function writeFaults(path: string, results: Result[]): Promise<void> {
  const checks = results.flatMap(({ outcomes }) =>
    outcomes.map(({ report, lists }) => ({ check: report.check, lists })),
  )
  return writeAtomically(path, (draft) => writeFile(draft, formatFaults(checks))).catch((error: unknown) =>
    Promise.reject(unwritable(path, error)),
  )
}
