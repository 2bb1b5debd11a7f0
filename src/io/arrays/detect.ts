import { refuseLfsPointer, refuseWebPage } from '../detect.js'
import type { StoredArray } from './array.js'
import { fileCursor, type OpenFile } from './cursor.js'
import { pickleRefusal } from './errors.js'
import { readNpy } from './npy.js'
import { readNpz } from './npz.js'
import { MOST_HEADER_BYTES, readSafetensors } from './safetensors.js'

export type ArrayFormat = 'npy' | 'npz' | 'safetensors'

export const PICKLE_NAME = /\.(pt|pth|pkl|pickle|ckpt)$/i

export function headOf(file: OpenFile): Buffer {
  return file.read(0, Math.min(file.size, 1024))
}

/** What a failed download leaves in place of a file. */
export function refuseStandIn(file: OpenFile): void {
  const head = headOf(file).toString()
  refuseLfsPointer(file.name, head)
  refuseWebPage(file.name, head)
}

/** By content, and else by name. The name `.npy` proves nothing: dolma and OLMo give it to bare ids. */
export function arrayFormatOf(file: OpenFile): ArrayFormat | undefined {
  const head = headOf(file)
  const start = head.toString('latin1', 0, 10)
  if (start.startsWith('\x93NUMPY')) return 'npy'
  if (start.startsWith('PK\x03\x04')) return 'npz'
  if (start.endsWith('\0\0\0\0{"') && head.readUInt32LE(0) <= MOST_HEADER_BYTES) return 'safetensors'
  return /\.(npz|safetensors)$/i.exec(file.name)?.[1]!.toLowerCase() as ArrayFormat | undefined
}

/** Bare ids may start and end as a pickle does, so where they are expected it takes a frame or torch's magic too. */
export function refusePickle(file: OpenFile, mayBeIds: boolean): void {
  const start = headOf(file).toString('hex', 0, 8)
  const isPickle =
    PICKLE_NAME.test(file.name) ||
    start.startsWith('80028a0a6cfc9c46') ||
    ((mayBeIds ? /^800[45]95/ : /^800[2-5]/).test(start) && file.read(file.size - 1, 1)[0] === 0x2e)
  if (isPickle) throw pickleRefusal(file.name, 'This is', 'Save the tensors with safetensors or np.save.')
}

export async function readArrays(file: OpenFile, format: ArrayFormat): Promise<StoredArray[]> {
  if (format === 'npy') return [await readNpy(file.name, 'input_ids', file.size, () => fileCursor(file))]
  return format === 'npz' ? readNpz(file) : readSafetensors(file)
}
