import { open, type FileHandle } from 'node:fs/promises'
import { pipeline, Readable, type Transform } from 'node:stream'
import { unreadable } from '../paths.js'
import { storedFile, type StoredFile } from '../tables/stored.js'
import { expectAtLeast } from './errors.js'
import { decodeValues, widthOf, type NextValues, type StoredDtype } from './values.js'

/** A file on this machine. */
export interface LocalFile {
  /** As messages show it. */
  name: string
  path: string
}

export interface OpenFile extends LocalFile, StoredFile {
  handle: FileHandle
}

/** Opens files, and closes them all at once. */
export class OpenFiles {
  private readonly handles: FileHandle[] = []

  async open({ name, path }: LocalFile): Promise<OpenFile> {
    const handle = await open(path).catch((error: unknown) => Promise.reject(unreadable(name, error)))
    this.handles.push(handle)
    return { name, path, handle, ...storedFile(name, handle) }
  }

  async close(): Promise<void> {
    for (const handle of this.handles) await handle.close()
  }
}

/** Bytes that are read from front to back. */
export interface Cursor {
  /** Exactly so many, in memory of their own unless they can be read straight `into` that of the caller. */
  take(length: number, into?: Buffer): Promise<Buffer>
  /** Reads what is left, so that a checksum at the end is verified. Gives the size of the whole. */
  finish(): Promise<number>
}

export function fileCursor(file: OpenFile, start = 0): Cursor {
  let at = start
  return {
    async take(length, into) {
      expectAtLeast(file.name, file.size, at + length, 'its data')
      const from = (at += length) - length
      if (into) file.fill(into, from)
      return into ?? file.read(from, length)
    },
    finish: () => Promise.resolve(file.size - start),
  }
}

/** Little-endian values that lie back to back. */
export function valuesAt(file: OpenFile, start: number, dtype: StoredDtype): NextValues {
  const cursor = fileCursor(file, start)
  const width = widthOf(dtype)
  return async (count, room) => {
    const bytes = await cursor.take(count * width, room?.bytesFor(count, dtype))
    return room?.decode(bytes, dtype) ?? decodeValues(bytes, dtype)
  }
}

export function streamCursor(name: string, stream: AsyncIterable<Uint8Array>): Cursor {
  const chunks = stream[Symbol.asyncIterator]()
  let held: Uint8Array = new Uint8Array(0)
  let seen = 0
  async function refill(): Promise<boolean> {
    const next = await chunks.next()
    if (!next.done) seen += (held = next.value).length
    return !next.done
  }
  return {
    async take(length) {
      // Nothing is allocated until the bytes are there, because a damaged file may state any length.
      const parts: Uint8Array[] = []
      for (let left = length; left > 0;) {
        if (held.length === 0 && !(await refill())) expectAtLeast(name, seen, Infinity, 'its unpacked data')
        const part = held.subarray(0, left)
        parts.push(part)
        held = held.subarray(part.length)
        left -= part.length
      }
      return Buffer.concat(parts)
    },
    async finish() {
      while (await refill());
      return seen
    },
  }
}

const CHUNK = 256 * 1024

/** A stretch of a file, through a decompressor if one is given. */
export async function* streamOf(
  file: StoredFile,
  start: number,
  length: number,
  unpack?: Transform,
): AsyncIterable<Buffer> {
  function* stored(): Iterable<Buffer> {
    for (let at = 0; at < length; at += CHUNK) yield file.read(start + at, Math.min(CHUNK, length - at))
  }
  // Errors arrive through the iteration.
  yield* unpack ? pipeline(Readable.from(stored(), { objectMode: false }), unpack, () => {}) : stored()
}
