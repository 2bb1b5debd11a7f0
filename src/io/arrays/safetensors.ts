import { isRecord } from '../../core/values.js'
import { ensure } from '../damage.js'
import type { StoredArray } from './array.js'
import { valuesAt, type OpenFile } from './cursor.js'
import { expectAtLeast, expectSize } from './errors.js'
import { SHAPE } from './npy.js'
import { DTYPES } from './tensor.js'
import { product, widthOf, type StoredDtype } from './values.js'

export const MOST_HEADER_BYTES = 100_000_000

const BY_CODE = new Map<unknown, StoredDtype>([
  ['BOOL', 'bool'],
  ['BF16', 'bfloat16'],
  ...DTYPES.slice(1).map((dtype) => [dtype.replace(/\D+/, dtype[0]!.toUpperCase()), dtype] as const),
])

export function readSafetensors(file: OpenFile): StoredArray[] {
  expectAtLeast(file.name, file.size, 8, 'its header')
  const length = Number(file.read(0, 8).readBigUInt64LE())
  ensure(length <= MOST_HEADER_BYTES, 'The header is too long.')
  expectAtLeast(file.name, file.size, 8 + length, 'its header')
  const header: unknown = JSON.parse(file.read(8, length).toString())
  ensure(isRecord(header), 'The header is not an object.')

  const spans: [number, number][] = []
  const arrays = Object.entries(header).flatMap(([name, entry]): StoredArray[] => {
    if (name === '__metadata__') return []
    ensure(
      isRecord(entry) && SHAPE.accepts(entry.shape) && SHAPE.accepts(entry.data_offsets),
      'A tensor lacks its shape or offsets.',
    )
    const [shape, [begin = NaN, end = NaN]] = [entry.shape as number[], entry.data_offsets as number[]]
    const dtype = BY_CODE.get(entry.dtype)
    ensure(
      dtype ? end - begin === product(shape) * widthOf(dtype) : end >= begin,
      'The shape of a tensor does not fit its offsets.',
    )
    spans.push([begin, end])
    const open: StoredArray['open'] = () => Promise.resolve(valuesAt(file, 8 + length + begin, dtype!))
    return [{ name, shape, dtype, open }]
  })
  let covered = 0
  for (const [begin, end] of spans.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    ensure(begin === covered, 'The tensors overlap, or leave a gap.')
    covered = end
  }
  expectSize(file.name, file.size, 8 + length + covered, 'its header')
  return arrays
}
