import { existsSync } from 'node:fs'
import { SnapshotFile } from '../../checks/snapshot/file.js'
import type { SnapshotTarget } from '../../core/context.js'
import { sum } from '../../core/numbers.js'
import { unwritable, whileLocked } from '../../core/write.js'
import { displayPath } from '../../io/paths.js'

const HEADER = { snapshot: 'baseline', version: 1 }

/** The call of a check that found some faults. It alone prunes them. */
export interface Owner {
  /** The test file, from the baseline's folder. The command line has none. */
  file?: string
  project?: string
  test: string
  /** The matcher, and from its second call in a test a number. */
  check: string
}

/** By `code key`: how many rows with that key have that code. */
export type Counts = Map<string, number>

export interface Section {
  owner: Owner
  counts: Counts
}

export function nameOf({ file, project, test, check }: Owner): string {
  return JSON.stringify({ file, project, test, check })
}

/** Each fault as often as the section that has it most often. */
export function unionOf(sections: Iterable<Section>): Counts {
  const union: Counts = new Map()
  for (const { counts } of sections)
    for (const [fault, times] of counts) union.set(fault, Math.max(times, union.get(fault) ?? 0))
  return union
}

/** How many of the first faults the second lack. */
export function excessOf(counts: Counts, others: Counts): number {
  return sum([...counts], ([fault, times]) => Math.max(0, times - (others.get(fault) ?? 0)))
}

function isOwner({ test, check }: Record<string, unknown>): boolean {
  return typeof test === 'string' && typeof check === 'string'
}

function isFault({ code, row, times = 1 }: Record<string, unknown>): boolean {
  const isKey = typeof row === 'string' && /^[\da-f]{16}$/.test(row)
  return typeof code === 'string' && /^\S+$/.test(code) && isKey && Number.isSafeInteger(times) && Number(times) > 0
}

/** By the name of each owner. Undefined if there is no such file. */
export async function readSections(target: SnapshotTarget): Promise<Map<string, Section> | undefined> {
  if (!existsSync(target.path)) return undefined
  const sections = new Map<string, Section>()
  let counts: Counts = new Map()
  let hasOwner = false
  const isValid = (item: Record<string, unknown>): boolean =>
    isOwner(item) ? (hasOwner = true) : hasOwner && isFault(item)
  for (const { value } of await new SnapshotFile(target, HEADER, 'baseline').read(isValid)) {
    if (!isOwner(value)) {
      counts.set(`${value.code as string} ${value.row as string}`, (value.times as number | undefined) ?? 1)
      continue
    }
    const owner = value as unknown as Owner
    counts = sections.get(nameOf(owner))?.counts ?? new Map<string, number>()
    sections.set(nameOf(owner), { owner, counts })
  }
  return sections
}

/** Puts these in place of their owners' earlier sections. Tests in other processes may be doing the same. */
export function writeSections(
  target: SnapshotTarget,
  changed: Section[],
  isObsolete: (owner: Owner) => boolean,
): Promise<void> {
  return whileLocked(target.path, async () => {
    const sections = (await readSections(target)) ?? new Map<string, Section>()
    for (const [name, { owner }] of sections) if (isObsolete(owner)) sections.delete(name)
    for (const section of changed) sections.set(nameOf(section.owner), section)
    const items = [...sections.keys()]
      .sort()
      .flatMap((name) => [JSON.parse(name) as Owner, ...linesOf(sections.get(name)!)])
    await new SnapshotFile(target, HEADER, 'baseline').write(items)
  }).catch((error: unknown) => Promise.reject(unwritable(displayPath(target.path), error)))
}

function linesOf({ counts }: Section): object[] {
  return [...counts.keys()].sort().map((fault) => {
    const [[code, row], times] = [fault.split(' '), counts.get(fault)!]
    return { code, row, ...(times > 1 && { times }) }
  })
}
