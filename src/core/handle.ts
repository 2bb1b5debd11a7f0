import { createContext, finishWithoutVerdict } from './context.js'
import type { Entry } from './entry.js'
import { locateThrow } from './errors.js'
import { takeFirst, takeSample, transform, withStep, type Feed } from './feed.js'
import { figure } from './numbers.js'
import { checkArgument, checkOptions, is, wholeFrom } from './options.js'
import { keepRecipe } from './recipe.js'
import { isPromise } from './values.js'

/** Data that is read only when it is iterated, and can be read again. Every item keeps its location. */
export interface Handle<T> extends AsyncIterable<T> {
  /** The first `count` items. Nothing after them is read. */
  take(count: number): Handle<T>
  /** `count` items drawn evenly from all, in source order. The seed is 0 unless given. */
  sample(count: number, options?: { seed?: number }): Handle<T>
  filter(keep: (item: T) => unknown): Handle<T>
  map<U>(change: (item: T) => U): Handle<Awaited<U>>
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const FEED = Symbol.for('vitest-llm-data.feed')

/** The feed behind a handle, or undefined for any other value. */
export function feedOf(value: unknown): Feed<unknown> | undefined {
  return (value as { [FEED]?: Feed<unknown> } | null | undefined)?.[FEED]
}

const ACROSS_FILES = 'take and sample count across files, and each file is read by itself. Name fewer files'
const LOCAL_FUNCTION = 'the function of a filter or a map exists only in this process. Write its result to files'

export function createHandle<T>(feed: Feed<T>): Handle<T> {
  const derive = <U>(
    step: string,
    recipe: string,
    read: Feed<U>['read'],
    isChosenPart = feed.isChosenPart,
  ): Handle<U> => createHandle({ ...feed, description: withStep(feed, step), recipe, read, isChosenPart })

  const handle: Handle<T> = {
    async *[Symbol.asyncIterator]() {
      const context = createContext()
      for await (const chunk of feed.read(context)) for (const { value } of chunk) yield value
      await finishWithoutVerdict(context)
    },
    take(count) {
      checkArgument('take', 'the count', count, is.countOrAll)
      const read: Feed<T>['read'] = (context) => takeFirst(feed, count, context)
      if (count === Infinity) return createHandle(keepRecipe(feed, { ...feed, read }))
      return derive(`first ${figure(count)}`, ACROSS_FILES, read, true)
    },
    sample(count, options = {}) {
      checkArgument('sample', 'the count', count, wholeFrom(1))
      checkOptions('sample', options, { seed: is.integer })
      const { seed = 0 } = options
      return derive(
        `sample of ${figure(count)} with seed ${seed}`,
        ACROSS_FILES,
        (context) => takeSample(feed, count, seed, context),
        true,
      )
    },
    filter(keep) {
      checkArgument('filter', 'its argument', keep, is.function)
      const step = callOn('The filter function', keep, (entry, kept) => (kept ? entry : undefined))
      return derive('filtered', LOCAL_FUNCTION, (context) =>
        transform(feed.read({ ...context, columns: undefined }), step),
      )
    },
    map<U>(change: (item: T) => U) {
      checkArgument('map', 'its argument', change, is.function)
      const step = callOn('The map function', change, (entry, value) => {
        const { location, row, madeOf, loader } = entry
        return { value, location, row, loader, madeOf: madeOf && feed.madeOfMapped?.(entry, value) }
      })
      return derive<Awaited<U>>('mapped', LOCAL_FUNCTION, (context) =>
        transform(feed.read({ ...context, columns: undefined }), step),
      )
    },
  }
  return Object.defineProperty(handle, FEED, { value: feed })
}

/** A step that calls a user's function, sync or async, on each value, and locates what it throws. */
export function callOn<T, R, U>(
  who: string,
  call: (value: T) => R,
  finish: (entry: Entry<T>, result: Awaited<R>) => U,
): (entry: Entry<T>) => U | Promise<U> {
  return (entry) => {
    const fail = (error: unknown): never => {
      throw locateThrow(error, who, entry.location)
    }
    let result: R
    try {
      result = call(entry.value)
    } catch (error) {
      return fail(error)
    }
    if (!isPromise(result)) return finish(entry, result as Awaited<R>)
    return Promise.resolve(result).then((settled) => finish(entry, settled), fail)
  }
}
