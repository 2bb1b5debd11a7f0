import { isTimed, type SweepRow } from '../../benchmarks/sweep.js'
import type { LoaderTiming } from '../../benchmarks/time-loader.js'
import { figure, plural } from '../../core/numbers.js'
import type { HistogramChart, Line, LinesChart } from '../../core/views.js'
import { noteOf } from './text.js'

const [MOST_BINS, MOST_POINTS] = [40, 100]

/** `needs` counts the rows of each length. A bin ends at the limit, so none holds both whole and cut rows. */
export function lengthHistogram(needs: ReadonlyMap<number, number>, maxLength = Infinity): HistogramChart {
  const lengths = [...needs.keys()].sort((a, b) => a - b)
  const [shortest, longest] = [lengths[0]!, lengths.at(-1)!]
  const width = 2 ** Math.max(0, Math.ceil(Math.log2((longest - shortest + 1) / MOST_BINS)))
  const edge = maxLength < Infinity ? maxLength + 1 : 0
  const first = edge + Math.floor((shortest - edge) / width) * width
  const bins = Array.from({ length: Math.floor((longest - first) / width) + 1 }, (_, i) => ({
    from: Math.max(0, first + i * width),
    to: first + (i + 1) * width,
    count: 0,
  }))
  for (const [length, count] of needs) bins[Math.floor((length - first) / width)]!.count += count
  return {
    kind: 'histogram',
    title: 'Length before any cut',
    unit: 'tokens',
    counted: 'rows',
    bins,
    ...(maxLength < Infinity && { line: { label: 'maxLength', value: maxLength } }),
  }
}

/** Each point is tokens over time, for one batch or for a few in a row. */
export function rateChart({ waitsMs, batchTokens }: LoaderTiming, line: Line): LinesChart {
  const size = Math.ceil(waitsMs.length / MOST_POINTS)
  const points: [number, number][] = []
  let [elapsed, ms, tokens] = [0, 0, 0]
  waitsMs.forEach((wait, i) => {
    elapsed += wait
    ms += wait
    tokens += batchTokens[i]!
    if (ms === 0 || ((i + 1) % size !== 0 && i + 1 < waitsMs.length)) return
    points.push([elapsed / 1000, (tokens / ms) * 1000])
    ms = tokens = 0
  })
  return {
    kind: 'lines',
    title: "The loader's rate over time",
    note: `Each point is ${plural(size, 'batch')}. The verdict is on total tokens over total time.`,
    x: 'seconds',
    y: 'tokens per second',
    scale: 'linear',
    series: [{ name: 'loader', points }],
    line,
  }
}

/** One line for each sequence length. */
export function sweepChart(rows: SweepRow[], line: Line): LinesChart {
  const timed = rows.filter(isTimed)
  const series = [...new Set(timed.map(({ sequenceLength }) => sequenceLength))].map((length) => ({
    name: `${figure(length)} tokens long`,
    points: timed
      .filter(({ sequenceLength }) => sequenceLength === length)
      .map(({ batchSize, tokensPerSecond }): [number, number] => [batchSize, tokensPerSecond]),
  }))
  return {
    kind: 'lines',
    title: 'Throughput by batch size',
    ...noteOf(
      timed.length < rows.length && `Left out for want of memory: ${plural(rows.length - timed.length, 'size')}.`,
    ),
    x: 'batch size',
    y: 'tokens per second',
    scale: 'steps',
    series,
    line,
  }
}
