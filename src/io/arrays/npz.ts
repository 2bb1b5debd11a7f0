import { crc32, createInflateRaw } from 'node:zlib'
import type { Entry, ZipFile } from 'yauzl'
import { InputError, messageOf } from '../../core/errors.js'
import { ensure } from '../damage.js'
import type { StoredArray } from './array.js'
import { streamCursor, streamOf, type OpenFile } from './cursor.js'
import { Mismatch, pickleRefusal } from './errors.js'
import { readNpy } from './npy.js'

export async function readNpz(file: OpenFile): Promise<StoredArray[]> {
  const zip = await openZip(file)
  const members: { name: string; entry: Entry }[] = []
  for await (const entry of zip.eachEntry()) members.push({ name: entry.fileNameRaw.toString(), entry })
  const afterEntries = file.read(Number(zip.readEntryCursor), 4).toString('latin1')
  ensure(afterEntries !== 'PK\x01\x02', 'The directory has more entries than it counts.')
  if (members.some(({ name }) => name.endsWith('data.pkl')))
    throw pickleRefusal(file.name, 'A file from torch.save is', 'Save the tensors with safetensors or np.save.')
  if (!members.every(({ name }) => name.endsWith('.npy'))) {
    throw new InputError('This ZIP archive holds other files than NumPy arrays.', {
      location: { file: file.name },
      fix: 'Unpack it first.',
    })
  }
  const arrays: StoredArray[] = []
  for (const { name, entry } of members) {
    const start = () => streamCursor(file.name, contentOf(file, zip, entry))
    arrays.push(await readNpy(file.name, name.slice(0, -4), entry.uncompressedSize, start))
  }
  return arrays
}

async function openZip({ name, handle }: OpenFile): Promise<ZipFile> {
  const { fromFdPromise } = await import('yauzl')
  // Decoded names are held to the rules for paths, and an array may have any name.
  return fromFdPromise(handle.fd, { decodeStrings: false }).catch((error: unknown) => {
    if (!messageOf(error).includes('truncated')) throw error
    throw new Mismatch('This file is cut off: the directory that ends a ZIP archive is missing.', { file: name })
  })
}

/** Not yauzl's stream, which verifies no checksum, and reads ahead after the file is closed. */
async function* contentOf(file: OpenFile, zip: ZipFile, entry: Entry): AsyncIterable<Buffer> {
  ensure(entry.canDecodeFileData(), 'A member is neither stored nor deflated.')
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true })
  const inflate = entry.compressionMethod === 0 ? undefined : createInflateRaw()
  let sum = 0
  for await (const chunk of streamOf(file, fileDataStart, entry.compressedSize, inflate)) {
    sum = crc32(chunk, sum)
    yield chunk
  }
  ensure(sum === entry.crc32, 'A member does not match its checksum.')
}
