import type { FileHandle } from 'node:fs/promises'
import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { codeOf, InputError, messageOf } from '../core/errors.js'
import { figure, plural } from '../core/numbers.js'
import { AGAIN, locateDamage } from './damage.js'
import { unreadable, type DataFile } from './paths.js'

const CHUNK = 64 * 1024
/** Each trip to Node's thread pool is a wait, so it reads and unpacks more at a time than is parsed at a time. */
const TRIP = 8 * CHUNK

/** A file's content, unpacked if its first bytes say so. `onRead` is told how much of the file has been read. */
export async function* readBytes(
  file: DataFile,
  handle: FileHandle,
  onRead: (bytes: number) => void,
): AsyncIterable<Buffer> {
  const compression = await compressionOf(file, handle)
  if (!compression && file.size < 4 && /\.(gz|zst)$/i.test(file.name))
    throw damaged(file, 'This file is too short to be compressed data, so it is cut off.')
  const stored = readWhole(file, handle, onRead)
  yield* compression === 'gzip' ? gunzip(file, handle, stored) : compression === 'zstd' ? unzstd(file, stored) : stored
}

function damaged({ name }: DataFile, problem: string): InputError {
  return new InputError(problem, { location: { file: name }, fix: AGAIN })
}

export async function compressionOf(file: DataFile, handle: FileHandle): Promise<'gzip' | 'zstd' | undefined> {
  const magic = (await readAt(file, handle, 0, 4)).toString('hex')
  if (magic.startsWith('1f8b')) return 'gzip'
  // The second is a skippable frame, with which pzstd starts its files.
  return /^(28b52ffd|5.2a4d18)/.test(magic) ? 'zstd' : undefined
}

async function readAt(file: DataFile, handle: FileHandle, position: number, length: number): Promise<Buffer> {
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position)
    return buffer.subarray(0, bytesRead)
  } catch (error) {
    throw unreadable(file.name, error)
  }
}

/** A file that is cut or rewritten meanwhile would otherwise just seem to end early. */
async function* readWhole(file: DataFile, handle: FileHandle, onRead: (bytes: number) => void): AsyncIterable<Buffer> {
  const before = await handle.stat()
  const { from = 0, to = Infinity } = file.slice?.lines ? file.slice : {}
  yield* readFrom(file, handle, from, onRead, to)
  const { size, mtimeMs } = await handle.stat()
  const listed = file.isRemote ? before.size : file.size
  if (size === listed && mtimeMs === before.mtimeMs) return
  throw new InputError(
    `This file changed while it was read: it had ${plural(listed, 'byte')}, and has ${figure(size)}.`,
    {
      location: { file: file.name },
      fix: 'Run the test when the job that writes it has finished.',
    },
  )
}

async function* readFrom(
  file: DataFile,
  handle: FileHandle,
  position: number,
  onRead?: (bytes: number) => void,
  end = Infinity,
): AsyncIterable<Buffer> {
  const trip = file.isRemote ? TRIP : Math.min(TRIP, file.size + 1024)
  // The next piece is read while this one is parsed.
  let next = readAt(file, handle, position, Math.min(trip, end - position))
  for (let chunk = await next; chunk.length > 0; chunk = await next) {
    position += chunk.length
    next = readAt(file, handle, position, Math.min(trip, end - position))
    next.catch(() => {})
    for (let at = 0; at < chunk.length; at += CHUNK) {
      onRead?.(position - Math.max(0, chunk.length - at - CHUNK))
      yield chunk.subarray(at, at + CHUNK)
    }
  }
}

async function* unzstd(file: DataFile, stored: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const { ZstdDecoder } = await import('./codecs/zstd.js')
  const decoder = new ZstdDecoder()
  function* decode(chunk?: Buffer): Iterable<Buffer> {
    try {
      if (chunk) yield* decoder.push(chunk)
      else decoder.end()
    } catch (error) {
      throw locateDamage(error, 'zstd', { file: file.name })
    }
  }
  for await (const chunk of stored) yield* decode(chunk)
  yield* decode()
}

async function* gunzip(file: DataFile, handle: FileHandle, stored: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const unzip = createGunzip({ chunkSize: TRIP })
  // Errors arrive through the loop below.
  pipeline(Readable.from(stored, { objectMode: false }), unzip, () => {})
  try {
    for await (const piece of unzip as AsyncIterable<Buffer>)
      for (let at = 0; at < piece.length; at += CHUNK) yield piece.subarray(at, at + CHUNK)
  } catch (error) {
    if (codeOf(error) === 'Z_BUF_ERROR')
      throw damaged(file, 'The gzip data is cut off: the file ends in the middle of it.')
    throw codeOf(error)?.startsWith('Z_') ? damaged(file, `The gzip data is damaged (${messageOf(error)}).`) : error
  }
  // zlib takes a zero byte after a member for padding, and ignores whatever follows.
  for await (const rest of readFrom(file, handle, unzip.bytesWritten)) {
    if (rest.some((byte) => byte !== 0))
      throw damaged(file, `The gzip data ends at byte ${unzip.bytesWritten}, but the file goes on.`)
  }
}
