import { scramble } from '../common/hash.js'
import type { Differences } from './difference.js'
import type { Compared } from './examples.js'

/** An example of the subject that the reference lacks, with the most like it of those that the subject lacks. */
export interface Unmatched {
  example: Compared
  nearest?: Compared
  likeness: number
}

/** Three tokens in a row that so many different examples have are their template, and make none alike. */
const IN_TEMPLATE = 3
const LEAST_LIKENESS = 1 / 3
const [SAME_TEXT, SAME_IDS] = [3, 4]

/** Gives each of some unmatched examples the nearest of those that are offered. */
export class NearestFinder {
  readonly all: Unmatched[] = []
  private readonly template = new Set<number>()
  private readonly byTriple = new Map<number, Unmatched[]>()
  private readonly byWhole = new Map<string, Unmatched[]>()
  private readonly sizes = new Map<Unmatched, number>()

  constructor(private readonly differences: Differences) {}

  /** `matched` are some others, which help to tell the template. */
  async learn(examples: Compared[], matched: Compared[]): Promise<void> {
    const counts = new Map<number, number>()
    for (const example of new Map([...examples, ...matched].map((each) => [idsOf(each), each])).values()) {
      for (const triple of triplesOf(example))
        if (counts.set(triple, (counts.get(triple) ?? 0) + 1).get(triple) === IN_TEMPLATE) this.template.add(triple)
    }
    for (const example of examples) {
      const unmatched: Unmatched = { example, likeness: 0 }
      const triples = this.ownTriplesOf(example)
      this.all.push(unmatched)
      this.sizes.set(unmatched, triples.length)
      for (const triple of triples) append(this.byTriple, triple, unmatched)
      for (const [whole] of await this.wholesOf(example)) append(this.byWhole, whole, unmatched)
    }
  }

  /** Returns the example that is now the nearest of none: this one, or one whose place it took. */
  async offer(example: Compared): Promise<Compared | undefined> {
    if (this.all.length === 0) return example
    const triples = this.ownTriplesOf(example)
    const likeness = new Map<Unmatched, number>()
    for (const triple of triples)
      for (const each of this.byTriple.get(triple) ?? []) likeness.set(each, (likeness.get(each) ?? 0) + 1)
    for (const [each, shared] of likeness) {
      const sizes = [triples.length, this.sizes.get(each)!]
      // An example that was cut is all inside its original, so the shorter decides, and the longer only breaks ties.
      const ofShorter = shared / Math.min(...sizes)
      likeness.set(each, ofShorter < LEAST_LIKENESS ? 0 : ofShorter + shared / Math.max(...sizes))
    }
    for (const [whole, worth] of await this.wholesOf(example))
      for (const each of this.byWhole.get(whole) ?? []) likeness.set(each, worth)

    let [best, most]: [Unmatched | undefined, number] = [undefined, 0]
    for (const [each, value] of likeness) if (value > Math.max(most, each.likeness)) [best, most] = [each, value]
    if (!best) return example
    const displaced = best.nearest
    Object.assign(best, { nearest: example, likeness: most })
    return displaced && this.offer(displaced)
  }

  private ownTriplesOf(example: Compared): number[] {
    return [...triplesOf(example)].filter((triple) => !this.template.has(triple))
  }

  private async wholesOf(example: Compared): Promise<[key: string, likeness: number][]> {
    const texts = await Promise.all(example.map((document) => this.differences.textsOf(document)))
    const keys = texts.some(({ length }) => length === 0) ? [] : [0, -1].map((i) => texts.map((each) => each.at(i)))
    return [...keys.map((key): [string, number] => [JSON.stringify(key), SAME_TEXT]), [idsOf(example), SAME_IDS]]
  }
}

function idsOf(example: Compared): string {
  return example.map(({ ids }) => ids.join()).join(';')
}

/** Also those that reach past either end, so that an example of two tokens has some. */
function triplesOf(example: Compared): Set<number> {
  const triples = new Set<number>()
  for (const { ids } of example) {
    for (let i = -2; i < ids.length; i++)
      triples.add(scramble(scramble(scramble(ids[i] ?? -1) ^ (ids[i + 1] ?? -1)) + (ids[i + 2] ?? -1)))
  }
  return triples
}

function append<Key>(lists: Map<Key, Unmatched[]>, key: Key, value: Unmatched): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value])
}
