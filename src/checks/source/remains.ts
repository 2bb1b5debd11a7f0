import { depthsOf, describeGap, rangesWhere, type Gap, type Surroundings } from './gaps.js'
import type { Span } from './loose-parts.js'
import type { Matching } from './matching.js'
// Looks for the examples that did not come whole in the leftovers. The source is read again, so its text is at hand.
import type { Example, PartKind } from './parts.js'
import { isInOrder } from './parts.js'
import type { Hit, Seeds } from './seeds.js'
import type { SpelledPart } from './source-rows.js'
import { Follower, type Stretch, type TextPart } from './stretches.js'
import type { Trace } from './trace.js'
import type { Difference } from './walk.js'

/** What the leftovers hold of an example, where that is not just the copies that it lacked. */
export interface Remains {
  /** How many copies have left no stretch, and the gap that each is. */
  absent?: { copies: number; gap: Gap }
  gaps: Gap[]
  difference?: Difference & { leftover: number }
  /** Parts without a fixed place. `ifAlone`: it is lacking unless examples are split between rows. */
  dropped?: { kind: PartKind; turn?: number; leftover: number; ifAlone: boolean }[]
  /** A leftover with a copy too many. */
  surplus?: number
  /** For an example without a seed of its own: what the likeliest leftover lacks of it. */
  guess?: Pick<Remains, 'gaps' | 'difference' | 'dropped'>
}

/** In bytes. Windows may overlap by a token, and those of some tokenizers are long. */
const [USUAL_OVERLAP, LONGEST_OVERLAP] = [24, 96]
const MOST_GUESSES = 8

export class RemainsFinder {
  /** For each leftover, the ranges that examples account for. */
  readonly claims = new Map<number, Span[]>()
  /** Leftovers of which the rest proves nothing, as they hold tools or calls, or the changed text of an example. */
  readonly excused = new Set<number>()
  /** Stretches that start or end inside an example, and the places where two of them meet. */
  readonly cuts = { starts: 0, ends: 0, joins: 0, afterAnother: 0 }
  readonly #matching: Matching

  constructor(
    private readonly trace: Trace,
    private readonly seeds: Seeds,
  ) {
    this.#matching = trace.matching
  }

  /** Call with every example before any call of `find`. */
  claimSeeds(number: number, { parts }: Example<SpelledPart>): void {
    const owner = this.#matching.lacks(number) > 0 ? number : -number
    for (const part of parts) {
      for (const { seed } of this.seeds.hitsOf(part.bytes)) {
        this.seeds.claim(seed, owner)
        // Only the parts in order are followed, so another must not be led to.
        if (!isInOrder(part)) this.seeds.claim(seed, owner)
      }
    }
  }

  find(number: number, example: Example<SpelledPart>): Remains | undefined {
    const { leftovers, index } = this.#matching
    const lacks = this.#matching.lacks(number)
    const follower = new Follower(example, leftovers)
    const isOwn = ({ seed }: Hit): boolean => Math.abs(this.seeds.ownerOf(seed)) === number
    const hits = follower.inOrder.map(({ bytes }) => this.seeds.hitsOf(bytes))
    const found = this.#follow(
      follower,
      hits.map((each) => each.filter(isOwn)),
    )
    const exact = found.filter(
      ({ difference, leftover }) => !difference && (lacks > 0 || !leftovers.has(leftover, 'structured')),
    )
    const surplus = this.#surplus(number, exact, follower.length)
    if (lacks <= 0) return (this.#accept(exact, example), surplus ? { gaps: [], surplus } : undefined)

    const known = index.partsOf(number).filter(isInOrder)
    const surroundings = {
      follower,
      seedSize: this.seeds.size,
      sharedHits: hits.map((each) => each.filter((hit) => !isOwn(hit))),
      isPartShared: known.map(({ text }) => index.users.get(text) > 1),
    }
    const isEnough = (stretches: Stretch[]): boolean =>
      this.#depths(stretches, follower.length).every(([, , depth]) => depth >= lacks)
    const isMoreThanChance = ({ matched, leftover, difference }: Stretch): boolean =>
      !difference || matched >= Math.min(200, 0.4 * follower.length, 0.6 * leftovers.lengthOf(leftover))
    const stretches = isEnough(exact) ? exact : found.filter(isMoreThanChance)
    this.#countCuts(exact, follower)
    this.#accept(stretches, example)

    const covered = stretches.reduce(
      (sum, each) => sum + (each.to - each.from - USUAL_OVERLAP) * leftovers.copies.get(each.leftover),
      0,
    )
    const copies = stretches.length > 0 ? Math.max(1, Math.min(lacks, Math.ceil(covered / follower.length))) : 0
    const present = isEnough(stretches) ? lacks : copies
    const remains: Remains = { surplus, ...this.#lacking(stretches, present, surroundings) }
    if (present < lacks)
      remains.absent = { copies: lacks - present, gap: describeGap(0, follower.length, [], surroundings) }
    const guess = present === 0 && this.trace.reading !== 'part' ? this.#guess(follower, hits) : undefined
    if (guess) remains.guess = this.#lacking([guess], 1, surroundings)
    return remains.absent || remains.difference || remains.dropped || remains.gaps.length > 0 || surplus
      ? remains
      : undefined
  }

  #follow(follower: Follower, hits: Hit[][]): Stretch[] {
    const places = hits
      .flatMap((own, part) =>
        own.flatMap(({ offset, seed }) => this.seeds.placesOf(seed).map((place) => ({ ...place, part, offset }))),
      )
      .sort((a, b) => a.leftover - b.leftover || a.at - b.at)
    const stretches: Stretch[] = []
    for (const place of places) {
      const last = stretches.at(-1)
      if (last?.leftover === place.leftover && place.at < last.span[1]) continue
      const stretch = follower.stretchAt(place.leftover, place)
      if (last?.leftover !== place.leftover || stretch.span[0] >= last.span[1]) stretches.push(stretch)
      else if (stretch.matched > last.matched) stretches[stretches.length - 1] = stretch
    }
    return stretches
  }

