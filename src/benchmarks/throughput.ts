import { performance } from 'node:perf_hooks'
import { readBatches } from '../batches/batches.js'
import { PaddingCounter, type PaddingIds } from '../batches/padding.js'
import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import { readForCheck, type Feed } from '../core/feed.js'
import { plural } from '../core/numbers.js'
import { encodeGroup, groupDocuments } from '../tokenizers/encode.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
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
  firstBatchMs: number
  slowestBatchMs: number
  endedEarly: boolean
}

export const WINDOW = 10

/** Total tokens over total time. A mean of each batch's rate would hide stalls. */
export async function timeLoader(
  feed: Feed<unknown>,
  { batches, warmup, ...ids }: PaddingIds & { batches: number; warmup: number },
  context: RunContext,
): Promise<LoaderTiming> {
  const loader = readBatches(feed, { ...context, timed: 'loader' })[Symbol.asyncIterator]()
  const padding = new PaddingCounter(ids)
  const started = performance.now()
  let firstBatchMs: number | undefined
  let tellsPadding = true
  let [tokens, real] = [0, 0]

  // Counting is timed too: a loader that prefetches would otherwise get that time for free.
  async function next(): Promise<boolean> {
    const { done, value: batch } = await loader.next()
    if (done) return false
    firstBatchMs ??= performance.now() - started
    if (batches < Infinity) context.progress.share = context.progress.done / (warmup + batches)
    tellsPadding &&= padding.basis(batch) !== undefined
    for (const row of padding.count(batch)) [tokens, real] = [tokens + row.positions, real + row.real]
    return true
  }

  try {
    let warmed = 0
    while (warmed < warmup && (await next())) warmed++
    tokens = real = 0
    const marks = [{ at: performance.now(), tokens }]
    let timed = 0
    const timing = await timeSteps(
      async () => {
        if (!(await next())) return 'ended'
        // From the end of the last step, for the same reason.
        const [before, at] = [marks.at(-1)!.at, performance.now()]
        marks[Math.ceil(++timed / WINDOW)] = { at, tokens }
        return at - before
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
      realTokensPerSecond: tellsPadding ? real / seconds : undefined,
      rates: marks.slice(1).map((mark, i) => ((mark.tokens - marks[i]!.tokens) / (mark.at - marks[i]!.at)) * 1000),
      firstBatchMs: firstBatchMs!,
      slowestBatchMs: timing.slowestMs,
      endedEarly: timing.steps < batches && batches < Infinity,
    }
  } finally {
    await loader.return?.()
  }
}

export interface TokenizerTiming {
  documents: number
  tokens: number
  seconds: number
  tokensPerSecond: number
  throughputMibS: number
}

/** Encodes each document once. Reading the text, and getting it to the engine, is not timed. */
export async function timeTokenizer(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  context: RunContext,
): Promise<TokenizerTiming> {
  const { signal } = context
  const groups = groupDocuments(readForCheck(feed, 'document', context))[Symbol.asyncIterator]()
  let [documents, tokens, bytes] = [0, 0, 0]
  try {
    // Starts the engine's threads, without filling its cache with the text that is to be timed.
    await tokenizer.encode('Warm up.')
    const { totalMs } = await timeSteps(
      async () => {
        const { done, value: group } = await groups.next()
        if (done) return 'ended'
        const { ids, milliseconds } = await encodeGroup(tokenizer, group, { signal })
        documents += group.length
        for (const { length } of ids) tokens += length
        for (const { value } of group) bytes += Buffer.byteLength(value)
        return milliseconds
      },
      Infinity,
      signal,
    )
    if (tokens === 0) throw new InputError(`There is nothing to time: ${feed.description} gave no tokens.`)
    const seconds = totalMs / 1000
    return { documents, tokens, seconds, tokensPerSecond: tokens / seconds, throughputMibS: bytes / 2 ** 20 / seconds }
  } finally {
    await groups.return?.()
  }
}
