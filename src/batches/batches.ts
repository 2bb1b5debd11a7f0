import type { Entry } from '../core/entry.js'
import { UsageError } from '../core/errors.js'
import { transform, type Feed, type Traits } from '../core/feed.js'
import { createHandle, feedOf, type Handle } from '../core/handle.js'
import { checkOptions, is, wholeFrom, type Rules } from '../core/options.js'
import { hasMethod, isIterable, isPromise, isRecord, kindOf } from '../core/values.js'
import { DATASET_RULES, type DatasetOptions } from '../data/dataset.js'
import { checkedFields } from '../io/arrays/field-names.js'
import { hasDims, rankOf } from '../io/arrays/tensor.js'
import { isPath, openSource, type Paths, type Source } from '../io/source.js'
import { isEncoderDecoder } from '../tokenizers/engines/foreign.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { isPair, type BatchLike, type BatchSettings } from './batch.js'
import { batchFileReader } from './files.js'
import { PREFERENCE_FIELDS } from './preference-fields.js'

export interface BatchesOptions extends BatchSettings, DatasetOptions {
  /** Rows in a batch, for a matrix in a `.npy`, `.npz` or safetensors file. By default all, if they are few. */
  batchSize?: number
}

/** What a feed of batches knows about them. */
export interface BatchTraits extends BatchSettings {
  eosId?: number
  /** The one that made the ids. */
  tokenizer?: LoadedTokenizer
  /** They come from another process, which is slow to start and sends only the fields that are asked for. */
  inPython?: boolean
  /** The `columns` of a Python loader. */
  partNames?: readonly string[]
  /** So many were asked of a loader. One that gives them all may have started again meanwhile. */
  asked?: number
}

declare module '../core/feed.js' {
  interface Traits extends BatchTraits {}
}

export const BATCH_RULES: Rules<BatchSettings> = { fields: is.object, padId: is.integer, ignoreIndex: is.integer }

export function checkFieldNames(caller: string, { fields = {} }: BatchSettings): void {
  const name = is.string
  checkOptions(`${caller}, in fields`, fields, {
    ids: name,
    labels: name,
    attentionMask: name,
    lossMask: name,
    positions: name,
  })
}

/** Batches, as the source gives them, with what the matchers need to know to read them. */
export function batches(source: Paths, options?: BatchesOptions): Handle<Record<string, unknown>>
export function batches<T extends BatchLike>(source: Source<T>, options?: BatchesOptions): Handle<T>
export function batches<T extends BatchLike>(source: T, options?: BatchesOptions): Handle<T>
export function batches(source: unknown, options: BatchesOptions = {}): Handle<unknown> {
  checkOptions('batches', options, { ...BATCH_RULES, ...DATASET_RULES, batchSize: wholeFrom(1) })
  checkFieldNames('batches', options)
  if (options.batchSize !== undefined && ![source].flat().some(isPath))
    throw new UsageError('batches: batchSize cuts the arrays in a file, so it needs a source that names files.')
  const feed = open('batches', source, options)
  const inherited = traitsOf(feed)
  const { fields = inherited.fields, padId = inherited.padId, ignoreIndex = inherited.ignoreIndex } = options
  return createHandle({ ...feed, traits: { ...inherited, fields, padId, ignoreIndex } })
}

export function traitsOf(feed: Feed<unknown>): Traits {
  return feed.traits ?? {}
}

/** The batches of a matcher's subject, with the fields that our checks look at. */
export function batchesOf(caller: string, subject: unknown): Feed<unknown> {
  const feed = wholeBatchesOf(caller, subject)
  const { inPython, fields } = traitsOf(feed)
  const columns = [...checkedFields(fields), ...PREFERENCE_FIELDS]
  return inPython ? { ...feed, read: (context) => feed.read({ ...context, columns }) } : feed
}

export function wholeBatchesOf(caller: string, subject: unknown): Feed<unknown> {
  if (
    isEncoderDecoder(subject) ||
    isPromise(subject) ||
    (!isRecord(subject) && typeof subject !== 'function' && !Array.isArray(subject))
  ) {
    const got = isEncoderDecoder(subject) ? 'a tokenizer' : kindOf(subject)
    throw new UsageError(`${caller}: expected a batch, an array of batches, batches(...) or a loader, but got ${got}.`)
  }
  return open(caller, subject, {})
}

function open(caller: string, source: unknown, options: BatchesOptions): Feed<unknown> {
  const single = isOneBatch(source)
  const feed = openSource(caller, single ? [source] : source, options, batchFileReader(options))
  const numbered = (entry: Entry<unknown>): Entry<unknown> => {
    const { file, batch, row } = entry.location
    return file === undefined && batch === undefined ? { ...entry, location: { batch: row } } : entry
  }
  return {
    ...feed,
    description: single ? 'an object' : feed.description,
    read: (context) => transform(feed.read(context), numbered),
  }
}

/** A pair of two matrices is one batch. A pair of two pairs of them is two. */
function isOneBatch(value: unknown): boolean {
  if (isPair(value)) return rankOf(value[1]) <= 2
  if (feedOf(value) || value instanceof URL || isPromise(value)) return false
  return isRecord(value) && (!isIterable(value) || Object.prototype.toString.call(value) === '[object Map]')
}

export function isLoaderList(subject: unknown): subject is unknown[] {
  return Array.isArray(subject) && subject.some(isLoader)
}

/** The loaders of a list, or else the subject itself. */
export function loadersIn(caller: string, subject: unknown): unknown[] {
  if (!isLoaderList(subject)) return [subject]
  if (subject.every((each) => isLoader(each) || Array.isArray(each))) return subject
  throw new UsageError(`${caller}: this list mixes loaders with other values. Give one loader for each rank.`)
}

/** As opposed to one batch, which may be an array or a map itself. */
function isLoader(value: unknown): boolean {
  const isNamed = (each: unknown): boolean => isRecord(each) && rankOf(each) === 0
  // An [x, y] pair of matrices has three axes, and a list of them four.
  if (Array.isArray(value)) return rankOf(value) > 3 || (value.length > 0 && value.every(isNamed))
  if (typeof value === 'function') return true
  return isNamed(value) && isIterable(value) && !hasDims(value) && !hasMethod(value, 'get')
}
