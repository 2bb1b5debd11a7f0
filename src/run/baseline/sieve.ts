import type { Twins } from '../../core/context.js'
import { formatLocation, indexInSource, type Location, type Place } from '../../core/location.js'
import { figure } from '../../core/numbers.js'
import { eachPlace, Places } from '../../core/places.js'
import { MAX_CASES, type Case, type Found } from '../../core/report.js'
import type { Counts } from './file.js'
import type { RowKeys } from './row-keys.js'

function rowName(place: Location): string {
  return `${indexInSource(place)} ${place.file}`
}

/**
 * Tells one check's new faults from its known ones. A key is known as many times as it is listed. Which of two equal rows
 * is the duplicate depends on their order, so both count as having the fault.
 */
export class Sieve {
  /** What a baseline of today's data lists. */
  readonly found: Counts = new Map()
  unkeyed = 0
  /** By `code rowName`: whether the row is listed. One that has no key is undefined. */
  private readonly verdicts = new Map<string, boolean | undefined>()

  /** `accepts`: a row that is not listed passes too. */
  constructor(
    private readonly keys: RowKeys,
    private readonly listed: Counts,
    private readonly twins: Twins,
    private readonly accepts: boolean,
  ) {}

  /** The finding of the new rows, or nothing if there is none. */
  newPartOf(found: Found): Found[] {
    const { code } = found
    const newTwins = this.newTwinsOf(code)
    const [places, first]: [Places, Place[]] = [new Places(), []]
    const fresh = new Set<string>()
    let [count, known] = [0, 0]
    for (const flagged of eachPlace(found.places!)) {
      const isListed = this.isListed(code, flagged)
      const place = isListed ? newTwins.get(rowName(flagged)) : flagged
      newTwins.delete(rowName(flagged))
      if (isListed === undefined) this.unkeyed++
      else if (!place || this.accepts) {
        known++
        continue
      }
      places.add(place!)
      fresh.add(rowName(place!))
      if (count++ < MAX_CASES) first.push(place!)
    }
    if (count === 0) return []
    if (known === 0 && found.cases.every(({ location }) => fresh.has(rowName(location)))) return [found]
    const summary = `${found.summary}; ${figure(count)} ${count === 1 ? 'is' : 'are'} new`
    return [{ ...found, count, summary, cases: casesOf(found.cases, fresh, first), places: places.stretches }]
  }

  /** A new row that stands before its known copies is not flagged itself. By the name of the first such copy: that row. */
  private newTwinsOf(code: string): Map<string, Place> {
    const pairs = this.twins.get(code) ?? []
    const flagged = new Set(pairs.map(([later]) => rowName(later)))
    const byEarlier = new Map<string, [later: Location, earlier: Location]>()
    const shown = new Set<string>()
    for (const [later, earlier] of pairs) {
      if (this.isListed(code, earlier) !== false || flagged.has(rowName(earlier))) continue
      if (!this.isListed(code, later)) shown.add(rowName(earlier))
      else if (!byEarlier.has(rowName(earlier))) byEarlier.set(rowName(earlier), [later, earlier])
    }
    for (const name of shown) byEarlier.delete(name)
    return new Map(
      Array.from(byEarlier.values(), ([later, earlier]) => [
        rowName(later),
        { ...earlier, note: `its counterpart is ${formatLocation(later)}` },
      ]),
    )
  }

  private isListed(code: string, place: Location): boolean | undefined {
    const name = `${code} ${rowName(place)}`
    if (!this.verdicts.has(name)) this.verdicts.set(name, this.count(code, this.keys.get(place)))
    return this.verdicts.get(name)
  }

  private count(code: string, key: string | undefined): boolean | undefined {
    if (key === undefined) return undefined
    const fault = `${code} ${key}`
    const times = (this.found.get(fault) ?? 0) + 1
    this.found.set(fault, times)
    // Of rows that differ only in their ids, just the first is compared for near duplicates.
    const asCopy = code === 'near-duplicate' && this.listed.has(`duplicate ${key}`) ? 1 : 0
    return times <= (this.listed.get(fault) ?? asCopy)
  }
}

/** A new row that the check kept no case of is shown by its place alone. */
function casesOf(kept: Case[], fresh: Set<string>, first: Place[]): Case[] {
  const cases = kept.filter(({ location }) => fresh.has(rowName(location)))
  const bare = first
    .filter((place) => cases.every(({ location }) => rowName(location) !== rowName(place)))
    .map(({ note, ...location }) => ({ location, ...(note !== undefined && { note }) }))
  return [...cases, ...bare].slice(0, MAX_CASES)
}
