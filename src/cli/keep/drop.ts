import { CODES } from '../../core/codes.js'
import type { RowHook } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import type { Location } from '../../core/location.js'
import { eachPlace } from '../../core/places.js'
import { MAX_CASES } from '../../core/report.js'
import type { Topic } from '../check/agenda.js'
import type { Result } from '../check/run.js'
import { explain } from '../output.js'

/** These are dropped last, because the earlier row may go for a fault of its own, and the later is then the only copy. */
const OF_TWO_ROWS = [
  'duplicate',
  'near-duplicate',
  'short-duplicate',
  'contradictory-pair',
  'contradictory-label',
  'duplicate-row-id',
  'conflicting-answers',
  'positive-among-negatives',
]

/** A set of rows, by file and line. */
export class Lines extends Map<string, Set<number>> {
  add({ file, line }: Location): boolean {
    if (!this.has(file!)) this.set(file!, new Set())
    const lines = this.get(file!)!
    return lines.size < lines.add(line!).size
  }

  holds({ file, line }: Location): boolean {
    return this.get(file!)?.has(line!) === true
  }
}

export interface Dropped {
  lines: Lines
  /** By the first error that each row was found to have. */
  reasons: Map<string, { count: number; first: Location[] }>
  /** The errors that the rest still has, which are those of no row. */
  left: Set<string>
}

/** Keeps the dropped rows from the checks. */
class Without implements RowHook {
  hasRows = false

  constructor(private readonly dropped: Lines) {}

  see(chunk: Entry<unknown>[]): Entry<unknown>[] {
    const kept = chunk.filter(({ location }) => !this.dropped.holds(location))
    this.hasRows ||= kept.length > 0
    return kept
  }
}

/**
 * Chooses the rows to drop. The rest is checked again until it has none, since dropping a row can make a fault of another:
 * a reply loses its parent, or a warning passes its ceiling among fewer rows.
 */
export async function dropErrors(
  done: [Topic, Result[]][],
  run: (topic: Topic, hooks: RowHook[]) => Promise<Result[]>,
  redact: boolean,
): Promise<Dropped> {
  const dropped: Dropped = { lines: new Lines(), reasons: new Map(), left: new Set() }
  for (const [topic, first] of done) {
    const [orphans, warned] = [new Lines(), new Set<string>()]
    for (const [code, place, isError] of faultsOf(first)) {
      if (code === 'orphan-parent') orphans.add(place)
      if (!isError) warned.add(code)
    }
    let results = first
    const dropRows = (isWanted: (code: string) => boolean): boolean => {
      let hasAny = false
      for (const [code, place, isError] of faultsOf(results)) {
        // A row whose parent was dropped goes too, as its conversation has lost its start.
        const isCutOff = code === 'orphan-parent' && !orphans.holds(place)
        if (!(isError || isCutOff) || !isWanted(code)) continue
        const reason = warned.has(code) && !isCutOff ? `${code}, which is over its ceiling among the rest` : code
        hasAny = drop(dropped, place, reason) || hasAny
      }
      return hasAny
    }
    while (dropRows((code) => !OF_TWO_ROWS.includes(code)) || dropRows(() => true)) {
      const without = new Without(dropped.lines)
      results = await run(topic, [without])
      if (!without.hasRows) results = []
    }
    for (const { failure, outcomes } of results) {
      if (failure) dropped.left.add(explain(failure, redact).split('\n')[0]!)
      for (const { code, severity } of outcomes.flatMap(({ report }) => report.findings))
        if (severity === 'error') dropped.left.add(code)
    }
  }
  return dropped
}

function* faultsOf(results: Result[]): Iterable<[code: string, place: Location, isError: boolean]> {
  for (const { code, severity, places } of results.flatMap(({ outcomes }) => outcomes.flatMap(({ lists }) => lists))) {
    if (!CODES[code].perRow) continue
    for (const place of eachPlace(places)) if (place.line !== undefined) yield [code, place, severity === 'error']
  }
}

/** Returns whether the row was still there. */
function drop({ lines, reasons }: Dropped, place: Location, why: string): boolean {
  if (!lines.add(place)) return false
  if (!reasons.has(why)) reasons.set(why, { count: 0, first: [] })
  const reason = reasons.get(why)!
  if (reason.count++ < MAX_CASES) reason.first.push({ file: place.file, line: place.line })
  return true
}
