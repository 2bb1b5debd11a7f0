import { firstWhere } from '../../core/bisect.js'

/** Where each of the tokens `[first, last)` lies in its text. Any unit will do. */
export interface Offsets {
  first: number
  last: number
  startOf(token: number): number
  endOf(token: number): number
}

/** How many tokens end by a point, and how many start before it. */
export function tokensAt(offsets: Offsets, point: number): [ended: number, started: number] {
  const { first, last } = offsets
  const ended = firstWhere(first, last, (token) => offsets.endOf(token) > point)
  let started = ended
  while (started < last && offsets.startOf(started) < point) started++
  // A token of trimmed spaces has no width. One that lies at the position has not started before it.
  if (started === ended) while (started > first && offsets.startOf(started - 1) >= point) started--
  return [ended, started]
}
