import type { Hit } from './seeds.js'
import type { Follower, Stretch } from './stretches.js'
import { LONGEST_BY_CHANCE } from './whole-documents.js'

/** A range of an example that no stretch covers. */
export interface Gap {
  /** Where it starts: in which of the parts in order, and at which byte. */
  part: number
  offset: number
  bytes: number
  side: 'start' | 'middle' | 'end' | 'all'
  /** It starts and ends between parts. */
  isWholeParts: boolean
  /** The leftover of a stretch beside it, and the place there. */
  beside?: { leftover: number; at: number }
  /** Present if the trainer may have it all the same, in text that does not lead back to this example. */
  elsewhere?: {
    /** Texts that are too short to be found by a seed. */
    scraps: string[]
    /** It has text that other examples have too. */
    isShared: boolean
  }
}

export interface Surroundings {
  follower: Follower
  seedSize: number
  /** For each part in order: where it has a seed that is not its own, and whether another example has all of it. */
  sharedHits: Hit[][]
  isPartShared: boolean[]
  losesSplitCharacters: boolean
}

/** Ranges with how many of the stretches cover each, counting each with its weight. */
export function depthsOf(
  stretches: Stretch[],
  length: number,
  weightOf: (stretch: Stretch) => number,
): [from: number, to: number, depth: number][] {
  const steps = new Map([
    [0, 0],
    [length, 0],
  ])
  for (const stretch of stretches) {
    steps.set(stretch.from, (steps.get(stretch.from) ?? 0) + weightOf(stretch))
    steps.set(stretch.to, (steps.get(stretch.to) ?? 0) - weightOf(stretch))
  }
  const sorted = [...steps].sort(([a], [b]) => a - b)
  let depth = 0
  return sorted.slice(0, -1).map(([from, step], i) => [from, sorted[i + 1]![0], (depth += step)])
}

/** Joins neighbouring ranges whose depth passes a test. */
export function rangesWhere(
  depths: ReturnType<typeof depthsOf>,
  passes: (depth: number) => boolean,
): [from: number, to: number][] {
  const ranges: [number, number][] = []
  for (const [from, to, depth] of depths) {
    if (!passes(depth)) continue
    if (ranges.at(-1)?.[1] === from) ranges.at(-1)![1] = to
    else ranges.push([from, to])
  }
  return ranges
}

export function describeGap(from: number, to: number, stretches: Stretch[], surroundings: Surroundings): Gap {
  const { starts, length } = surroundings.follower
  const [before, after] = [stretches.find((each) => each.to === from), stretches.find((each) => each.from === to)]
  const part = starts.findLastIndex((start) => start <= from)
  const isInsidePart = before && after && from > starts[part]! && to < starts[part + 1]!
  return {
    part,
    offset: from - starts[part]!,
    bytes: to - from,
    side: from === 0 ? (to === length ? 'all' : 'start') : to === length ? 'end' : 'middle',
    isWholeParts: starts.includes(from) && starts.includes(to),
    beside: before
      ? { leftover: before.leftover, at: before.span[1] }
      : after && { leftover: after.leftover, at: after.span[0] },
    elsewhere: elsewhere(from, to, Boolean(isInsidePart), surroundings),
  }
}

function elsewhere(
  from: number,
  to: number,
  isInsidePart: boolean,
  { follower, seedSize, sharedHits, isPartShared, losesSplitCharacters }: Surroundings,
): Gap['elsewhere'] {
  const found = { scraps: [] as string[], isShared: false }
  for (const [i, { text }] of follower.inOrder.entries()) {
    const [start, end] = [Math.max(0, from - follower.starts[i]!), Math.min(text.length, to - follower.starts[i]!)]
    const lost = start < end ? text.slice(start, end) : ''
    const hits = sharedHits[i]!.filter(({ offset }) => offset >= start && offset + seedSize <= end).map(
      ({ offset }) => offset,
    )
    if (lost === '' || (lost.length > seedSize && /^[\t-\r ]+$/.test(lost))) continue
    if (losesSplitCharacters && /^[\xc2-\xf4][\x80-\xbf]{1,3}$/.test(lost)) continue
    if (isPartShared[i]) {
      found.isShared = true
      continue
    }
    // Between two stretches of one part there can only be whole rows, and each of those has a seed.
    if (isInsidePart && hits.length === 0) return undefined
    const isCovered = (slack: number): boolean =>
      [...hits, end].every((at, j) => at - (j === 0 ? start : hits[j - 1]! + seedSize) <= slack)
    // A short text has a seed or two by chance, so it takes more of them.
    const isShort = !isInsidePart && lost.length <= Math.max(3 * seedSize, LONGEST_BY_CHANCE)
    if (isShort ? lost.length > 4 * seedSize && isCovered(seedSize) : isCovered(2 * seedSize)) found.isShared = true
    else if (isShort) found.scraps.push(Buffer.from(lost, 'latin1').toString('latin1'))
    else return undefined
  }
  return found
}
