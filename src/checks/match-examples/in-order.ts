import type { RowFault } from '../../core/faults.js'
import { Tally } from '../../core/tally.js'
import type { Read } from '../check.js'
import type { Hash } from '../common/tables.js'
import { Differences } from './difference.js'
import { ExampleCounts } from './example-counts.js'
import type { Compared, UnpaddedDocument } from './examples.js'
import type { Matched, Matching, MatchMarks, Reference } from './matching.js'

const UNLIKE: RowFault = {
  code: 'example-mismatch',
  what: 'unlike the reference',
  cause: 'The two use another template, special tokens, mask or length limit; or one shuffles or drops rows.',
  fix: 'Turn shuffling off, take the same rows of both, and mend the side that is wrong at the first difference.',
}
const REORDERED: RowFault = {
  code: 'example-mismatch',
  what: 'at another place than in the reference',
  cause: 'The two hold the same examples in another order: one shuffles, sorts by length or packs.',
  fix: "If the order does not matter, pass { order: 'any' }. Otherwise turn shuffling and packing off.",
}

/** Sets each example against the one at its place in the reference. */
export class InOrder implements Matching {
  private compared = 0
  private hasStray = false
  private readonly unmatched = new Tally(1)
  private readonly differences: Differences
  /** Of the places at which the two differ: what the reference has, and the hashes of what the subject has. */
  private readonly missed: ExampleCounts
  private readonly instead: Hash[][] = []

  constructor(private readonly reference: Reference) {
    this.differences = new Differences(UNLIKE, reference.tokenizer)
    this.missed = new ExampleCounts(reference.withMasks)
  }

  async add(example: Compared, { flag, pointAt }: MatchMarks): Promise<void> {
    const wanted = (await this.reference.examples.next()).value || undefined
    let differs = false
    for (const [i, got] of example.slice(0, wanted?.length ?? 0).entries()) {
      const difference = await this.differences.between(got, wanted![i]!)
      const stray = this.differences.strayIn([got, wanted![i]!])
      const found = difference ?? stray
      if (found) flag(found.fault, found.describe, found.location)
      if (difference?.wrong) pointAt(difference.fault, got.location, difference.wrong, got.side)
      differs ||= difference !== undefined
      this.hasStray ||= stray !== undefined
      this.compared++
    }
    this.addUnmatched(example.slice(wanted?.length ?? 0), 'reference')
    this.addUnmatched(wanted?.slice(example.length) ?? [], 'subject')
    if (!differs) return
    this.missed.add(wanted!)
    this.instead.push(this.missed.hashesOf(example))
  }

  async finish({ faults }: Read): Promise<Matched> {
    const { missed, instead, unmatched } = this
    for await (const wanted of this.reference.examples) this.addUnmatched(wanted, 'subject')
    if (unmatched.count === 0 && !this.hasStray && instead.every((hashes) => missed.take(missed.find(hashes))))
      for (const { fault } of faults.counts()) faults.tallyOf(REORDERED).merge(faults.withdraw(fault))
    faults.tallyOf(UNLIKE).merge(unmatched)
    return { noun: 'sequence', compared: this.compared, unmatched: unmatched.count }
  }

  private addUnmatched(documents: UnpaddedDocument[], shorter: 'subject' | 'reference'): void {
    this.compared += documents.length
    for (const { location } of documents)
      this.unmatched.add(shorter === 'subject' ? { ...location, note: 'in the reference' } : location, () => ({
        note: `the ${shorter} ends before this one`,
      }))
  }
}