  #depths(stretches: Stretch[], length: number): ReturnType<typeof depthsOf> {
    return depthsOf(stretches, length, ({ leftover }) => this.#matching.leftovers.copies.get(leftover))
  }

  #surplus(number: number, exact: Stretch[], length: number): number | undefined {
    const { leftovers, lateFrom, index, seen, seenEarly } = this.#matching
    const isEndless = this.trace.reading === 'endless'
    const due = Math.max(0, index.copies.get(number) - (isEndless ? seenEarly : seen).get(number))
    const counted = exact.filter(({ leftover }) => !isEndless || leftovers.firstSequenceOf(leftover) < lateFrom)
    const least = Math.max(USUAL_OVERLAP, Math.min(0.8 * length, LONGEST_OVERLAP))
    const again = rangesWhere(this.#depths(counted, length), (depth) => depth > due).find(
      ([from, to]) => to - from >= least,
    )
    return again && counted.findLast(({ from, to }) => from < again[1] && to > again[0])!.leftover
  }

  #lacking(
    stretches: Stretch[],
    copies: number,
    surroundings: Surroundings,
  ): Pick<Remains, 'gaps' | 'difference' | 'dropped'> {
    const { follower } = surroundings
    const [differing] = stretches.filter(({ difference }) => difference).sort((a, b) => a.from - b.from)
    const ranges = rangesWhere(this.#depths(stretches, follower.length), (depth) => depth < copies)
    const dropped = stretches.length > 0 && !differing ? this.#dropped(stretches, follower) : []
    return {
      gaps: ranges.slice(0, 100).map(([from, to]) => describeGap(from, to, stretches, surroundings)),
      difference: differing && { ...differing.difference!, leftover: differing.leftover },
      dropped: dropped.length > 0 ? dropped : undefined,
    }
  }

  /** Of an example that is split between rows, only a long part that has no seed anywhere is known to be lacking. */
  #dropped(stretches: Stretch[], follower: Follower): NonNullable<Remains['dropped']> {
    const hasNoSeed = ({ bytes }: TextPart): boolean =>
      bytes.length >= 4 * this.seeds.size && this.seeds.hitsOf(bytes).length === 0
    const alone = stretches.find(({ from, to }) => from === 0 && to === follower.length)
    const { leftover } = alone ?? stretches[0]!
    const {
      spans = [],
      lacking = follower.parts.filter((part) => !isInOrder(part) && hasNoSeed(part)),
      mayBeBeyond = true,
    } = alone ? follower.placeLoose(alone) : {}
    this.claims.get(leftover)?.push(...spans)
    const isComplete =
      this.trace.reading !== 'part' && this.#depths(stretches, follower.length).every(([, , depth]) => depth > 0)
    if (!alone && !isComplete) return []
    return lacking.map((part) => ({
      kind: part.kind,
      turn: part.turn,
      leftover,
      ifAlone: mayBeBeyond && !(isComplete && hasNoSeed(part)),
    }))
  }

  /** Tries the places of the seed that fewest leftovers have. */
  #guess(follower: Follower, hits: Hit[][]): Stretch | undefined {
    const isFree = ({ leftover, at }: { leftover: number; at: number }): boolean =>
      !this.claims.get(leftover)?.some(([from, to]) => at >= from && at < to)
    const [rarest = []] = hits
      .flatMap((own, part) =>
        own
          .slice(-64)
          .map(({ offset, seed }) =>
            this.seeds.placesOf(seed, 4 * MOST_GUESSES).map((place) => ({ ...place, part, offset })),
          ),
      )
      .sort((a, b) => a.length - b.length)
    const [best] = rarest
      .filter(isFree)
      .slice(0, MOST_GUESSES)
      .map((place) => follower.stretchAt(place.leftover, place))
      .filter(({ difference, matched }) =>
        difference ? matched >= 0.8 * follower.length : matched >= Math.min(follower.length, 3 * this.seeds.size),
      )
      .sort((a, b) => b.matched - a.matched)
    return best
  }

  #accept(stretches: Stretch[], { structured }: Example<SpelledPart>): void {
    for (const { leftover, span, difference } of stretches) {
      if (!this.claims.get(leftover)?.push(span)) this.claims.set(leftover, [span])
      if (structured || difference) this.excused.add(leftover)
    }
  }

  #countCuts(exact: Stretch[], { starts, length }: Follower): void {
    const { cuts } = this
    const sorted = exact.toSorted((a, b) => a.from - b.from)
    for (const [i, { from, to, isOpen, leftover }] of sorted.entries()) {
      const joins = i > 0 && from > 0 && Math.abs(sorted[i - 1]!.to - from) <= USUAL_OVERLAP
      if (isOpen[0] && from > 0 && (joins || !starts.includes(from))) cuts.starts++
      if (joins) cuts.joins++
      if (!isOpen[1] || to === length) continue
      cuts.ends++
      if (this.#matching.leftovers.has(leftover, 'last') && this.#matching.leftovers.has(leftover, 'follows'))
        cuts.afterAnother++
    }
  }
}
