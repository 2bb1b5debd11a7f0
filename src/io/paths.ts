import type { Stats } from 'node:fs'
import { lstat, readdir, readFile, realpath, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import picomatch from 'picomatch'
import type { RunContext } from '../core/context.js'
import { dependOn, dependOnListing } from '../core/dependencies.js'
import { codeOf, InputError, messageOf } from '../core/errors.js'
import { listSome } from '../core/quote.js'
import { CARD_YAML } from './card.js'
import { refuseLfsPointer } from './detect.js'
import { dataFilesOf, givenFiles, type FolderOptions } from './folder.js'
import { findMissingShards } from './series.js'

export interface DataFile {
  /** As messages show it. */
  name: string
  size: number
  /** Changes when the content may have: its times, or a commit. */
  version: string
  /** Only this of it is to be read. */
  slice?: Slice
  /** It has to be downloaded whole before any of it can be read. */
  isRemote?: boolean
  /** Its path on this machine. A file on the Hub is downloaded only now. */
  fetch(signal: AbortSignal | undefined): Promise<string>
  /** Another file, by its path from this one's folder. Undefined if there is none. */
  beside(name: string, signal: AbortSignal | undefined): Promise<DataFile | undefined>
}

/** Some rows of a file. */
export interface Slice {
  /** In bytes for lines, and in rows for Parquet. `to` is left out of the last. */
  from: number
  to?: number
  /** For lines: what they hold, and the number of the first. */
  lines?: { format: 'jsonl' | 'text'; first: number }
}

/** One path, glob or Hub address of a source. */
export interface Place {
  description: string
  /** Its files, in order. There is at least one. */
  list(context: RunContext): Promise<DataFile[]>
}

export function toPath(source: string | URL): string {
  if (typeof source !== 'string' || source.startsWith('file://')) return fileURLToPath(source)
  return source.startsWith('~/') ? join(homedir(), source.slice(2)) : source
}

/** Relative to the working directory, with forward slashes, unless that would be a long way round. */
export function displayPath(path: string): string {
  const near = relative(process.cwd(), path).replaceAll(sep, '/')
  return isAbsolute(near) || near.startsWith('../../../') ? path : near || '.'
}

/** Turns what the file system threw into words. */
export function unreadable(file: string, error: unknown): InputError {
  const location = { file }
  switch (codeOf(error)) {
    case 'ENOENT':
    case 'ENOTDIR':
    case 'ENAMETOOLONG':
    case 'ERR_INVALID_ARG_VALUE':
      return new InputError('There is no such file or folder, or it is a link to nothing.', {
        location,
        mayBeText: true,
        fix: 'Check the path. A relative one starts from the folder that the command was run in.',
      })
    case 'EACCES':
      return new InputError('There is no permission to read it.', { location })
    default:
      return new InputError(`It cannot be read: ${messageOf(error)}`, { location, cause: error })
  }
}

/** The text of a small file that describes others, such as an index. */
export async function readSideFile(name: string, path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => Promise.reject(unreadable(name, error)))
  refuseLfsPointer(name, text)
  return text
}

/** The files that a path, a folder or a glob names, in order. There is at least one. */
export async function findFiles(
  pattern: string,
  cwd: string,
  options: FolderOptions,
  context: RunContext,
): Promise<DataFile[]> {
  const path = resolve(cwd, pattern)
  dependOn(path)
  const found = await stat(path).catch((error: unknown) => {
    if (!picomatch.scan(pattern).isGlob) throw unreadable(displayPath(path), error)
  })
  const name = displayPath(path)
  const files: DataFile[] = []
  if (found?.isDirectory()) {
    const paths = await searchFolder(path)
    const fetch = (inside: string): Promise<string> => {
      dependOn(join(path, inside))
      return Promise.resolve(join(path, inside))
    }
    const folder = { name, paths, fetch }
    for (const each of await dataFilesOf(folder, options, context)) files.push(await describeFile(join(path, each)))
  } else {
    const { root, names, matches } = found
      ? { root: dirname(path), names: [basename(path)] }
      : await filesOfGlob(pattern, cwd)
    const given = givenFiles(names, name, options, context)
    if (matches) findMissingShards(given, displayPath(root), context, matches)
    for (const each of given) files.push(await describeFile(join(root, each)))
  }
  return files
}

