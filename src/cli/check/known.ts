import { resolve } from 'node:path'
import { sha256 } from '../../checks/snapshot/file.js'
import { UsageError } from '../../core/errors.js'
import { toPath } from '../../io/paths.js'
import { Baseline } from '../../run/baseline/baseline.js'
import { unionOf, writeSections, type Section } from '../../run/baseline/file.js'
import { describeBaseline, figuresOf } from '../../run/baseline/use.js'
import type { Host } from '../../suites/start.js'
import type { Flags } from '../arguments.js'
import { shape, splitOf } from '../identify.js'
import { rowsToRead } from '../plan.js'
import type { Topic } from './agenda.js'

/** The baseline of one command. Under `-u` it is written once, when all checks have ended. */
export class KnownFaults {
  private readonly found: Section[] = []

  private constructor(readonly baseline: Baseline) {}

  static async open(flags: Flags): Promise<KnownFaults | undefined> {
    const [file, isUpdate] = [flags.get('baseline'), flags.get('update') !== undefined]
    if (isUpdate && rowsToRead(flags, Infinity) < Infinity)
      throw new UsageError('-u would prune the faults of the rows that are not read. Leave --rows out.')
    if (file !== undefined)
      return new KnownFaults(await Baseline.open({ path: resolve(toPath(file)), mode: isUpdate ? 'all' : 'none' }))
    if (isUpdate) throw new UsageError('-u writes a baseline. Name it, as in --baseline known.jsonl -u.')
    return undefined
  }

  /** A set is told from the others by its split and its columns, and not by its files, which may be renamed. */
  hostOf({ what, set }: Topic): Host['baselines'] {
    const topic = [what, set && splitOf(set), set && sha256(shape(set)).slice(0, 6)]
    return {
      open: () => Promise.resolve(this.baseline),
      useOf: (baseline, check, call) => ({
        baseline,
        owner: { test: `${topic.filter(Boolean).join(', ')} > ${check.title}`, check: call },
        settle: (section) => {
          this.found.push(section)
          return []
        },
      }),
    }
  }

  /** Writes it, if that was asked for and all was checked. Returns a line on what it did. */
  async settle({ isComplete }: { isComplete: boolean }): Promise<string> {
    const { target, anyCounts: listed } = this.baseline
    const isWritten = isComplete && target.mode === 'all'
    if (isWritten) await writeSections(target, this.found, ({ file }) => file === undefined)
    const figures = { ...figuresOf(unionOf(this.found), listed), ...(!isComplete && { mended: 0 }) }
    return describeBaseline(this.baseline, figures, isWritten)
  }
}
