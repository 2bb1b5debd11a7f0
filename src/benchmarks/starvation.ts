import { sum } from '../core/numbers.js'

export interface Starvation {
  /** How many steps had to wait for their batch. */
  steps: number
  waitedMs: number
  /** The first of them, as an index of the waits. */
  first: number | undefined
  /** How many batches ahead the loader must work for no step to wait. */
  neededPrefetch: number
}

/**
 * Replays a loader's waits, taken at full speed, against steps of one length. The loader works during each step, until
 * it is `prefetch` batches ahead. Four workers that wait 0, 0, 0, 360 feed a step of 100 with a prefetch of 4.
 */
export function replay(waitsMs: readonly number[], stepMs: number, prefetch: number): Starvation {
  const found: Starvation = { steps: 0, waitedMs: 0, first: undefined, neededPrefetch: 1 }
  // The batches that are ready cover this long, beyond the one step in which any batch may be made.
  const reserve = (prefetch - 1) * stepMs
  let [behind, behindWithoutLimit] = [0, 0]
  for (const [i, wait] of waitsMs.entries()) {
    behindWithoutLimit = Math.max(0, behindWithoutLimit + wait - stepMs)
    found.neededPrefetch = Math.max(found.neededPrefetch, Math.ceil(behindWithoutLimit / stepMs) + 1)
    behind = Math.max(0, behind + wait - stepMs)
    if (behind <= reserve) continue
    found.steps++
    found.waitedMs += behind - reserve
    found.first ??= i
    behind = reserve
  }
  return found
}

/** How much of a long run the device would wait. The batches that are ready at the start do not last, so they count only against stalls. */
export function waitShare(waitsMs: readonly number[], stepMs: number, prefetch: number): number {
  const workMs = waitsMs.length * stepMs
  const waitedMs = Math.max(replay(waitsMs, stepMs, prefetch).waitedMs, sum(waitsMs, (wait) => wait) - workMs)
  return waitedMs / (waitedMs + workMs)
}
