import { crc32, createInflateRaw } from 'node:zlib'
import { InputError } from '../../core/errors.js'
import { ensure } from '../../sources/damage.js'
import type { StoredArray } from './array.js'
import { streamCursor, streamOf, type OpenFile } from './cursor.js'
import { Mismatch, pickleRefusal } from './errors.js'
import { readNpy } from './npy.js'

interface Member {
  name: string
  method: number
  checksum: number
  size: number
  storedSize: number
  /** Of its local header. */
  offset: number
}

export async function readNpz(file: OpenFile): Promise<StoredArray[]> {
  const members = listMembers(file)
  if (members.some(({ name }) => name.endsWith('data.pkl')))
    throw pickleRefusal(file.name, 'A file from torch.save is', 'Save the tensors with safetensors or np.save.')
  if (!members.every(({ name }) => name.endsWith('.npy'))) {
    throw new InputError('This ZIP archive holds other files than NumPy arrays.', {
      location: { file: file.name },
      fix: 'Unpack it first.',
    })
  }
  const arrays: StoredArray[] = []
  for (const member of members) {
    const start = () => streamCursor(file.name, contentOf(file, member))
    arrays.push(await readNpy(file.name, member.name.slice(0, -4), member.size, start))
  }
  return arrays
}

async function* contentOf(file: OpenFile, { method, checksum, storedSize, offset }: Member): AsyncIterable<Buffer> {
  const header = file.read(offset, 30)
  ensure(header.readUInt32LE(0) === 0x04034b50, 'A member is not where the directory says.')
  ensure(method === 0 || method === 8, 'A member is neither stored nor deflated.')
  const start = offset + 30 + header.readUInt16LE(26) + header.readUInt16LE(28)
  let sum = 0
  for await (const chunk of streamOf(file, start, storedSize, method === 8 ? createInflateRaw() : undefined)) {
    sum = crc32(chunk, sum)
    yield chunk
  }
  ensure(sum === checksum, 'A member does not match its checksum.')
}

function listMembers(file: OpenFile): Member[] {
  const tailSize = Math.min(file.size, 2 ** 16 + 42)
  const tail = file.read(file.size - tailSize, tailSize)
  const end = tail.lastIndexOf('PK\x05\x06', undefined, 'latin1')
  if (end === -1 || end + 22 > tailSize)
    throw new Mismatch('This file is cut off: the directory that ends a ZIP archive is missing.', { file: file.name })
  let [size, start] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)]
  if (end >= 20 && tail.readUInt32LE(end - 20) === 0x07064b50) {
    const zip64 = file.read(Number(tail.readBigUInt64LE(end - 12)), 56)
    size = Number(zip64.readBigUInt64LE(40))
    start = Number(zip64.readBigUInt64LE(48))
  }
  const directory = file.read(start, size)
  const members: Member[] = []
  for (let at = 0; at < size;) {
    const entry = directory.subarray(at)
    ensure(entry.readUInt32LE(0) === 0x02014b50, 'The directory holds something that is no entry.')
    const nameEnd = 46 + entry.readUInt16LE(28)
    const extraEnd = nameEnd + entry.readUInt16LE(30)
    const wide = zip64Values(entry.subarray(nameEnd, extraEnd))
    const read = (place: number): number =>
      entry.readUInt32LE(place) === 0xffffffff ? (wide.shift() ?? Infinity) : entry.readUInt32LE(place)
    members.push({
      name: entry.toString('utf8', 46, nameEnd),
      method: entry.readUInt16LE(10),
      checksum: entry.readUInt32LE(16),
      size: read(24),
      storedSize: read(20),
      offset: read(42),
    })
    at += extraEnd + entry.readUInt16LE(32)
  }
  return members
}

/** The values that did not fit their 32 bits, in the order size, stored size, offset. */
function zip64Values(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== 1) continue
    return Array.from({ length: extra.readUInt16LE(at + 2) >> 3 }, (_, i) =>
      Number(extra.readBigUInt64LE(at + 4 + 8 * i)),
    )
  }
  return []
}
