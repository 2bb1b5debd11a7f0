// Looks for the examples that did not come whole in the leftovers. The source is read again, so its text is at hand.
import { Cuts, USUAL_OVERLAP } from './cuts.js'
import { depthsOf, describeGap, rangesWhere, type Gap, type Surroundings } from './gaps.js'
import { followAll, guessStretch, placesOf } from './leads.js'
import type { Span } from './loose-parts.js'
import type { Matching } from './matching.js'
import { isInOrder, type Example, type PartKind } from './parts.js'
import type { Hit, Seeds } from './seeds.js'
import { DISTINCTIVE } from './source-index.js'
import type { SpelledPart } from './source-rows.js'
import { Follower, type Stretch, type TextPart } from './stretches.js'
import type { Trace } from './trace.js'

/** A part without a fixed place that is lacking. One with `ends`, its first and last bytes, may lie in another row. */
export interface Dropped {
  kind: PartKind
  turn?: number
  leftover: number
  ends?: string[]
}

/** What an example lacks, by the stretches that have no difference. */
export interface Lacking {
  gaps: Gap[]
  /** A stretch that fills a gap with a difference. */
  differing?: Stretch
  /** Its other parts are there too, but in other rows or in another order. */
  isScattered?: boolean
  dropped: Dropped[]
}

/** What the leftovers hold of an example, where that is not just the copies that it lacked. */
export interface Remains extends Lacking {
  /** How many copies have left no stretch, and the gap that each is. */
  absent?: { copies: number; gap: Gap }
  /** A leftover with a copy too many. */
  surplus?: number
  /** For an example without a seed of its own: what the likeliest leftover lacks of it. */
  guess?: Lacking
}

/** In bytes. The token that two windows share may be long. */
const LONGEST_OVERLAP = 96

export class RemainsFinder {
  /** For each leftover, the ranges that examples account for. */
  readonly claims = new Map<number, Span[]>()
  /** Leftovers of examples with tools or calls, in which the rest proves nothing. */
  readonly structured = new Set<number>()
  readonly cuts = new Cuts()
  /** Whether the shapes of the rows let an example go on in another. */
  readonly maySplit: boolean
  readonly #matching: Matching
  #owners: Set<number> | undefined

