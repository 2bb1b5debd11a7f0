import type { RowFault } from '../../core/faults.js'
import { formatLocation } from '../../core/location.js'
import { MAX_CASES } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import type { Read } from '../check.js'
import { Differences, type Difference } from './difference.js'
import { ExampleCounts } from './example-counts.js'
import type { Compared } from './examples.js'
import type { Matched, Matching, MatchMarks, Reference } from './matching.js'
import { NearestFinder, type Unmatched } from './nearest.js'

const code = 'example-mismatch'
const UNLIKE: RowFault = {
  code,
  what: 'unlike the reference',
  cause: 'The two use another template, special tokens, mask or length limit; or packing cuts examples in two.',
  fix: 'Mend the side that is wrong at the first difference. Where examples are meant to be cut, use toMatchSource.',
}
const ONLY_HERE: RowFault = {
  code,
  what: 'only in the subject',
  cause: 'The subject reads other rows too, the reference leaves some out, or packing cuts examples in two.',
  fix: 'Give both the same files, split and filter. Where examples are meant to be cut, use toMatchSource.',
}
const REPEATED: RowFault = {
  code,
  what: 'more often than in the reference',
  cause: 'More than one epoch was read, the loader draws with replacement, or its last batch is filled up.',
  fix: 'Read one epoch, and split the data between workers.',
}
const ONLY_THERE: RowFault = {
  code,
  what: 'only in the reference',
  cause: 'The subject filters rows, splits some off, drops its last batch, or was read only in part.',
  fix: 'Read a whole epoch without drop_last, and leave out of the reference what is meant to be left out.',
}
/** Until the reference's leftovers say what it is. */
const UNDECIDED: RowFault = { ...UNLIKE, variant: 'undecided' }

/** Of the subject's unmatched examples, so many tokens are kept to find the nearest for. */
const MOST_KEPT = 250_000
const MATCHED_KEPT = 16

/** Counts the subject's examples off those of the reference, of which it keeps only hashes. */
export class AnyOrder implements Matching {
  private compared = 0
  private readonly differences: Differences
  private readonly counts: ExampleCounts
  private readonly strays = new Tally()
  /** All examples of a reference that cannot be read again. */
  private readonly stored: Compared[] = []
  private readonly kept = { unmatched: [] as Compared[], tokens: 0, matched: [] as Compared[] }
  private readonly notKept = new Tally()

  private constructor(private readonly reference: Reference) {
    this.differences = new Differences(UNLIKE, reference.tokenizer)
    this.counts = new ExampleCounts(reference.withMasks)
  }

  static async of(reference: Reference): Promise<AnyOrder> {
    const matching = new AnyOrder(reference)
    for await (const example of reference.examples) {
      matching.counts.add(example)
      if (!reference.readAgain) matching.stored.push(example)
      const stray = matching.differences.strayIn(example)
      if (stray) matching.strays.add({ ...stray.location, note: 'in the reference' }, stray.describe)
    }
    return matching
  }

  async add(example: Compared, { flag }: MatchMarks): Promise<void> {
    const { counts, kept } = this
    const [document] = example
    const { location, ids, offset } = document
    const whole = { number: counts.find(counts.hashesOf(example)), from: 0, to: ids.length }
    const parts = whole.number > 0 ? [whole] : this.reference.paired ? undefined : counts.split(document)
    this.compared += parts?.length ?? 1
    if (!parts) {
      flag(UNDECIDED, undefined, location)
      if (kept.tokens >= MOST_KEPT && kept.unmatched.length >= MAX_CASES) return void this.notKept.add(location)
      kept.unmatched.push(example)
      for (const each of example) kept.tokens += each.ids.length
      return
    }
    if (kept.matched.length < MATCHED_KEPT) kept.matched.push(example)
    const stray = this.differences.strayIn(example)
    if (stray) flag(stray.fault, stray.describe, stray.location)
    for (const { number, from, to } of parts) {
      if (counts.take(number)) continue
      const part = {
        location,
        offset: offset + from,
        ids: ids.slice(from, to),
        trained: document.trained?.slice(from, to),
      }
      const note = `the same as ${formatLocation(counts.locations.get(number))} of the reference`
      flag(REPEATED, await this.differences.alone(part, note), location)
    }
  }

  async finish({ faults, pointAt }: Read): Promise<Matched> {
    const { kept, notKept } = this
    faults.withdraw(UNDECIDED)
    const finder = new NearestFinder(this.differences)
    await finder.learn(kept.unmatched, kept.matched)
    const lacking = await this.offerLeftovers(finder)
    for (const each of finder.all) {
      const difference = await this.judge(each)
      if (!difference) continue
      const { fault, location, describe, wrong, side } = difference
      faults.add(fault, location, describe)
      if (wrong) pointAt(fault, location, wrong, side)
    }
    faults.tallyOf(UNLIKE).merge(this.strays).merge(notKept)
    // Those that were not kept may be the counterparts of all that are left.
    const onlyThere = lacking.count > notKept.count ? faults.tallyOf(ONLY_THERE).merge(lacking).count : 0
    return {
      noun: this.reference.paired ? 'pair' : 'sequence',
      compared: this.compared + onlyThere,
      unmatched: onlyThere + faults.tallyOf(ONLY_HERE).count + faults.tallyOf(REPEATED).count,
    }
  }

  /** Reads the reference again for the tokens of what is still wanted, and returns those that are the nearest of none. */
  private async offerLeftovers(finder: NearestFinder): Promise<Tally> {
    const { counts } = this
    const lacking = new Tally()
    const note = 'in the reference'
    for await (const example of counts.wanted > 0 ? (this.reference.readAgain?.() ?? this.stored) : []) {
      const left = counts.take(counts.find(counts.hashesOf(example))) && (await finder.offer(example))
      if (left) lacking.add({ ...left[0].location, note }, await this.differences.alone(left[0], note))
      if (counts.wanted === 0) break
    }
    // A reference that draws its examples by chance gives others the second time.
    for (let number = 1; counts.wanted > 0; number++)
      while (counts.take(number)) lacking.add({ ...counts.locations.get(number), note })
    return lacking
  }

  private async judge({ example, nearest }: Unmatched): Promise<Difference | undefined> {
    const [first] = example
    if (nearest?.length !== example.length) {
      const describe = await this.differences.alone(first, 'with no counterpart')
      return { fault: ONLY_HERE, location: first.location, describe }
    }
    for (const [i, got] of example.entries()) {
      const difference = await this.differences.between(got, nearest[i]!)
      if (difference) return difference
    }
    return this.differences.strayIn(example)
  }
}
