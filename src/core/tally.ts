import type { FindingCode } from './codes.js'
import { IN_BASELINE, type Location, type Place } from './location.js'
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
    this.count++
    if (!this.#hasRoomFor(place)) return false
    this.#keep(caseOf(place, describe))
    return true
  }

  merge({ count, cases, places }: Tallied): this {
    this.count += count
    for (const each of cases) if (this.#hasRoomFor(each.location)) this.#keep(each)
    this.places.merge(places)
    return this
  }

  /** A new row takes the place of a known one. */
  #hasRoomFor(place: Location): boolean {
    return (
      this.cases.length < this.#mostCases || (this.cases.at(-1)!.location[IN_BASELINE] === true && !place[IN_BASELINE])
    )
  }

  #keep(added: Case): void {
    this.cases.push(added)
    this.cases.sort(newFirst).splice(this.#mostCases)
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

export function caseOf({ note: name, ...row }: Place, describe?: Describe): Case {
  const { position = row.position, character, note = name, ...rest } = describe?.() ?? {}
  const location = {
    ...row,
    ...(position !== undefined && { position }),
    ...(character !== undefined && { character }),
  }
  return { location, ...(note !== undefined && { note }), ...rest }
}

/** Orders the rows that a baseline lists last. */
export function newFirst(one: { location: Location }, other: { location: Location }): number {
  return Number(IN_BASELINE in one.location) - Number(IN_BASELINE in other.location)
}

export function mergeTallies(tallies: readonly Tallied[]): Tally {
  return tallies.reduce((all: Tally, each) => all.merge(each), new Tally())
}
