import type { PaddingIds } from '../../batches/padding.js'
import { timeLoader, WINDOW, type LoaderTiming } from '../../benchmarks/time-loader.js'
import { timeTokenizer } from '../../benchmarks/time-tokenizer.js'
import type { RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { finding, type Advice, type Finding, type Summary } from '../../core/report.js'
import { readBy, type OnText } from '../common/on-text.js'
import { rateChart } from '../views/charts.js'

/** In tokens per second: above this a loader does not hold back one A100, and at or below the other it is the bottleneck. */
const AMPLE_RATE = 80_000
export const BOTTLENECK_RATE = 30_000

export const SLOW_LOADER: Advice = {
  cause: 'The loader reads, tokenizes or collates too slowly, or other tests ran beside this one.',
  fix: 'Add workers, tokenize ahead of time, or move the data to a local disk. Time with --no-file-parallelism.',
}

/** A timing is good for about three digits: `716`, `4.27`, `81,204`. It keeps more within 1% of what it is set against. */
export function timedFigure(value: number, against = Infinity): string {
  if (Math.abs(value / against - 1) < 0.01) return figureBeside(value, against)
  return figure(value < 1000 ? Number(value.toPrecision(3)) : value)
}

export function perSecond(shown: string): string {
  return `${shown} ${shown === '1' ? 'token' : 'tokens'} per second`
}

export async function checkLoaderThroughput(
  feed: Feed<unknown>,
  least: number,
  options: PaddingIds & { batches: number; warmup: number },
  context: RunContext,
): Promise<Summary> {
  const timing = await timeLoader(feed, options, context)
  const { batches, tokensPerSecond, realTokensPerSecond } = timing
  context.views?.push(rateChart(timing, { label: 'required', value: least }))
  return {
    checked: batches,
    read: loaderRead(feed, timing, options),
    expected: `at least ${perSecond(figure(least))}`,
    measured: `${timedFigure(tokensPerSecond, least)}${realTokensPerSecond === undefined ? '' : ` (${timedFigure(realTokensPerSecond)} without padding)`}`,
    metrics: loaderFigures(timing),
    notes: loaderNotes(timing, options, `This rate ${verdictOn(tokensPerSecond)}.`),
    findings: tooSlow(tokensPerSecond, least, SLOW_LOADER),
  }
}

/** Without the lists by batch, which are too long for a report. */
export function loaderFigures(timing: LoaderTiming): Record<string, unknown> {
  const { waitsMs: _waits, batchTokens: _tokens, ...figures } = timing
  return figures
}

export function loaderRead(feed: Feed<unknown>, { batches }: LoaderTiming, { warmup }: { warmup: number }): string {
  return `${plural(batches, 'batch')} from ${feed.description}${warmup > 0 ? `, after ${warmup} of warm-up` : ''}`
}

function verdictOn(tokensPerSecond: number): string {
  if (tokensPerSecond > AMPLE_RATE) return 'would not hold back one A100'
  return tokensPerSecond > BOTTLENECK_RATE
    ? 'is borderline for one A100: add workers'
    : 'would be the bottleneck for one A100'
}

/** The verdict is given only if the timing can be trusted. */
export function loaderNotes(
  { batches, rates, firstBatchMs, slowestBatchMs, endedEarly, seconds }: LoaderTiming,
  options: { batches: number; warmup: number },
  ...verdict: string[]
): string[] {
  return [
    ...(endedEarly
      ? [
          `The source gave only ${plural(options.warmup + batches, 'batch')}, so ${batches} of ${options.batches} were timed.`,
        ]
      : []),
    `The first batch took ${firstBatchMs.toFixed(1)} ms, and the slowest timed one ${slowestBatchMs.toFixed(1)} ms.`,
    ...(rates.length > 1
      ? [
          `Every ${WINDOW} batches: ${listSome(
            rates.map((rate) => `${timedFigure(rate)}/s`),
            10,
          )}.`,
        ]
      : []),
    ...(options.warmup > 0 && seconds * 1000 < firstBatchMs
      ? ['All timed batches together took less than the first, so they may have been made ahead. Time more of them.']
      : verdict),
  ]
}

export async function checkTokenizerThroughput(on: OnText, least: number, context: RunContext): Promise<Summary> {
  const timing = await timeTokenizer(on.tokenizer, on.text, context)
  return {
    ...readBy(on, timing.documents),
    expected: `at least ${perSecond(figure(least))}`,
    measured: `${timedFigure(timing.tokensPerSecond, least)} (${timedFigure(timing.throughputMibS)} MiB/s, over ${plural(timing.tokens, 'token')})`,
    metrics: { ...timing },
    findings: tooSlow(timing.tokensPerSecond, least, {
      cause:
        'The split pattern or the engine is slow, the text is too short to time, or other tests ran beside this one.',
      fix: 'Time a megabyte of text or more, with --no-file-parallelism. Compare with the last release on the same machine.',
    }),
  }
}

export function tooSlow(rate: number, least: number, advice: Advice): Finding[] {
  return rate >= least
    ? []
    : [finding('too-slow', { summary: `it reaches ${percent(rate / least)} of the required rate`, ...advice })]
}
