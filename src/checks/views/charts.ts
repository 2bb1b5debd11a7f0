import { isTimed, type SweepRow } from '../../benchmarks/sweep.js'
import type { LoaderTiming } from '../../benchmarks/time-loader.js'
import { windowsOf } from '../../benchmarks/windows.js'
import { figure, plural } from '../../core/numbers.js'
import type { Line, LinesChart } from '../../core/views.js'
import { noteOf } from './text.js'

export function rateChart(timing: LoaderTiming, line: Line): LinesChart {
  const { waitsMs, tokensPerSecond } = timing
  const windows = windowsOf(timing)
  let elapsed = 0
  return {
    kind: 'lines',
    title: "The loader's rate over time",
    note: `${plural(waitsMs.length, 'batch')}, in ${plural(windows.length, 'window')} of time. The mean is total tokens over total time.`,
    x: 'seconds',
    y: 'tokens per second',
    scale: 'linear',
    isWindowed: true,
    series: [
      { name: 'loader', points: windows.map(({ ms, tokens }) => [(elapsed += ms) / 1000, (tokens / ms) * 1000]) },
    ],
    line,
    mean: tokensPerSecond,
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
