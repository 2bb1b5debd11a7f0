// Runs one check in order, on threads and from the cache, for their outcomes to be compared.
import { createContext } from '../../dist/src/core/context.js'
import { eachPlace } from '../../dist/src/core/places.js'
import { runCheck } from '../../dist/src/run/check.js'
import { folderWith } from './index.ts'

export const FROM_CACHE = / the cache\.$/

/** All that a user can see of an outcome, with every place of every fault. */
export function seenOf({ report, lists }) {
  const notes = report.notes.filter((note) => !FROM_CACHE.test(note))
  const places = lists.map(({ code, places: stretches }) => [code, [...eachPlace(stretches)]])
  // A part that is too small for the fast engine names the other.
  const text = JSON.stringify({ ...report, notes, places, metrics: { ...report.metrics, engine: undefined } })
  return JSON.parse(text.replaceAll(' on the fast engine', ''))
}

/** `make` gives the invocation anew each time. `wasCached` says that the last two did not fall back on the first. */
export async function threeWays(make, host = {}) {
  const cache = folderWith()
  let wasCached = false
  const seen = []
  for (const execution of [
    { workers: 0, cache: false },
    { workers: 2, cache },
    { workers: 2, cache },
  ]) {
    try {
      const outcome = await runCheck(await make(), { ...createContext(), views: [], ...host, execution })
      wasCached = outcome.report.notes.some((note) => FROM_CACHE.test(note))
      seen.push(seenOf(outcome))
    } catch (error) {
      seen.push({ thrown: `${error.name}: ${error.message}` })
    }
  }
  const [inOrder, onThreads, fromCache] = seen
  return { inOrder, onThreads, fromCache, wasCached }
}
