// From the places where an example and a leftover agree, to stretches.
import type { Hit, Seeds } from './seeds.js'
import type { Follower, Stretch } from './stretches.js'
import type { Cursor } from './walk.js'

type Place = Cursor & { leftover: number }

const [MOST_TRIES, MOST_GUESSES] = [3, 8]

export function placesOf(seeds: Seeds, { offset, seed }: Hit, part: number, most?: number): Place[] {
  return seeds.placesOf(seed, most).map((place) => ({ ...place, part, offset }))
}

/** A stretch for each run of places, which it sorts. */
export function followAll(follower: Follower, places: Place[]): Stretch[] {
  places.sort((a, b) => a.leftover - b.leftover || a.at - b.at)
  const stretches: Stretch[] = []
  let tries = 0
  for (const place of places) {
    const last = stretches.at(-1)
    const isInside = last?.leftover === place.leftover && place.at < last.span[1]
    // A phrase that the example has twice may have led to the wrong place in it, so a few more seeds are tried.
    tries = isInside ? tries + 1 : 0
    if (isInside && (!last.difference || tries > MOST_TRIES)) continue
    const stretch = follower.stretchAt(place.leftover, place)
    if (last?.leftover !== place.leftover || stretch.span[0] >= last.span[1]) stretches.push(stretch)
    else if (isBetter(stretch, last)) stretches[stretches.length - 1] = stretch
  }
  return stretches.flatMap((each) => (each.further ? [each, each.further] : [each]))
}

function isBetter(own: Stretch, other: Stretch): boolean {
  return !own.difference === !other.difference ? own.matched > other.matched : !own.difference
}

/** Tries the places of the seed that fewest leftovers have. */
export function guessStretch(
  seeds: Seeds,
  follower: Follower,
  hits: Hit[][],
  isClaimed: (place: Place) => boolean,
): Stretch | undefined {
  const [rarest = []] = hits
    .flatMap((own, part) => own.slice(-64).map((hit) => placesOf(seeds, hit, part, 4 * MOST_GUESSES)))
    .sort((a, b) => a.length - b.length)
  return rarest
    .filter((place) => !isClaimed(place))
    .slice(0, MOST_GUESSES)
    .map((place) => follower.stretchAt(place.leftover, place))
    .map((each) => each.further ?? each)
    .filter(
      ({ difference, matched }) =>
        matched >= (difference ? 0.8 * follower.length : Math.min(follower.length, 3 * seeds.size)),
    )
    .sort((a, b) => b.matched - a.matched)[0]
}
