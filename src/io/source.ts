import { resolve } from 'node:path'
import { createContext, type RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError, UsageError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, feedOf, type Handle } from '../core/handle.js'
import { figure, plural } from '../core/numbers.js'
import { checkOptions, oneOf, wholeFrom, type Rules } from '../core/options.js'
import { needWhole } from '../core/part.js'
import { listSome } from '../core/quote.js'
import { isIterable, kindOf } from '../core/values.js'
import { FORMATS } from './detect.js'
import { expectRows } from './expect-rows.js'
import { readFile, type FileOptions } from './file.js'
import type { FolderOptions } from './folder.js'
import { isHubAddress } from './hub/address.js'
import { hubFiles } from './hub/files.js'
import { memoryFeed } from './memory.js'
import { displayPath, findFiles, toPath, type DataFile, type Place } from './paths.js'
import { readFiles, type ReadOptions } from './read-files.js'
import { SPLIT_RULES, type SplitOptions } from './splits.js'
import { TEXT_FILE_RULES } from './text-file.js'

type Path = string | URL
export type Paths = Path | readonly Path[]
type Items<T> = Iterable<T> | AsyncIterable<T>

/** A path, folder or glob, or a list of them; items in memory; a function that returns an iterable; or a handle. */
export type Source<T> = Paths | Items<T> | (() => Items<T> | Promise<Items<T>>)

export interface SourceOptions extends FileOptions, SplitOptions {
  /** How many files and rows there must be. Any other number throws. */
  expect?: { files?: number; rows?: number }
}

/** The options that only files can obey. */
export const FILE_RULES: Rules<FileOptions & SplitOptions> = {
  format: oneOf(...FORMATS),
  ...TEXT_FILE_RULES,
  ...SPLIT_RULES,
}

export function isPath(value: unknown): value is Path {
  return typeof value === 'string' || value instanceof URL
}

/** The files at the bottom of a recipe. Elsewhere a stand-in takes their place, and the context says what to read. */
export interface RowFiles {
  isRowFiles: true
  description: string
  list(context: RunContext): Promise<DataFile[]>
  options: SourceOptions & ReadOptions
}

export interface SourceFeed extends Feed<unknown> {
  /** For the recipe of its reader: the files that it names, or else a handle. */
  origin: RowFiles | Handle<unknown>
}

/** The items of any source, as they are: objects, or strings from plain text. */
export function openSource(
  caller: string,
  source: unknown,
  options: SourceOptions & ReadOptions,
  read = readFile,
): SourceFeed {
  const { files, rows } = options.expect ?? {}
  checkOptions(`${caller}, in expect`, options.expect ?? {}, { files: wholeFrom(1), rows: wholeFrom(1) })
  const paths: unknown[] = Array.isArray(source) ? source : [source]
  const forFiles =
    files === undefined
      ? Object.keys(FILE_RULES).find((name) => Reflect.get(options, name) !== undefined)
      : 'expect.files'
  let feed: SourceFeed
  if (paths.length > 0 && paths.every(isPath)) feed = fileFeed(caller, paths.map(toPath), options, read)
  else if (paths.some(isPath))
    throw new UsageError(`${caller}: in a source, strings are paths, and cannot be mixed with rows.`)
  else if (forFiles) throw new UsageError(`${caller}: ${forFiles} needs a source that names files.`)
  else if (isIterable(source) || typeof source === 'function') {
    const inner = feedOf(source) ?? memoryFeed(source as () => unknown)
    feed = { ...inner, origin: createHandle(inner) }
  } else {
    throw new UsageError(
      `${caller}: the source must be a path, a glob, an array, an iterable or a function that returns one, but is ${kindOf(source)}.`,
    )
  }
  if (rows === undefined) return feed
  const counted = expectRows(feed, rows)
  function readCounted(context: RunContext): Chunks<unknown> {
    // The rows of files are counted as their parts are merged.
    if (!('isRowFiles' in feed.origin)) needWhole(context, 'expect.rows counts what another reader gives')
    return context.part ? feed.read(context) : counted(context)
  }
  return { ...feed, read: readCounted }
}

/** Paths, folders, globs and Hub addresses as one list of files. */
export function placeOf(caller: string, patterns: string[], options: FolderOptions): Place {
  const places = patterns.map((pattern) =>
    isHubAddress(pattern) ? hubFiles(pattern, options) : localFiles(caller, pattern, options),
  )
  return {
    description: listSome(
      places.map((place) => place.description),
      3,
    ),
    async list(context) {
      const found: DataFile[][] = []
      for (const place of places) found.push(await place.list(context))
      return found.flat()
    },
  }
}

export function expectFiles(description: string, files: DataFile[], expected: number | undefined): DataFile[] {
  if (expected === undefined || expected === files.length) return files
  throw new InputError(
    `${description} names ${plural(files.length, 'file')}, but expect.files is ${figure(expected)}.`,
    {
      fix: `Look for a missing or a stray file. Found: ${listSome(files.map(({ name }) => name))}.`,
    },
  )
}

function fileFeed(
  caller: string,
  patterns: string[],
  options: SourceOptions & ReadOptions,
  read: typeof readFile,
): SourceFeed {
  const place = placeOf(caller, patterns, options)
  const { description } = place
  const isMixture = patterns.length > 1 || /\{.*,.*\}/.test(patterns[0]!)
  const list = async (context: RunContext): Promise<DataFile[]> =>
    expectFiles(description, await place.list(context), options.expect?.files)

  return {
    description,
    fingerprint: async () => JSON.stringify(await list(createContext())),
    origin: { isRowFiles: true, description, list, options: { ...options, isMixture } },
    stored: list,
    async *read(context) {
      yield* readFiles(context.part?.files ?? (await list(context)), { ...options, isMixture }, context, read)
    },
  }
}

function localFiles(caller: string, pattern: string, options: FolderOptions): Place {
  if (pattern === '') throw new UsageError(`${caller}: the path is empty.`)
  if (/^[a-z][a-z\d+]+:\/\//i.test(pattern)) {
    throw new UsageError(
      `${caller}: ${pattern.split(':')[0]!.slice(0, 8)}:// sources are not supported. Give a local path, or hf://datasets/owner/name.`,
    )
  }
  const cwd = process.cwd()
  return {
    description: displayPath(resolve(cwd, pattern)),
    list: (context) => findFiles(pattern, cwd, options, context),
  }
}
