import { sum } from '../../core/numbers.js'
import type { Bin, HistogramChart } from '../../core/views.js'
import { noteOf } from './text.js'

const MOST_BINS = 40
/** The shares of rows at each end that may be set apart, and over how many bins the middle rows should then spread. */
const TRIMS = [0, 0.01, 0.05, 0.25]
const FEWEST_BINS = 3

type Range = [shortest: number, longest: number]

/** From a count of the rows of each length: the least length that a share of them does not exceed. */
export function percentilesOf(needs: ReadonlyMap<number, number>): (share: number) => number {
  const sorted = [...needs].sort(([a], [b]) => a - b)
  const rows = sum(sorted, ([, count]) => count)
  return (share) => {
    let left = Math.ceil(rows * share)
    return sorted.find(([, count]) => (left -= count) <= 0)?.[0] ?? 0
  }
}

function binWidth([shortest, longest]: Range): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2((longest - shortest + 1) / MOST_BINS)))
}

/** The lengths to draw to scale: all, unless a few far ones would press the others into a bar or two. */
function rangeToScale(needs: ReadonlyMap<number, number>): Range {
  const lengthAt = percentilesOf(needs)
  const lengths = [...needs.keys()].sort((a, b) => a - b)
  const spread = (trim: number): number => lengthAt(1 - trim) - lengthAt(trim)
  const ranges = TRIMS.map((trim): Range => {
    const reach = Math.max(spread(trim) / 2, MOST_BINS / 4)
    const [low, high] = [lengthAt(trim) - reach, lengthAt(1 - trim) + reach]
    return [lengths.find((length) => length >= low)!, lengths.findLast((length) => length <= high)!]
  })
  const middle = TRIMS.toReversed().map(spread).find(Boolean) ?? 0
  return ranges.find((range) => binWidth(range) <= Math.max(1, middle / FEWEST_BINS)) ?? ranges[0]!
}

/** `needs` counts the rows of each length. A bin ends at the limit, so none holds both whole and cut rows. */
export function lengthHistogram(needs: ReadonlyMap<number, number>, maxLength = Infinity): HistogramChart {
  const range = rangeToScale(needs)
  const width = binWidth(range)
  const edge = maxLength < Infinity ? maxLength + 1 : 0
  const first = edge + Math.floor((range[0] - edge) / width) * width
  const bins: Bin[] = Array.from({ length: Math.floor((range[1] - first) / width) + 1 }, (_, i) => ({
    from: Math.max(0, first + i * width),
    to: first + (i + 1) * width,
    count: 0,
  }))
  const outlying = new Map<string, Bin>()
  for (const [length, count] of [...needs].sort(([a], [b]) => a - b)) {
    const key = `${length < first} ${length > maxLength}`
    let bin = bins[Math.floor((length - first) / width)]
    if (!bin) {
      bin = outlying.get(key) ?? { from: length, to: length, count: 0, isOutlying: true }
      outlying.set(key, bin)
      bin.to = length + 1
    }
    bin.count += count
  }
  return {
    kind: 'histogram',
    title: 'Length before any cut',
    ...noteOf(outlying.size > 0 && 'Rows that are far from the rest have a bar apart, which is not to scale.'),
    unit: 'tokens',
    counted: 'rows',
    bins: [...bins, ...outlying.values()].sort((a, b) => a.from - b.from),
    ...(maxLength < Infinity && { line: { label: 'maxLength', value: maxLength } }),
  }
}
