import { IN_BASELINE, indexInSource, type Location, type Place } from './location.js'
import { MAX_CASES, type Case } from './report.js'
import { caseOf, type Describe } from './tally.js'

const PAGE = 1024

interface Ranked {
  rank: number
  kept: Case
}

export type PartialMembers = Pick<GroupMembers, 'numbers' | 'files' | 'ranked'>

/** The group of a row by its place, in two bytes, and a few cases of each group. */
export class GroupMembers {
  /** From 1, as 0 is no group. */
  readonly numbers = new Map<string, number>()
  /** By file and page, the number of each row's group. */
  readonly files = new Map<string | undefined, Map<number, Uint16Array>>()
  /** By group and code. */
  readonly ranked = new Map<string, Map<string, Ranked[]>>()
  readonly #names: string[] = []

  add(name: string, location: Location): void {
    const index = indexOf(location)
    if (index !== undefined) this.#page(location.file, Math.floor(index / PAGE))[index % PAGE] = this.#numberOf(name)
  }

  groupAt(location: Location): string | undefined {
    const index = indexOf(location)
    if (index === undefined) return undefined
    const number = this.files.get(location.file)?.get(Math.floor(index / PAGE))?.[index % PAGE]
    return number ? this.#names[number - 1] : undefined
  }

  /** A group keeps the cases of the highest rank, and of equals the first. Without a rank, new rows go before known ones. */
  offer(name: string, code: string, place: Place, describe?: Describe, rank = place[IN_BASELINE] ? -1 : 0): void {
    this.#keep(name, code, rank, () => caseOf(place, describe))
  }

  casesOf(name: string, code: string): Case[] {
    return (this.ranked.get(name)?.get(code) ?? []).map(({ kept }) => kept)
  }

  merge({ numbers, files, ranked }: PartialMembers): void {
    const own = [0, ...Array.from(numbers.keys(), (name) => this.#numberOf(name))]
    for (const [file, pages] of files) {
      for (const [at, theirs] of pages) {
        const page = this.#page(file, at)
        for (let i = 0; i < PAGE; i++) page[i] = own[theirs[i]!] || page[i]!
      }
    }
    for (const [name, codes] of ranked)
      for (const [code, cases] of codes) for (const { rank, kept } of cases) this.#keep(name, code, rank, () => kept)
  }

  #keep(name: string, code: string, rank: number, make: () => Case): void {
    const cases = getOrSet(
      getOrSet(this.ranked, name, () => new Map<string, Ranked[]>()),
      code,
      () => [],
    )
    if (cases.length === MAX_CASES && rank <= cases.at(-1)!.rank) return
    cases.push({ rank, kept: make() })
    cases.sort((a, b) => b.rank - a.rank).splice(MAX_CASES)
  }

  #numberOf(name: string): number {
    return getOrSet(this.numbers, name, () => this.#names.push(name))
  }

  #page(file: string | undefined, at: number): Uint16Array {
    const pages = getOrSet(this.files, file, () => new Map<number, Uint16Array>())
    return getOrSet(pages, at, () => new Uint16Array(PAGE))
  }
}

function indexOf(location: Location): number | undefined {
  return indexInSource(location) ?? location.batch
}

function getOrSet<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make())
  return map.get(key)!
}
