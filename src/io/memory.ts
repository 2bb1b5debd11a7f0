import { letTimersRun, throughHooks, type RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { locateThrow, UsageError } from '../core/errors.js'
import { paced, type Feed } from '../core/feed.js'
import { feedOf } from '../core/handle.js'
import { plural } from '../core/numbers.js'
import { hasMethod, isIterable, kindOf } from '../core/values.js'

type Items = Iterable<unknown> | AsyncIterable<unknown>

const CHUNK = 512
const spent = new WeakSet<object>()

/** A feed of the user's own items: an array, another iterable, or a function that returns one. */
export function memoryFeed(source: Items | (() => unknown)): Feed<unknown> {
  return {
    description: Array.isArray(source) ? 'an array' : isIterable(source) ? 'an iterable' : 'a function',
    inMemory: Array.isArray(source),
    fingerprint: () => Promise.resolve(undefined),
    async *read(context) {
      const items = isIterable(source) ? source : await itemsFrom(source)
      const feed = feedOf(items)
      if (feed) return yield* feed.read(context)
      for await (const chunk of Array.isArray(items) ? readArray(items, context) : readIterable(items, context))
        yield throughHooks(context, chunk, source)
    },
  }
}

async function itemsFrom(source: () => unknown): Promise<Items> {
  let items: unknown
  try {
    items = await source()
  } catch (error) {
    throw locateThrow(error, 'The source function')
  }
  if (isIterable(items)) return items
  throw new UsageError(`A function given as a source must return an iterable, but returned ${kindOf(items)}.`)
}

async function* readArray(items: readonly unknown[], context: RunContext): Chunks<unknown> {
  if (context.timed === 'loader') {
    throw new UsageError(
      'These batches are already in memory, so timing them would measure nothing. Give the loader itself: a generator function, or pack().',
    )
  }
  for (let start = 0; start < items.length; start += CHUNK) {
    await letTimersRun(context.signal)
    context.progress.share = start / items.length
    yield* paced(
      Array.from(items.slice(start, start + CHUNK), (value, i) => ({ value, location: { row: start + i } })),
      context,
    )
  }
}

// One at a time: a loader may reuse its buffers, and must not be asked for more than is taken.
async function* readIterable(items: Items, context: RunContext): Chunks<unknown> {
  if (hasMethod(items, 'next')) {
    if (spent.has(items)) {
      throw new UsageError(
        'This iterator was read before, and an iterator can be read only once. Give a function that makes a new one: () => makeLoader(), not makeLoader().',
      )
    }
    spent.add(items)
  }
  let row = 0
  try {
    for await (const value of items) {
      await letTimersRun(context.signal)
      yield [{ value, location: { row: row++ } }]
    }
  } catch (error) {
    throw context.signal?.aborted ? error : locateThrow(error, `After ${plural(row, 'item')}, the source`)
  }
}
