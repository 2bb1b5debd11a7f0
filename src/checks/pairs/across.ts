import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import type { RowFault } from '../../core/faults.js'
import { formatLocation, type Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { finding, type Finding, type Found, type Grouped } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import { mediaColumns } from '../../data/media.js'
import type { Clash, Marks } from '../check.js'
import { findingIf } from '../common/findings.js'
import { scramble, ValueHash } from '../common/hash.js'
import { judgeLimit } from '../common/limit.js'
import { hashIn, HashTable, Locations, type Hash } from '../common/tables.js'
import { BOTH_LABELS, BOTH_LABELS_WHEN_CUT, CONTRADICTORY, type JudgedAnswer, type JudgedPair } from './faults.js'

type Compare = (key: number[], describe: Parameters<Marks['compare']>[1]) => void

const FEWEST_PAIRS = 50
const MOST_LONGER = 0.85

/** The faults of a key's kinds. */
const CLASHES = [CONTRADICTORY, BOTH_LABELS, BOTH_LABELS_WHEN_CUT]

/** What else is wrong with a row. */
export const [SOUND, ONLY_AN_ECHO, FAULTY] = [0, 1, 2]

/** Remembers each pair in a few bytes, to find the one that comes again with its sides swapped, or its label turned. */
export class Contradictions {
  /** How many rows have one, by what else is wrong with them. */
  readonly rows = [0, 0, 0]
  private readonly hash = new ValueHash()
  private readonly seen = new HashTable()
  private readonly locations = new Locations()

  /** `entry` holds it. One text may be right about one picture, and wrong about another. */
  add(judged: JudgedPair | JudgedAnswer, others: number, { value, row }: Entry<unknown>, compare: Compare): void {
    const fields = row ?? (isRecord(value) ? value : {})
    // Which pixels of a batch belong to which row is not known.
    if (Object.keys(fields).some((key) => key.includes('pixel_values'))) return
    const hashOf = (part: unknown): Hash => {
      const { a, b, c } = this.hash.of([media, part])
      return { a, b, c }
    }
    const media = mediaColumns(fields)
    const keyOf = (own: Hash, opposite: Hash, fault: RowFault): number[] => [
      own.a,
      own.b,
      own.c,
      opposite.a,
      opposite.b,
      opposite.c,
      CLASHES.indexOf(fault),
      others,
    ]
    if ('sides' in judged) {
      const [chosen, rejected] = judged.sides.map(hashOf) as [Hash, Hash]
      if (chosen.a === rejected.a && chosen.b === rejected.b) return
      const key = keyOf(inOrder(chosen, rejected), inOrder(rejected, chosen), CONTRADICTORY)
      return compare(key, (earlier) => ({ note: `the reverse of ${formatLocation(earlier)}` }))
    }
    const { content, label, isCut } = judged
    if (typeof label !== 'boolean') return
    const desirable = hashOf(content)
    const undesirable = { ...desirable, c: ~desirable.c }
    const fault = isCut ? BOTH_LABELS_WHEN_CUT : BOTH_LABELS
    const key = label ? keyOf(desirable, undesirable, fault) : keyOf(undesirable, desirable, fault)
    compare(key, (earlier) => ({ note: `${label} here, but ${!label} at ${formatLocation(earlier)}` }))
  }

  readonly compare = (key: ArrayLike<number>, location: Location): Clash | undefined => {
    const opposite = this.seen.get(hashIn(key, 3))
    this.seen.add(hashIn(key), this.locations.add(location))
    if (opposite === 0) return undefined
    this.rows[key[7]!]!++
    return { fault: CLASHES[key[6]!]!, earlier: this.locations.get(opposite) }
  }
}

function inOrder(first: Hash, second: Hash): Hash {
  return { a: first.a ^ scramble(second.b), b: first.b ^ scramble(second.c), c: first.c ^ scramble(second.a) }
}

export function lengthBias(
  whole: Record<'longer' | 'pairs', number>,
  groups: Grouped | undefined,
  context: RunContext,
): Found[] {
  const isBiased = ({ longer, pairs }: typeof whole): boolean => pairs >= FEWEST_PAIRS && longer / pairs > MOST_LONGER
  const { longer, pairs } = whole
  const bias = finding('length-bias', {
    summary: `The longer side is chosen in ${figure(longer)} of ${plural(pairs, 'pair')} (${percent(longer / pairs)})`,
    cause: 'Length alone nearly predicts the verdict, so the model can learn to be long in place of being good.',
    fix: 'Add pairs in which the shorter answer wins, or use a loss that corrects for length.',
  })
  return judgeLimit<keyof typeof whole>(context, groups, {
    holds: !isBiased(whole),
    findings: [bias],
    broken: `the longer side is chosen in over ${percent(MOST_LONGER)} of the pairs`,
    breachOf: (own) => isBiased(own) && percent(own.longer / own.pairs),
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
