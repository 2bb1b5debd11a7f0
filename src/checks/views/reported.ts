import type { Location } from '../../core/location.js'
import { eachPlace } from '../../core/places.js'
import type { Found } from '../../core/report.js'
import type { Fault } from '../../core/views.js'
import { rowKey, type Clue } from './clues.js'

/** What the findings that are finally reported say of some rows. */
export class Reported {
  private readonly codes = new Map<string, Map<string, { isWarning: boolean; clues: Clue[] }>>()

  constructor(findings: readonly Found[], rows: readonly Location[]) {
    for (const row of rows) this.codes.set(rowKey(row), new Map())
    // Millions of places may pass here, and a number is looked up faster than a key is made.
    const numberOf = ({ batch, line, row }: Location): number | undefined => batch ?? line ?? row
    const numbers = new Set(rows.map(numberOf))
    for (const { code, severity, places, cases } of findings) {
      const add = (place: Location): Clue[] | undefined => {
        const inRow = numbers.has(numberOf(place)) ? this.codes.get(rowKey(place)) : undefined
        if (inRow && !inRow.has(code)) inRow.set(code, { isWarning: severity === 'warning', clues: [] })
        return inRow?.get(code)!.clues
      }
      // A place with a note is in something else than the subject, such as its reference.
      for (const place of eachPlace(places?.filter(({ note }) => note === undefined) ?? [])) add(place)
      for (const { location, side, turn } of places ? [] : cases) {
        const at = [turn ?? location.position ?? []].flat()
        add(location)?.push({ code, row: rowKey(location), side, at, isComplete: false, stands: () => true })
      }
    }
  }

  has(row: Location): boolean {
    return this.codes.get(rowKey(row))!.size > 0
  }

  /** The marks of a row, or of one side of it, that has `length` tokens or turns. */
  faultsIn(location: Location, clues: readonly Clue[], length: number, side?: string): Fault[] {
    const row = rowKey(location)
    return [...this.codes.get(row)!].flatMap(([code, { isWarning, clues: ofCases }]) => {
      const all = [...clues.filter((clue) => clue.code === code && clue.row === row), ...ofCases]
      // A withdrawn fault tells nothing, unless it has only gone into another finding.
      const best = preferring(
        preferring(all, (clue) => clue.stands()),
        ({ isComplete }) => isComplete,
      )
      const own = best.filter((clue) => !side || !clue.side || clue.side === side)
      if (best.length > 0 && own.length === 0) return []
      const runs = runsOf(own.flatMap(({ at }) => at).filter((at) => at < length))
      return (runs.length > 0 ? runs : [{}]).map((run) => ({ code, ...run, ...(isWarning && { isWarning }) }))
    })
  }
}

function preferring<T>(items: T[], isBetter: (item: T) => boolean): T[] {
  return items.some(isBetter) ? items.filter(isBetter) : items
}

/** `3 4 5 9` are `{ at: 3, to: 6 }` and `{ at: 9 }`. */
function runsOf(indexes: number[]): Pick<Fault, 'at' | 'to'>[] {
  const runs: { at: number; to?: number }[] = []
  for (const at of [...new Set(indexes)].sort((a, b) => a - b)) {
    const last = runs.at(-1)
    if (last && (last.to ?? last.at + 1) === at) last.to = at + 1
    else runs.push({ at })
  }
  return runs
}
