import type { Twins } from '../../core/context.js'
import { formatLocation, type Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import type { Finding } from '../../core/report.js'
import type { Remark } from '../../formats/example.js'
import { findingIf } from '../common/findings.js'
import { scramble, ValueHash } from '../common/hash.js'
import { HashTable, Locations, type Hash } from '../common/tables.js'
import { CONTRADICTORY, type JudgedPair } from './faults.js'

const FEWEST_PAIRS = 50
const MOST_LONGER = 0.85

/** Remembers each pair in a few bytes, to find the one that comes again with its sides swapped. */
export class Contradictions {
  private readonly hash = new ValueHash()
  private readonly seen = new HashTable()
  private readonly locations = new Locations()

  constructor(private readonly twins: Twins | undefined) {}

  add({ sides }: JudgedPair, location: Location): Remark[] {
    const [chosen, rejected] = sides.map((side): Hash => {
      const { a, b, c } = this.hash.of(side)
      return { a, b, c }
    }) as [Hash, Hash]
    if (chosen.a === rejected.a && chosen.b === rejected.b) return []
    const swapped = this.seen.get(inOrder(rejected, chosen))
    this.seen.add(inOrder(chosen, rejected), this.locations.add(location))
    if (swapped === 0) return []
    this.twins?.add(CONTRADICTORY.code, location, this.locations.get(swapped))
    return [{ fault: CONTRADICTORY, note: `the reverse of ${formatLocation(this.locations.get(swapped))}` }]
  }
}

function inOrder(first: Hash, second: Hash): Hash {
  return { a: first.a ^ scramble(second.b), b: first.b ^ scramble(second.c), c: first.c ^ scramble(second.a) }
}

export function lengthBias(longer: number, pairs: number): Finding[] {
  return findingIf(pairs >= FEWEST_PAIRS && longer / pairs > MOST_LONGER, 'length-bias', {
    summary: `The longer side is chosen in ${figure(longer)} of ${plural(pairs, 'pair')} (${percent(longer / pairs)})`,
    cause: 'Length alone nearly predicts the verdict, so the model can learn to be long in place of being good.',
    fix: 'Add pairs in which the shorter answer wins, or use a loss that corrects for length.',
  })
}
