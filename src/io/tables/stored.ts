import { fstatSync, readSync } from 'node:fs'
import type { FileHandle } from 'node:fs/promises'
import { ensure } from '../damage.js'
import { unreadable } from '../paths.js'

/** A file that is read at any place. Reads are synchronous, because a page may end in the middle of a row. */
export interface StoredFile {
  size: number
  /** Exactly these bytes, in memory of their own, so that no view of them can reach other data. */
  read(position: number, length: number): Buffer<ArrayBuffer>
  fill(bytes: Buffer, position: number): void
}

export function storedFile(name: string, { fd }: FileHandle): StoredFile {
  const { size } = fstatSync(fd)
  const ensureInside = (position: number, length: number): void =>
    ensure(position >= 0 && length >= 0 && position + length <= size, 'It points past the end of the file.')
  function fill(bytes: Buffer, position: number): void {
    ensureInside(position, bytes.length)
    for (let filled = 0, more = 0; filled < bytes.length; filled += more) {
      try {
        more = readSync(fd, bytes, filled, Math.min(bytes.length - filled, 2 ** 30), position + filled)
      } catch (error) {
        throw unreadable(name, error)
      }
      ensure(more > 0, 'The file became shorter while it was read.')
    }
  }
  function read(position: number, length: number): Buffer<ArrayBuffer> {
    ensureInside(position, length)
    const bytes = Buffer.from(new ArrayBuffer(length))
    fill(bytes, position)
    return bytes
  }
  return { size, read, fill }
}
