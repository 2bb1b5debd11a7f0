import type { Twins } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { formatLocation, type Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import type { Finding } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import { mediaColumns } from '../../data/media.js'
import type { Remark } from '../../formats/example.js'
import type { Row } from '../../io/columns.js'
import { findingIf } from '../common/findings.js'
import { scramble, ValueHash } from '../common/hash.js'
import { HashTable, Locations, type Hash } from '../common/tables.js'
import { BOTH_LABELS, BOTH_LABELS_WHEN_CUT, CONTRADICTORY, type JudgedAnswer, type JudgedPair } from './faults.js'

const FEWEST_PAIRS = 50
const MOST_LONGER = 0.85

/** Remembers each pair in a few bytes, to find the one that comes again with its sides swapped, or its label turned. */
export class Contradictions {
  private readonly hash = new ValueHash()
  private readonly seen = new HashTable()
  private readonly locations = new Locations()

  constructor(private readonly twins: Twins | undefined) {}

  /** `entry` holds it. One text may be right about one picture, and wrong about another. */
  add(judged: JudgedPair | JudgedAnswer, location: Location, { value, row }: Entry<unknown>): Remark[] {
    const fields = row ?? (isRecord(value) ? value : {})
    // Which pixels of a batch belong to which row is not known.
    if (Object.keys(fields).some((key) => key.includes('pixel_values'))) return []
    const media = mediaColumns(fields)
    return 'sides' in judged ? this.addPair(judged, media, location) : this.addAnswer(judged, media, location)
  }

  private addAnswer({ content, label, isCut }: JudgedAnswer, media: Row, location: Location): Remark[] {
    if (typeof label !== 'boolean') return []
    const { a, b, c } = this.hash.of([media, content])
    const opposite = this.seen.get({ a, b, c: label ? ~c : c })
    this.seen.add({ a, b, c: label ? c : ~c }, this.locations.add(location))
    if (opposite === 0) return []
    const [fault, earlier] = [isCut ? BOTH_LABELS_WHEN_CUT : BOTH_LABELS, this.locations.get(opposite)]
    this.twins?.add(fault.code, location, earlier)
    return [{ fault, note: `${label} here, but ${!label} at ${formatLocation(earlier)}` }]
  }

  private addPair({ sides }: JudgedPair, media: Row, location: Location): Remark[] {
    const [chosen, rejected] = sides.map((side): Hash => {
      const { a, b, c } = this.hash.of([media, side])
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

export function oneClass(desirable: number, undesirable: number): Finding[] {
  const [has, lacks] = desirable > 0 ? [true, false] : [false, true]
  return findingIf(desirable > 0 !== undesirable > 0, 'one-class', {
    summary: `No label is ${lacks}, beside ${figure(desirable + undesirable)} ${has}`,
    cause: 'A filter or a split kept one class, or the labels were cast from text, where bool("False") is True.',
    fix: 'Add answers of the other class. To imitate desirable answers alone, check them with describeChatData.',
  })
}
