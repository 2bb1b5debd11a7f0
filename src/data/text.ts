import { existsSync } from 'node:fs'
import type { Chunks, Entry } from '../core/entry.js'
import { InputError, UsageError } from '../core/errors.js'
import { transform, withStep, type Feed } from '../core/feed.js'
import { createHandle, feedOf } from '../core/handle.js'
import { quote } from '../core/quote.js'
import { withRecipe } from '../core/recipe.js'
import { isBlank } from '../core/text.js'
import { kindOf } from '../core/values.js'
import { memoryFeed } from '../io/memory.js'
import type { Corpus } from './corpus.js'

/** What a matcher takes as text. Here strings are the text itself, not paths. */
export type Text = Corpus | string | readonly string[]

const DATA_NAME = /\.(txt|jsonl?|ndjson|csv|tsv|parquet|arrow|feather|gz|zstd?)$|\/\*[\w*./-]*$/i

/** By its form, or because it has a slash and exists. A sentence that mentions a file is none. */
function looksLikePath(text: unknown): text is string {
  if (typeof text !== 'string' || text.length > 400 || text.includes('\n') || !/\w/.test(text)) return false
  if (text.startsWith('hf://')) return !/\s/.test(text)
  const shaped = !/[\s:]/.test(text) || /^([a-z]:\\|[.~]{1,2}\/|\/\w)/i.test(text)
  return (shaped && DATA_NAME.test(text)) || (text.includes('/') && existsSync(text))
}

const checkedFeeds = new WeakMap<Feed<unknown>, Feed<string>>()

/** The documents of a matcher's `text` argument. One corpus always gives one feed, so that matchers can share a pass. */
export function documentsOf(caller: string, text: unknown): Feed<string> {
  let feed = feedOf(text)
  const known = feed && checkedFeeds.get(feed)
  if (known) return known
  if (!feed) {
    const texts: unknown = typeof text === 'string' ? [text] : text
    if (!Array.isArray(texts)) {
      throw new UsageError(
        `${caller}: the text must be a corpus(...), a string or an array of strings, but is ${kindOf(text)}.`,
      )
    }
    const path = texts.find(looksLikePath)
    if (path !== undefined) {
      throw new UsageError(
        `${caller}: ${quote(path)} looks like a path, but here a string is the text itself. To read the file, write corpus(${quote(path)}). To check these very characters, write corpus([{ text }]).`,
      )
    }
    feed = { ...memoryFeed(texts), description: typeof text === 'string' ? 'a string' : 'an array' }
  }
  const source = feed
  const asDocument = (entry: Entry<unknown>): Entry<string> => {
    if (typeof entry.value === 'string') return entry as Entry<string>
    throw new InputError(`This item is ${kindOf(entry.value)}, not text.`, {
      location: entry.location,
      fix: 'Read rows with corpus(source), which takes their text column.',
    })
  }
  const checked = withRecipe<Feed<string>>(
    { step: 'documentsOf', args: [createHandle(source)] },
    {
      ...source,
      read: (context) => transform(source.read(context), asDocument),
    },
  )
  checkedFeeds.set(source, checked).set(checked, checked)
  return checked
}

function dropBlanks(documents: Chunks<string>): Chunks<string> {
  return transform(documents, (entry) => (isBlank(entry.value) ? undefined : entry))
}

export function withoutBlanks(feed: Feed<string>): Feed<string> {
  const read: Feed<string>['read'] = (context) => dropBlanks(feed.read(context))
  return withRecipe(
    { step: 'withoutBlanks', args: [feed] },
    { ...feed, description: withStep(feed, 'not blank'), read },
  )
}
