// A view shows the first rows of each fault and of each kind. A part lists its own, and those that are first of all are
// read once more, for the viewer to see.
import type { Flagged, Viewer } from '../../checks/check.js'
import { ROWS_OF_EACH_FAULT } from '../../checks/views/clues.js'
import type { Entry } from '../../core/entry.js'
import { keyOfFault } from '../../core/faults.js'
import { indexInSource } from '../../core/location.js'

/** No sample has more of one kind. */
const ROWS_OF_EACH_KIND = 5

export interface ShownRows {
  /** Lines or numbers, by what they are the first of. */
  firsts: Map<string, number[]>
  /** How many rows each kind has. */
  kinds: Map<number, number>
}

export function mostRowsOf(name: string): number {
  return name.startsWith('kind ') ? ROWS_OF_EACH_KIND : ROWS_OF_EACH_FAULT
}

/** Stands in for a viewer in one part. */
export function listShownRows(viewer: Viewer): ShownRows & Pick<Viewer, 'see'> {
  const [firsts, kinds] = [new Map<string, number[]>(), new Map<number, number>()]
  function list(name: string, { location }: Entry<unknown>): void {
    if (!firsts.has(name)) firsts.set(name, [])
    if (firsts.get(name)!.length < mostRowsOf(name)) firsts.get(name)!.push(indexInSource(location)!)
  }
  function see(entry: Entry<unknown> | undefined, flags: Flagged[]): void {
    const kind = viewer.kindOf?.(entry!) ?? 0
    kinds.set(kind, (kinds.get(kind) ?? 0) + 1)
    list(`kind ${kind} ${flags.length > 0}`, entry!)
    for (const { fault, wrong } of flags) if (!wrong) list(keyOfFault(fault), entry!)
  }
  return { firsts, kinds, see }
}
