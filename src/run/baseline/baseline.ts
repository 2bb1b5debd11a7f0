import type { RowHook, SnapshotTarget } from '../../core/context.js'
import { dependOn } from '../../core/dependencies.js'
import type { Entry } from '../../core/entry.js'
import { IN_BASELINE } from '../../core/location.js'
import { displayPath } from '../../io/paths.js'
import { excessOf, nameOf, readSections, unionOf, type Counts, type Owner, type Section } from './file.js'
import { RowKeys } from './row-keys.js'

/** A baseline file as it was when the run began, and the keys of the rows that were read since. */
export class Baseline implements RowHook {
  readonly name: string
  readonly keys = new RowKeys()
  /** Of every owner, for one that has no section: a test that was renamed, or the command line. */
  readonly anyCounts: Counts
  /** By key: how many more rows that are read count as known. */
  private readonly unseen = new Map<string, number>()

  private constructor(
    readonly target: SnapshotTarget,
    private readonly sections: Map<string, Section> | undefined,
  ) {
    this.name = displayPath(target.path)
    this.anyCounts = unionOf(sections?.values() ?? [])
    for (const [fault, times] of this.anyCounts) {
      const key = fault.split(' ')[1]!
      this.unseen.set(key, Math.max(times, this.unseen.get(key) ?? 0))
    }
  }

  static async open(target: SnapshotTarget): Promise<Baseline> {
    dependOn(target.path)
    return new Baseline(target, await readSections(target))
  }

  see(chunk: Entry<unknown>[], source: object): Entry<unknown>[] {
    for (const { location, value } of chunk)
      if (this.keys.add(location, source, value, this.isKnown)) location[IN_BASELINE] = true
    return chunk
  }

  private readonly isKnown = (key: string): boolean => {
    const left = this.unseen.get(key) ?? 0
    if (left > 0) this.unseen.set(key, left - 1)
    return left > 0
  }

  /** Undefined for an owner that the file does not know. */
  countsOf(owner: Owner): Counts | undefined {
    return this.sections?.get(nameOf(owner))?.counts
  }

  /** The part that lists exactly these faults, of a test whose name differs from the owner's only in numbers. */
  partLike(found: Counts, owner: Owner): Counts | undefined {
    const unnumbered = (each: Owner): string => nameOf(each).replace(/ \d+/g, '')
    return [...(this.sections?.values() ?? [])].find(
      (part) =>
        unnumbered(part.owner) === unnumbered(owner) &&
        excessOf(found, part.counts) + excessOf(part.counts, found) === 0,
    )?.counts
  }

  get exists(): boolean {
    return this.sections !== undefined
  }
}
