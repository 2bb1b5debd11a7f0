import type { FindingCode } from './codes.js'
import type { Location, Place } from './location.js'
import { eachPlace, Places } from './places.js'
import { finding, MAX_CASES, type Advice, type Case, type Finding, type Found } from './report.js'

/** What a case says beyond its row. It is asked for only if the case is kept, so it may be slow to make. */
export type Describe = () => Omit<Case, 'location'> & Pick<Location, 'position' | 'character'>

/** A tally as plain JSON. */
export type Tallied = Pick<Tally, 'count' | 'cases'> & { places: Pick<Places, 'stretches'> }

/** The rows that have one fault: how many, where each is, and the first few as cases. */
export class Tally {
  count = 0
  readonly cases: Case[] = []
  places = new Places()
  readonly #mostCases: number

  constructor(mostCases = MAX_CASES) {
    this.#mostCases = mostCases
  }

  /** Returns whether it was kept as a case. */
  add(place: Place, describe?: Describe): boolean {
    this.places.add(place)
    if (this.count++ >= this.#mostCases) return false
    const { note: name, ...row } = place
    const { position = row.position, character, note = name, ...rest } = describe?.() ?? {}
    const location = {
      ...row,
      ...(position !== undefined && { position }),
      ...(character !== undefined && { character }),
    }
    this.cases.push({ location, ...(note !== undefined && { note }), ...rest })
    return true
  }

  merge({ count, cases, places }: Tallied): this {
    this.count += count
    this.cases.push(...cases.slice(0, this.#mostCases - this.cases.length))
    this.places.merge(places)
    return this
  }

  /** Forgets all but the first rows. */
  keepFirst(count: number): void {
    const all = eachPlace(this.places.stretches)
    this.places = new Places()
    let left = count
    for (const place of all) if (left-- > 0) this.places.add(place)
    this.cases.splice((this.count = count))
  }

  /** The finding, or nothing if no row had the fault. */
  findings(code: FindingCode, parts: Advice & Pick<Finding, 'summary'> & Partial<Finding>): Found[] {
    const { count, cases, places } = this
    return count === 0 ? [] : [finding(code, { count, cases, places: places.stretches, ...parts })]
  }
}

export function mergeTallies(tallies: readonly Tallied[]): Tally {
  return tallies.reduce((all: Tally, each) => all.merge(each), new Tally())
}