  constructor(
    private readonly trace: Trace,
    private readonly seeds: Seeds,
  ) {
    this.#matching = trace.matching
    this.maySplit = trace.matching.index.kind === 'document' || trace.loaders.some((each) => each.maySplitConversations)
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
    const { leftovers, index, sightings } = this.#matching
    const lacks = this.#matching.lacks(number)
    this.#owners ??= this.seeds.soleOwners()
    if (lacks <= 0 && !this.#owners.has(number)) return undefined
    const follower = new Follower(example, leftovers)
    const isOwn = ({ seed }: Hit): boolean => Math.abs(this.seeds.ownerOf(seed)) === number
    const hits = follower.inOrder.map(({ bytes }) => this.seeds.hitsOf(bytes))
    const known = index.partsOf(number).filter(isInOrder)
    const sighted = (lacks > 0 ? (sightings.get(number) ?? []) : []).map((place) => ({
      ...place,
      part: known.findIndex(({ text }) => text === place.text),
      offset: 0,
    }))
    const seeded = hits.flatMap((own, part) => own.filter(isOwn).flatMap((hit) => placesOf(this.seeds, hit, part)))
    const found = followAll(follower, [...seeded, ...sighted.filter(({ part }) => part >= 0)])
    const allExact = found.filter(
      ({ difference, leftover }) => !difference && (lacks > 0 || !leftovers.has(leftover, 'structured')),
    )
    const [longest] = allExact.toSorted((a, b) => b.matched - a.matched)
    const exact = allExact.filter(({ from, to }) => this.maySplit || (from === longest!.from && to === longest!.to))
    for (const { leftover, span } of allExact) {
      this.claim(leftover, span)
      if (example.structured) this.structured.add(leftover)
    }
    const isPartShared = known.map(({ text }) => index.users.get(text) > 1)
    // A piece that holds only texts which others have too may be theirs.
    const holdsOwnText = ({ from, to }: Stretch): boolean =>
      known.some(
        ({ length }, i) =>
          !isPartShared[i] &&
          (length >= DISTINCTIVE || to - from === follower.length) &&
          follower.starts[i]! < to &&
          follower.starts[i + 1]! > from,
      )
    const withSeeds = new Set(seeded.map(({ leftover }) => leftover))
    const surplus = this.#surplus(
      number,
      exact.filter((each) => holdsOwnText(each) && withSeeds.has(each.leftover)),
      follower.length,
    )
    if (lacks <= 0) return surplus ? { gaps: [], dropped: [], surplus } : undefined

    this.cuts.add(exact, follower, leftovers)
    const surroundings = {
      follower,
      seedSize: this.seeds.size,
      sharedHits: hits.map((each) => each.filter((hit) => !isOwn(hit))),
      isPartShared,
      losesSplitCharacters: this.#matching.text.losesSplitCharacters,
    }
    const depths = this.#depths(exact, follower.length)
    const covered = exact.reduce(
      (sum, { from, to, leftover }) => sum + (to - from - USUAL_OVERLAP) * leftovers.copies.get(leftover),
      0,
    )
    const least = depths.reduce((min, [, , depth]) => Math.min(min, depth), Infinity)
    const present = Math.min(lacks, Math.max(least, Math.sign(exact.length), Math.ceil(covered / follower.length)))
    const differing = this.#differing(
      found,
      exact,
      rangesWhere(depths, (depth) => depth < lacks),
      follower,
    )
    const remains: Remains = {
      surplus,
      ...this.#lacking(exact, present, surroundings),
      differing,
      isScattered: exact.length < allExact.length,
    }
    if (present < lacks)
      remains.absent = { copies: lacks - present, gap: describeGap(0, follower.length, [], surroundings) }
    const guess =
      present === 0 && !differing && this.trace.reading !== 'part'
        ? guessStretch(this.seeds, follower, hits, ({ leftover, at }) => this.isClaimed(leftover, at))
        : undefined
    if (guess)
      remains.guess = guess.difference
        ? { gaps: [], dropped: [], differing: guess }
        : this.#lacking([guess], 1, surroundings)
    return remains.absent || remains.dropped.length + remains.gaps.length > 0 || surplus ? remains : undefined
  }

  claim(leftover: number, span: Span): void {
    if (!this.claims.get(leftover)?.push(span)) this.claims.set(leftover, [span])
  }

  isClaimed(leftover: number, at: number): boolean {
    return this.claims.get(leftover)?.some(([from, to]) => at >= from && at < to) === true
  }

  /** The first stretch with a difference that is no chance, and holds what the exact ones lack. */
  #differing(found: Stretch[], exact: Stretch[], uncovered: Span[], follower: Follower): Stretch | undefined {
    const { leftovers } = this.#matching
    const goesOn = ({ from, to, isOpen }: Stretch): boolean =>
      exact.some(
        (each) =>
          (isOpen[0] && Math.abs(each.to - from) <= USUAL_OVERLAP) ||
          (isOpen[1] && Math.abs(each.from - to) <= USUAL_OVERLAP),
      )
    const isMoreThanChance = ({ matched, leftover }: Stretch): boolean =>
      matched >=
      Math.min(
        200,
        (this.trace.reading === 'part' ? 0.75 : 0.4) * follower.length,
        Math.max(2 * this.seeds.size, 0.6 * leftovers.lengthOf(leftover)),
      )
    return found
      .filter((each) => each.difference && (isMoreThanChance(each) || goesOn(each)))
      .filter(({ from, to }) => uncovered.some(([start, end]) => start < to && end > from))
      .sort((a, b) => a.from - b.from)[0]
  }

  #depths(stretches: Stretch[], length: number): ReturnType<typeof depthsOf> {
    return depthsOf(stretches, length, ({ leftover }) => this.#matching.leftovers.copies.get(leftover))
  }

  #surplus(number: number, exact: Stretch[], length: number): number | undefined {
    const { leftovers, lateFrom, index, seen, seenEarly } = this.#matching
    const isEndless = this.trace.reading === 'endless'
    const due = Math.max(0, index.copies.get(number) - (isEndless ? seenEarly : seen).get(number))
    const counted = exact.filter(({ leftover }) => !isEndless || leftovers.firstSequenceOf(leftover) < lateFrom)
    const least = Math.max(LONGEST_OVERLAP / 2, Math.min(0.8 * length, LONGEST_OVERLAP))
    const again = rangesWhere(this.#depths(counted, length), (depth) => depth > due).find(
      ([from, to]) => to - from >= least,
    )
    return again && counted.findLast(({ from, to }) => from < again[1] && to > again[0])!.leftover
  }

  #lacking(exact: Stretch[], copies: number, surroundings: Surroundings): Lacking {
    const { follower } = surroundings
    const ranges = rangesWhere(this.#depths(exact, follower.length), (depth) => depth < copies)
    return {
      gaps: ranges.map(([from, to]) => describeGap(from, to, exact, surroundings)),
      dropped:
        exact.length > 0 && follower.parts.length > follower.inOrder.length ? this.#dropped(exact, follower) : [],
    }
  }

  /** Of an example that is split between rows, only a long part that has no seed anywhere is known to be lacking. */
  #dropped(exact: Stretch[], follower: Follower): Dropped[] {
    const isNowhere = ({ bytes }: TextPart): boolean =>
      this.trace.reading !== 'part' && bytes.length >= 4 * this.seeds.size && this.seeds.hitsOf(bytes).length === 0
    const alone = exact.find(({ from, to }) => from === 0 && to === follower.length)
    const { leftover } = alone ?? exact[0]!
    if (!alone)
      return follower.parts.flatMap((part) =>
        !isInOrder(part) && isNowhere(part) ? { kind: part.kind, turn: part.turn, leftover, ends: [] } : [],
      )
    const { spans, lacking, mayBeBeyond } = follower.placeLoose(alone)
    for (const span of spans) this.claim(leftover, span)
    return lacking.map((part) => {
      const ends = isNowhere(part)
        ? []
        : [part.bytes.subarray(0, USUAL_OVERLAP), part.bytes.subarray(-USUAL_OVERLAP)].map((end) =>
            end.toString('latin1'),
          )
      return { kind: part.kind, turn: part.turn, leftover, ends: mayBeBeyond(part) ? ends : undefined }
    })
  }
}
