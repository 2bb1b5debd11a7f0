import type { RunContext } from './context.js'
import { indexInSource, type Location, type Place } from './location.js'
import { figure, percent, plural } from './numbers.js'
import { eachPlace, Places } from './places.js'
import { listSome, quote } from './quote.js'
import { MAX_CASES, type Case, type Found, type Grouped } from './report.js'
import { caseOf } from './tally.js'

/** A group that is over a limit, with its figure and size in words. */
export interface Breach {
  name: string
  figures: string
}

const MOST_NAMED = 100
const MOST_WITH_CASES = 10

const rowName = (place: Location): string => `${indexInSource(place) ?? place.batch} ${place.file}`

/** The groups of one check, and what of its findings is in them. */
export class EachGroup {
  private readonly sizes: Map<string, number>
  /** The groups of the rows that a reader left out, by their places. */
  private readonly dropped = new Map<string, string>()

  constructor(
    readonly grouped: Grouped,
    private readonly context: Pick<RunContext, 'faults' | 'redact'>,
  ) {
    this.sizes = new Map(grouped.sizes)
    for (const { location, groups } of context.faults.counts().flatMap(({ dropped = [] }) => dropped))
      if (Object.hasOwn(groups, grouped.column)) this.dropped.set(rowName(location), groups[grouped.column]!)
  }

  sizeOf(name: string, size = this.sizes.get(name)!): string {
    return plural(size, this.grouped.noun)
  }

  /** The groups in which too many rows have these findings, and how many of the faults are in none. */
  sharesOver(
    findings: Found[],
    isOver: (rows: number, share: number) => boolean,
  ): { breaches: Breach[]; ungrouped: number } {
    const [rows, sizes] = [new Map<string | undefined, number>(), new Map(this.sizes)]
    for (const { places = [], count } of findings) {
      if (places.length === 0) addTo(rows, undefined, count)
      for (const place of eachPlace(places)) addTo(rows, this.groupAt(place), 1)
    }
    // As for the whole, rows that were left out count only towards the faults of the reading.
    if (this.context.faults.has(findings[0]!.code)) for (const name of this.dropped.values()) addTo(sizes, name, 1)
    const breaches = [...sizes].flatMap(([name, size]) => {
      const faulty = Math.min(size, rows.get(name) ?? 0)
      const figures = `${percent(faulty / size)}, ${figure(faulty)} of ${this.sizeOf(name, size)}`
      return isOver(faulty, faulty / size) ? { name, figures } : []
    })
    return { breaches, ungrouped: rows.get(undefined) ?? 0 }
  }

  /** The part of a finding that is in these groups. */
  within(found: Found, breaches: Breach[], countsRows: boolean): Found[] {
    if (!found.places) return [found]
    const [names, places] = [new Set<string | undefined>(breaches.map(({ name }) => name)), new Places()]
    let count = 0
    for (const place of eachPlace(found.places)) {
      if (!names.has(this.groupAt(place))) continue
      places.add(place)
      count++
    }
    if (!countsRows) return [{ ...found, places: places.stretches }]
    return count === 0 ? [] : [{ ...found, places: places.stretches, count }]
  }

  /** Names the groups in a finding, and takes its cases from them. */
  blame(found: Found, broken: string, breaches: Breach[], casesOf: string = found.code): Found {
    const named = breaches.map(({ name, figures }) => `${this.label(name)} (${figures})`)
    const all = new Set([...this.sizes.keys(), ...this.dropped.values()]).size
    const where = `${figure(breaches.length)} of ${plural(all, 'group')} by ${this.grouped.column}`
    const shown = breaches.slice(0, MOST_WITH_CASES).map(({ name }) => name)
    const cases = [...this.casesIn(found, shown, casesOf)].flatMap(([name, own]) =>
      own.slice(0, Math.ceil(MAX_CASES / shown.length)).map((each) => this.labelled(each, name)),
    )
    const summary = [found.summary, `${broken} in ${where}: ${listSome(named, MOST_NAMED)}`].filter(Boolean).join('; ')
    return { ...found, summary, cases }
  }

  /** A row that nobody kept a case of is shown by its place alone. */
  private casesIn({ cases, places }: Found, names: string[], code: string): Map<string, Case[]> {
    const keptOf = (name: string): Case[] => [
      ...cases.filter(({ location }) => this.groupAt(location) === name),
      ...this.grouped.members.casesOf(name, code),
    ]
    const kept = new Map(names.map((name) => [name, keptOf(name)]))
    // A kept case may be of a fault that was withdrawn since, or that a baseline knows.
    const doubted = new Set(places ? [...kept.values()].flat().map(({ location }) => rowName(location)) : [])
    const first = new Map<string | undefined, Place[]>(names.map((name) => [name, []]))
    for (const place of eachPlace(places ?? [])) {
      const own = first.get(this.groupAt(place))
      if (own) doubted.delete(rowName(place))
      if (own && own.length < MAX_CASES) own.push(place)
    }
    return new Map(
      names.map((name) => {
        const all = [...kept.get(name)!, ...first.get(name)!.map((place) => caseOf(place))]
        const rows = all.map(({ location }) => rowName(location))
        return [name, all.filter((_, i) => !doubted.has(rows[i]!) && rows.indexOf(rows[i]!) === i)]
      }),
    )
  }

  private labelled(shown: Case, name: string): Case {
    const label = `in ${this.label(name)}`
    return shown.note?.startsWith(label) ? shown : { ...shown, note: [label, shown.note].filter(Boolean).join(', ') }
  }

  /** A name is the user's text. With `redact` it is the group's number in the table. */
  private label(name: string): string {
    if (!this.context.redact) return quote(name)
    const index = this.grouped.groups.findIndex((group) => group.name === name)
    return index === -1 ? 'a group that was left out whole' : `group ${index}`
  }

  private groupAt(place: Location): string | undefined {
    return this.grouped.members.groupAt(place) ?? this.dropped.get(rowName(place))
  }
}

function addTo<K>(counts: Map<K, number>, key: K, amount: number): void {
  counts.set(key, (counts.get(key) ?? 0) + amount)
}
