import type { RunContext } from './context.js'
import type { Chunks, Entry } from './entry.js'
import { InputError, UsageError } from './errors.js'
import { figure } from './numbers.js'
import { seededRandom } from './random.js'
import type { FeedRecipe } from './recipe.js'
import { copyData, isPromise } from './values.js'

/** Each layer that makes feeds declares its own members. */
export interface Traits {}

/** The inside of a handle. */
export interface Feed<T> {
  /** What is read, for messages: `data/*.jsonl (first 100)`. */
  readonly description: string
  readonly read: (context: RunContext) => Chunks<T>
  /** A string that stays the same while the data does. Undefined where we cannot know, as for users' iterables. */
  fingerprint(): Promise<string | undefined>
  /** Its items exist before they are read, so reading them cannot be timed. */
  readonly inMemory?: boolean
  /** The user chose how much of the source it is, with `take` or `sample`. */
  readonly isChosenPart?: boolean
  /** Where it comes from files: the size of each as it is stored, and whether it has to be downloaded. */
  readonly stored?: (context: RunContext) => Promise<{ size: number; isRemote?: boolean }[]>
  /** What is still known of a batch's rows, once `map` has made another value of it. */
  readonly madeOfMapped?: (before: Entry<unknown>, after: unknown) => Entry<unknown>['madeOf']
  /** What the maker of the feed wants its consumers to know. Every operator passes it on. */
  readonly traits?: Traits
  /** How other threads and machines can read it, or why they cannot. */
  readonly recipe?: FeedRecipe | string
}

/** Adds a step to a description: `a.jsonl (filtered)`, then `a.jsonl (filtered, first 10)`. */
export function withStep({ description }: Feed<unknown>, step: string): string {
  return / \(.*\)$/.test(description) ? `${description.slice(0, -1)}, ${step})` : `${description} (${step})`
}

type Outcome<U> = Entry<U> | undefined

/**
 * Changes or drops each entry. When a step throws, the entries before it are still delivered first, so that what
 * `take(n)` gives does not depend on where chunks happen to end.
 */
export async function* transform<T, U>(
  chunks: AsyncIterable<readonly T[]>,
  step: (item: T) => Outcome<U> | Promise<Outcome<U>>,
): Chunks<U> {
  for await (const chunk of chunks) {
    const out: Entry<U>[] = []
    let failure: { error: unknown } | undefined
    try {
      for (const item of chunk) {
        const outcome = step(item)
        const entry = isPromise(outcome) ? await outcome : outcome
        if (entry) out.push(entry)
      }
    } catch (error) {
      failure = { error }
    }
    if (out.length > 0) yield out
    if (failure) throw failure.error
  }
}

/** A source's chunk as it goes on: whole or, while timing, item by item, so that no later step works ahead. */
export function paced<T>(chunk: Entry<T>[], { timed }: RunContext): Entry<T>[][] {
  return timed ? chunk.map((entry) => [entry]) : [chunk]
}

export async function* takeFirst<T>(feed: Feed<T>, count: number, context: RunContext): Chunks<T> {
  let left = count
  for await (const chunk of feed.read(behindPart(feed, context))) {
    const kept = chunk.length > left ? chunk.slice(0, left) : chunk
    left -= kept.length
    if (count < Infinity) context.progress.share = Math.max(context.progress.share ?? 0, 1 - left / count)
    yield kept
    if (left === 0) return context.onPart?.()
  }
}

/** A `take` on what the items were made from leaves none of them out. */
function behindPart({ isChosenPart }: Feed<unknown>, context: RunContext): RunContext {
  return isChosenPart ? context : { ...context, onPart: undefined }
}

/** A uniform sample by reservoir, in source order. It keeps copies, because a loader may reuse its buffers. */
export async function* takeSample<T>(feed: Feed<T>, count: number, seed: number, context: RunContext): Chunks<T> {
  if (context.timed === 'loader')
    throw new UsageError('A sample is drawn before it is read, so it cannot be timed. Use .take(n).')
  const random = seededRandom(seed)
  const kept: { index: number; entry: Entry<T> }[] = []
  let index = 0
  for await (const chunk of feed.read(behindPart(feed, context))) {
    for (const entry of chunk) {
      const slot = index < count ? index : Math.floor(random() * (index + 1))
      if (slot < count)
        kept[slot] = {
          index,
          entry: entry.location.file ? entry : { ...entry, value: copyData(entry.value, copyTensor) },
        }
      index++
    }
  }
  if (index > count) context.onPart?.()
  context.notes.add(`The sample was drawn from ${figure(index)} in all.`)
  if (kept.length > 0) yield kept.sort((a, b) => a.index - b.index).map(({ entry }) => entry)
}

/** Reads a feed for a check: counts progress, and refuses a feed that turns out to be empty. */
export async function* readForCheck<T>(feed: Feed<T>, unit: string, context: RunContext): Chunks<T> {
  const { progress } = context
  Object.assign(progress, { done: 0, unit, share: undefined, doLess: undefined })
  let empty = true
  for await (const chunk of feed.read(context)) {
    context.signal?.throwIfAborted()
    empty &&= chunk.length === 0
    progress.done += chunk.length
    yield chunk
  }
  if (empty && !context.part) throw nothingToCheck(feed, unit, context)
}

export function nothingToCheck({ description }: Feed<unknown>, unit: string, { faults }: RunContext): InputError {
  const reasons = faults.lines().map((line) => ` ${line}.`)
  return new InputError(`There is nothing to check: not one ${unit} came from ${description}.${reasons.join('')}`, {
    fix: 'Check the source, and any filter on it.',
  })
}

/** A loader may fill the same tensor again. */
function copyTensor(value: Record<string, unknown>): unknown {
  return 'dims' in value && 'data' in value ? copyData({ data: value.data, dims: value.dims, type: value.type }) : value
}