function namesIn(root: string, paths: string[]): string[] {
  return paths.map((path) => relative(root, path).replaceAll(sep, '/')).sort()
}

/** The names of the files below a folder that match a glob or, without one, that are not hidden. */
export async function listFiles(folder: string, glob?: string): Promise<string[]> {
  if (glob === undefined)
    return namesIn(folder, await walk(folder, Infinity, (entry) => entry.startsWith('.') && entry !== CARD_YAML))
  return (await withinReach(folder, glob)).filter(globFilter(glob))
}

/** As `listFiles`, for a test that depends on the answer, even if that is an error. */
export async function searchFolder(folder: string, glob?: string): Promise<string[]> {
  let names: string[] = []
  try {
    return (names = await listFiles(folder, glob))
  } finally {
    dependOnListing({ folder, glob, names })
  }
}

/** The names of all files as deep as a glob can match. */
async function withinReach(folder: string, glob: string): Promise<string[]> {
  return namesIn(folder, await walk(folder, glob.includes('**') ? Infinity : glob.split('/').length))
}

function globFilter(glob: string): (name: string) => boolean {
  const matches = picomatch(glob, { posix: true })
  return (name) => matches(name)
}

export async function describeFile(path: string, name = displayPath(path)): Promise<DataFile> {
  dependOn(path)
  const found = await stat(path).catch((error: unknown) => Promise.reject(unreadable(name, error)))
  if (!found.isFile()) throw new InputError('This is not a regular file.', { location: { file: name } })
  async function beside(other: string): Promise<DataFile | undefined> {
    const near = join(dirname(path), other)
    dependOn(near)
    return (await lstat(near).catch(() => undefined)) && describeFile(near)
  }
  return { name, size: found.size, version: stampOf(found), fetch: () => Promise.resolve(path), beside }
}

/** A tool can set the time of a write back, but not the time of that change. */
export function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats): string {
  return [size, mtimeMs, ctimeMs, ino].join()
}

async function filesOfGlob(
  pattern: string,
  cwd: string,
): Promise<{ root: string; names: string[]; matches?: (name: string) => boolean }> {
  const { root, glob } = await splitGlob(sep === '\\' ? pattern.replaceAll(sep, '/') : pattern, cwd)
  dependOn(root)
  const names = await searchFolder(root, glob)
  if (names.length > 0) return { root, names, matches: globFilter(glob) }
  throw noMatch(displayPath(resolve(cwd, pattern)), displayPath(root), await withinReach(root, glob))
}

/** Where a search starts. A folder that exists as it is written, such as `Box (Work)`, is no part of the pattern. */
async function splitGlob(pattern: string, cwd: string): Promise<{ root: string; glob: string }> {
  const { base, glob } = picomatch.scan(pattern, { unescape: true })
  const steps = glob.split('/')
  let root = resolve(cwd, base)
  while (steps.length > 1 && (await stat(join(root, steps[0]!)).catch(() => undefined))?.isDirectory())
    root = join(root, steps.shift()!)
  return { root, glob: steps.join('/') }
}

export function noMatch(pattern: string, folder: string, names: string[]): InputError {
  return new InputError('This pattern matches no file.', {
    location: { file: pattern },
    mayBeText: true,
    fix: `Check the pattern. ${folder} holds ${names.length > 0 ? listSome(names.toSorted(), 6) : 'no file'}.`,
  })
}

/**
 * Every file down to a depth. Glob libraries pass over broken links and unreadable folders, which would shorten a
 * dataset in silence: here the first are returned, to fail when they are opened, and the second throw.
 */
export async function walk(
  folder: string,
  depth: number,
  skip: (name: string) => boolean = (name) => name === '.git',
  parents: readonly string[] = [],
): Promise<string[]> {
  const fail = (error: unknown): Promise<never> => Promise.reject(unreadable(displayPath(folder), error))
  const real = await realpath(folder).catch(fail)
  if (parents.includes(real)) return []
  const found: string[][] = []
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(fail)) {
    if (skip(entry.name)) continue
    const path = join(folder, entry.name)
    const target = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry
    if (!target.isDirectory()) found.push([path])
    else if (depth > 1) found.push(await walk(path, depth - 1, skip, [...parents, real]))
  }
  return found.flat()
}
