import type { Location, Stretch } from '../../core/location.js'
import { plural } from '../../core/numbers.js'
import { eachPlace, Places } from '../../core/places.js'
import { finding, MAX_CASES, type Advice, type Case, type Found } from '../../core/report.js'
import { newFirst } from '../../core/tally.js'
import type { Groups } from '../../data/groups.js'
import type { Item } from '../common/passages.js'
import { Numbers } from '../common/tables.js'

export type Code = NonNullable<Item['code']>
export type Advices = Record<Code, Advice & { what: string }>

/** A row of the subject. */
export type Counted = Pick<Item, 'index' | 'location' | 'group' | 'code'>

interface Kept {
  row: Counted
  describe: () => Case | Promise<Case>
}

/** Counts each row of the subject once, under its worst code, and keeps the first few in the subject's order. */
export class Overlaps {
  readonly counts: Record<Code, number> = { contamination: 0, 'short-overlap': 0 }
  private readonly first: Record<Code, Kept[]> = { contamination: [], 'short-overlap': [] }
  private readonly places = { contamination: new Places(), 'short-overlap': new Places() }
  /** The indexes of the rows with a short overlap, in the order of their places; and those of them that have more. */
  private readonly short = { indexes: new Numbers(), count: 0, worse: new Set<number>() }

  constructor(private readonly groups: Groups) {}

  add(row: Counted, code: Code, describe: Kept['describe'], place: Location = row.location): void {
    if (row.code === code || row.code === 'contamination') return
    this.places[code].add(place)
    if (code === 'short-overlap') this.short.indexes.set(this.short.count++, row.index)
    if (row.code) {
      this.short.worse.add(row.index)
      this.count(row.code, row.group, -1)
      this.first[row.code] = this.first[row.code].filter((kept) => kept.row !== row)
    }
    row.code = code
    this.count(code, row.group, 1)
    this.first[code] = [...this.first[code], { row, describe }]
      .sort((a, b) => newFirst(a.row, b.row) || a.row.index - b.row.index)
      .slice(0, MAX_CASES)
  }

  findings(unit: string, advices: Advices): Promise<Found[]> {
    const codes = (['contamination', 'short-overlap'] as const).filter((code) => this.counts[code] > 0)
    return Promise.all(
      codes.map(async (code) => {
        const { what, ...advice } = advices[code]
        const count = this.counts[code]
        const cases = await Promise.all(this.first[code].map(async ({ describe }) => describe()))
        const summary = `${plural(count, unit)} ${what}`
        return finding(code, { count, summary, cases, places: this.placesOf(code), ...advice })
      }),
    )
  }

  private placesOf(code: Code): Stretch[] {
    const { stretches } = this.places[code]
    if (code === 'contamination') return stretches
    const left = new Places()
    let at = 0
    for (const place of eachPlace(stretches)) if (!this.short.worse.has(this.short.indexes.get(at++))) left.add(place)
    return left.stretches
  }

  private count(code: Code, group: string | undefined, amount: number): void {
    this.counts[code] += amount
    this.groups.count(group, code, amount)
  }
}
