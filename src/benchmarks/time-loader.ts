import { performance } from 'node:perf_hooks'
import { readBatch } from '../batches/batch.js'
import { traitsOf } from '../batches/batches.js'
import type { PaddingIds } from '../batches/padding.js'
import { addCounts, noCounts, TokenCounter } from '../batches/token-counts.js'
import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { readForCheck, type Feed } from '../core/feed.js'
import { plural } from '../core/numbers.js'
import { fold, namesOf } from '../io/arrays/field-names.js'
import { timeSteps } from './time-steps.js'

export interface LoaderTiming {
  /** Those that were timed. */
  batches: number
  /** Elements of the ids, padding included. */
  tokens: number
  seconds: number
  tokensPerSecond: number
  /** Without padding. Undefined if nothing tells padding from tokens. */
  realTokensPerSecond: number | undefined
  /** Tokens per second of every ten batches. */
  rates: number[]
  /** The wait for each timed batch. */
  waitsMs: number[]
  /** The tokens of each. */
  batchTokens: number[]
  firstBatchMs: number
  slowestBatchMs: number
  endedEarly: boolean
}

export const WINDOW = 10

type Wait = NonNullable<Entry<unknown>['timing']>

/** The wait for each batch. Counting is timed too: a loader that prefetches would otherwise get that time for free. */
async function* waits(
  feed: Feed<unknown>,
  ids: PaddingIds,
  most: number,
  context: RunContext,
): AsyncGenerator<Wait, undefined> {
  const traits = traitsOf(feed)
  const counted = {
    ids: namesOf('ids', traits.fields).map(fold),
    mask: namesOf('attentionMask', traits.fields).map(fold),
    most,
  }
  const padding = new TokenCounter(ids)
  let before = performance.now()
  for await (const chunk of readForCheck(feed, 'batch', { ...context, timed: 'loader', counted })) {
    for (const { value, location, timing } of chunk) {
      if (timing) {
        yield timing
        continue
      }
      const batch = readBatch({ value, location }, traits)
      const { positions, real } = padding.count(batch).reduce(addCounts, noCounts())
      const tellsPadding = padding.basis(batch) !== undefined
      const now = performance.now()
      yield { ms: now - before, tokens: positions, real: tellsPadding ? real : undefined }
      before = now
    }
  }
}

/** Total tokens over total time. A mean of each batch's rate would hide stalls. */
export async function timeLoader(
  feed: Feed<unknown>,
  { batches, warmup, ...ids }: PaddingIds & { batches: number; warmup: number },
  context: RunContext,
): Promise<LoaderTiming> {
  const loader = waits(feed, ids, warmup + batches, context)
  let firstBatchMs: number | undefined
  async function next(): Promise<Wait | undefined> {
    const { value: wait } = await loader.next()
    firstBatchMs ??= wait?.ms
    if (batches < Infinity) context.progress.share = context.progress.done / (warmup + batches)
    return wait
  }

  try {
    let warmed = 0
    while (warmed < warmup && (await next())) warmed++
    const waitsMs: number[] = []
    const batchTokens: number[] = []
    const windows: { ms: number; tokens: number }[] = []
    let tokens = 0
    let real: number | undefined = 0
    const timing = await timeSteps(
      async () => {
        const wait = await next()
        if (!wait) return 'ended'
        const window = (windows[Math.floor(waitsMs.length / WINDOW)] ??= { ms: 0, tokens: 0 })
        window.ms += wait.ms
        window.tokens += wait.tokens
        tokens += wait.tokens
        real = real === undefined || wait.real === undefined ? undefined : real + wait.real
        waitsMs.push(wait.ms)
        batchTokens.push(wait.tokens)
        return wait.ms
      },
      batches,
      context.signal,
    )
    if (tokens === 0) {
      throw new InputError(
        `There is nothing to time: after ${plural(warmed, 'batch')} of warm-up, ${feed.description} gave no tokens.`,
        {
          fix: 'Give the loader more data, or set warmup: 0.',
        },
      )
    }
    const seconds = timing.totalMs / 1000
    return {
      batches: timing.steps,
      tokens,
      seconds,
      tokensPerSecond: tokens / seconds,
      realTokensPerSecond: real === undefined ? undefined : real / seconds,
      rates: windows.map((window) => (window.tokens / window.ms) * 1000),
      waitsMs,
      batchTokens,
      firstBatchMs: firstBatchMs!,
      slowestBatchMs: timing.slowestMs,
      endedEarly: timing.steps < batches && batches < Infinity,
    }
  } finally {
    await loader.return(undefined)
  }
}
