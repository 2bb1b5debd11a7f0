import { UsageError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { feedOf } from '../core/handle.js'
import { isIterable, kindOf } from '../core/values.js'
import { memoryFeed } from '../io/memory.js'
import { documentsOf } from './text.js'

type Items<T> = Iterable<T> | AsyncIterable<T>

/** What a matcher takes as rows: any handle, an iterable, or a function that returns one. */
export type Rows<T = unknown> = Items<T> | (() => Items<T> | Promise<Items<T>>)

/** The items of a matcher's subject, as they are: objects from a dataset, and strings from a corpus. */
export function rowsOf(caller: string, rows: unknown): Feed<unknown> {
  if (Array.isArray(rows) && rows.length > 0 && rows.every((row) => typeof row === 'string'))
    return documentsOf(caller, rows)
  if (isIterable(rows) || typeof rows === 'function') return feedOf(rows) ?? memoryFeed(rows as () => unknown)
  throw new UsageError(
    `${caller}: expected rows, such as dataset(path), corpus(path) or an array, but got ${kindOf(rows)}.`,
  )
}
