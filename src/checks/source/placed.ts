import type { Gap } from './gaps.js'
import type { Span } from './loose-parts.js'
import { trim } from './markup.js'
import type { Matching } from './matching.js'
import type { Dropped, Remains, RemainsFinder } from './remains.js'
import { findScraps } from './scraps.js'
import { unclaimedIn } from './unclaimed.js'

/** What is known once the scraps of all examples were looked for. */
export interface Placed {
  /** Examples are split between rows, as in windows of a stream. */
  isSplit: boolean
  /** Whether the trainer has a gap's text, or a part without a fixed place, in another row. */
  isElsewhere: (gap: Gap) => boolean
  isBeyond: (part: Dropped) => boolean
  /** Those that were found. */
  scraps: ReadonlySet<string>
}

export const NOTHING_PLACED: Placed = {
  isSplit: false,
  isElsewhere: () => false,
  isBeyond: () => false,
  scraps: new Set(),
}

/** A scrap in a row that holds no example shows by itself that examples are split. */
export function placeScraps(
  remains: Remains[],
  finder: RemainsFinder,
  matching: Matching,
  looksSplit: boolean,
  seedSize: number,
): Placed {
  const gaps = remains.flatMap(({ gaps: own, absent }) => (absent ? [...own, absent.gap] : own))
  const withEnds = remains.filter(({ dropped }) =>
    dropped.some(({ kind, ends }) => kind !== 'earlier reasoning' && ends?.length),
  )
  const ends = remains.flatMap(({ dropped }) => dropped.flatMap((part) => part.ends ?? []))
  // A short stretch may have been claimed by chance.
  const long = [...finder.claims].map(([leftover, spans]): [number, Span[]] => [
    leftover,
    spans.filter(([from, to]) => !looksSplit || to - from > 4 * seedSize),
  ])
  const ranges = unclaimedIn(matching.leftovers, new Map(long)).filter(({ isAttached }) => looksSplit || !isAttached)
  const scraps = findScraps(
    [...ends, ...gaps.flatMap(({ elsewhere }) => elsewhere?.scraps ?? [])],
    ranges,
    matching,
    looksSplit,
  )
  const hasScraps = ({ elsewhere }: Gap): boolean => elsewhere?.scraps.every((scrap) => scraps.has(scrap)) === true

  const hasEnd = ({ ends: own = [] }: Dropped): boolean => own.some((end) => scraps.has(end))
  let isSplit = looksSplit || withEnds.filter(({ dropped }) => dropped.every(hasEnd)).length > withEnds.length / 2
  for (const gap of gaps.filter((each) => hasScraps(each) && !each.elsewhere!.isShared)) {
    for (const scrap of gap.elsewhere!.scraps) {
      const place = scraps.get(scrap)!
      if (place === 'split' || gap.side !== 'all') isSplit ||= scrap.trim() !== ''
      else finder.claim(place.leftover, place.span)
    }
  }
  isSplit &&= finder.maySplit
  if (isSplit && !looksSplit) return placeScraps(remains, finder, matching, true, seedSize)
  return {
    isSplit,
    isElsewhere: (gap) => hasScraps(gap) && (isSplit || (finder.maySplit && !gap.elsewhere!.isShared)),
    isBeyond: (part) => isSplit && hasEnd(part),
    scraps: new Set(Array.from(scraps.keys(), trim)),
  }
}
