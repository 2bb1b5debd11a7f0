import { MOST_UNITS } from '../statistics/units.js'

/** Scores are counted in these parts of 1, so that sums are whole numbers, and the same in any order. */
export const WHOLE_SCORE = 720_720

export function score(share: number): number {
  return Math.round(share * WHOLE_SCORE)
}

/** A ratio's numerator and denominator, for each unit that a bootstrap resamples. Documents are dealt out as in `Units`. */
export interface Fractions {
  documents: number
  pairs: number[]
}

/** What one measure has counted, as plain data. Merging those of a corpus's parts, in order, equals counting it whole. */
export interface SplitTally {
  fractions: Record<string, Fractions>
  counts: Map<string, number>
}

export function emptyTally(): SplitTally {
  return { fractions: {}, counts: new Map() }
}

export function count({ counts }: SplitTally, key: string, amount = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + amount)
}

/** Call it only for a document that the metric says something of. */
export function addFraction(tally: SplitTally, metric: string, over: number, under: number): void {
  addFractions(tally, metric, { documents: 1, pairs: [over, under] })
}

export function mergeTally(tally: SplitTally, later: SplitTally): void {
  for (const [metric, fractions] of Object.entries(later.fractions)) addFractions(tally, metric, fractions)
  for (const [key, amount] of later.counts) count(tally, key, amount)
}

function addFractions({ fractions }: SplitTally, metric: string, later: Fractions): void {
  const own = (fractions[metric] ??= { documents: 0, pairs: [] })
  later.pairs.forEach((amount, i) => {
    const at = (2 * own.documents + i) % (2 * MOST_UNITS)
    own.pairs[at] = (own.pairs[at] ?? 0) + amount
  })
  own.documents += later.documents
}

export function ratioOf({ pairs }: Fractions): number {
  let [over, under] = [0, 0]
  for (let at = 0; at < pairs.length; at += 2) [over, under] = [over + pairs[at]!, under + pairs[at + 1]!]
  return over === 0 ? 0 : over / under
}

/** Counts whose keys start with two whole numbers, in the order of those. */
export function countedPairs({ counts }: SplitTally): [first: number, second: number, count: number][] {
  return [...counts]
    .filter(([key]) => /^\d+ -?\d+$/.test(key))
    .map(([key, amount]) => [...key.split(' ').map(Number), amount] as [number, number, number])
    .sort((a, b) => a[0] - b[0] || a[1] - b[1])
}
