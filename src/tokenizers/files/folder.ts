import { existsSync } from 'node:fs'
import { lstat, open, readFile, stat } from 'node:fs/promises'
import { basename, dirname, join, posix, resolve } from 'node:path'
import { getBOMEncoding } from '@exodus/bytes/encoding.js'
import type { HubRevision } from '../../core/context.js'
import { dependOn, dependOnListing } from '../../core/dependencies.js'
import { InputError, UsageError } from '../../core/errors.js'
import { isRecord, kindOf } from '../../core/values.js'
import { refuseLfsPointer, refuseUnmarkedText, refuseWebPage } from '../../io/detect.js'
import { formatHubAddress, isHubAddress, parseHubAddress } from '../../io/hub/address.js'
import { Snapshot } from '../../io/hub/snapshot.js'
import { displayPath, searchFolder, unreadable } from '../../io/paths.js'
import { parseJsonAt } from '../../io/text/json-value.js'

export const GET_AGAIN = 'Download or export it again.'

export interface ModelFile {
  /** As messages show it. */
  name: string
  bytes: Buffer
}

/** Where a tokenizer's files lie: on disk or on the Hub. */
export interface ModelFolder {
  /** The source, as messages show it. */
  source: string
  /** A short name for the tokenizer. */
  label: string
  /** The file that the source named, if it named one and not the folder. */
  named: string | undefined
  /** No configuration is read beside the vocabulary. */
  alone?: boolean
  /** For a folder on disk, the paths that were looked for so far, found or not. */
  sought?: ReadonlySet<string>
  /** With `most`, no more than so many bytes from its start. */
  read(file: string, most?: number): Promise<ModelFile | undefined>
  /** As `read`, for a file that the tokenizer can do without. */
  readOptional(file: string): Promise<ModelFile | undefined>
  /** The paths of the files in a subfolder, if there is one. */
  list(subfolder: string): Promise<string[]>
  /** For a folder on the Hub, once a file has been read. */
  revision(): HubRevision | undefined
}

export function openFolder(source: string): ModelFolder | Promise<ModelFolder> {
  return isHubAddress(source) ? hubFolder(source) : localFolder(source)
}

/** The folder as if it held nothing but the vocabulary's own files. */
export function withoutSideFiles(folder: ModelFolder): ModelFolder {
  return { ...folder, alone: true, readOptional: () => Promise.resolve(undefined), list: () => Promise.resolve([]) }
}

async function readModelFile(path: string, name: string, most?: number): Promise<ModelFile> {
  const reading = most === undefined ? readFile(path) : readStart(path, most)
  return { name, bytes: await reading.catch((error: unknown) => Promise.reject(unreadable(name, error))) }
}

async function readStart(path: string, most: number): Promise<Buffer> {
  const file = await open(path)
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(most, (await file.stat()).size)))
    return buffer.subarray(0, bytesRead)
  } finally {
    await file.close()
  }
}

async function localFolder(given: string): Promise<ModelFolder> {
  const path = resolve(given)
  const source = displayPath(path)
  dependOn(path)
  const found = await stat(path).catch((error: unknown) => {
    if (!/^\w[\w.-]*\/[\w.-]+$/.test(given) || given.endsWith('.json') || existsSync(dirname(path)))
      throw unreadable(source, error)
    throw new InputError('There is no such file or folder.', {
      location: { file: source },
      fix: `For a model on the Hub, write hf://${given}.`,
    })
  })
  const named = found.isDirectory() ? undefined : basename(path)
  const folder = named ? dirname(path) : path
  const sought = new Set<string>()
  const read = async (file: string, most?: number): Promise<ModelFile | undefined> => {
    const inside = join(folder, file)
    sought.add(inside)
    dependOn(inside)
    // A link to nothing, as in a copy of a Hub snapshot, must fail and not count as absent.
    return (await lstat(inside).catch(() => undefined)) && readModelFile(inside, displayPath(inside), most)
  }
  const label =
    named && !/^(tokenizer|vocab|spiece|sentencepiece|spm)\.\w+$/.test(named)
      ? named.replace(/\.\w+$/, '')
      : basename(folder)
  const list = async (subfolder: string): Promise<string[]> => {
    const inside = join(folder, subfolder)
    if (existsSync(inside)) return (await searchFolder(inside, '*')).map((file) => `${subfolder}/${file}`)
    dependOnListing({ folder: inside, glob: '*', names: [] })
    return []
  }
  return { source, label, named, sought, read, readOptional: read, list, revision: () => undefined }
}

function hubFolder(given: string): ModelFolder {
  const address = parseHubAddress(given)
  if (/[*?]/.test(address.path))
    throw new UsageError('loadTokenizer: the source must name one tokenizer, not a pattern.')
  const named = /\.([a-z]+|model\.v\d+)$/.test(address.path) ? posix.basename(address.path) : undefined
  const folder = named ? posix.dirname(address.path) : address.path
  const snapshot = new Snapshot(address)
  const readWith = (method: 'file' | 'optionalFile') => async (file: string, most?: number) => {
    const path = posix.join(folder, file)
    const local = await (most === undefined ? snapshot[method](path) : snapshot.start(path, most))
    return local === undefined ? undefined : readModelFile(local, formatHubAddress({ ...address, path }), most)
  }
  return {
    source: formatHubAddress(address),
    label: address.repo,
    named,
    read: readWith('file'),
    readOptional: readWith('optionalFile'),
    list: async (subfolder) =>
      ((await snapshot.list(posix.join(folder, subfolder)))?.files ?? []).map(({ path }) =>
        posix.relative(folder, path),
      ),
    revision: () => snapshot.revision,
  }
}

/** A file's text, without a byte order mark. */
export function textOf({ name, bytes }: ModelFile): string {
  const encoding = getBOMEncoding(bytes) ?? 'utf-8'
  let text: string
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw new InputError(`This file is not valid ${encoding} text.`, { location: { file: name }, fix: GET_AGAIN })
  }
  refuseUnmarkedText(name, text.slice(0, 1000))
  refuseLfsPointer(name, text)
  refuseWebPage(name, text.slice(0, 1000))
  return text
}

export function objectOf(file: ModelFile, text = textOf(file)): Record<string, unknown> {
  const location = { file: file.name }
  if (text.trim() === '') throw new InputError('This file is empty.', { location, fix: GET_AGAIN })
  const value = parseJsonAt(text, location, 'Download or export the file again.')
  if (isRecord(value)) return value
  throw new InputError(`This file holds ${kindOf(value)}, not a JSON object.`, { location })
}
