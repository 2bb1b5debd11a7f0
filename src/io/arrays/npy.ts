import { InputError } from '../../core/errors.js'
import { listOf, wholeFrom } from '../../core/options.js'
import { isRecord } from '../../core/values.js'
import { ensure } from '../damage.js'
import { parsePythonLiteral } from '../text/python-literal.js'
import type { StoredArray } from './array.js'
import type { Cursor } from './cursor.js'
import { expectAtLeast, expectSize, pickleRefusal } from './errors.js'
import { DTYPES } from './tensor.js'
import { allocate, decodeValues, product, widthOf, type Room, type StoredDtype, type Values } from './values.js'

export const SHAPE = listOf('sizes', wholeFrom(0))
const KINDS: Record<string, string> = { u: 'uint', i: 'int', f: 'float' }
const MOST_TRANSPOSED = 2 ** 24

/** The array in `size` bytes of `.npy` data: a whole file, or a member of an archive. */
export async function readNpy(file: string, name: string, size: number, start: () => Cursor): Promise<StoredArray> {
  const head = start()
  expectAtLeast(file, size, 12, 'its header')
  const lead = await head.take(8)
  ensure(lead.toString('latin1', 0, 6) === '\x93NUMPY' && [1, 2, 3].includes(lead[6]!), 'Unknown magic or version.')
  const field = lead[6] === 1 ? 2 : 4
  const length = (await head.take(field)).readUIntLE(0, field)
  const offset = 8 + field + length
  expectAtLeast(file, size, offset, 'its header')
  ensure(length < 2 ** 20, 'The header is too long.')
  const text = (await head.take(length)).toString(lead[6] === 3 ? 'utf8' : 'latin1')
  // Python 2 wrote sizes as `5L`.
  const header = parsePythonLiteral(text.replace(/(?<=\d)L(?=[,)])/g, ''))
  ensure(
    isRecord(header) && SHAPE.accepts(header.shape) && typeof header.fortran_order === 'boolean' && header.descr,
    'The header lacks descr, fortran_order or shape.',
  )
  const shape = header.shape as number[]
  const descr = typeof header.descr === 'string' ? header.descr : ''
  if (/^[|<>]?O/.test(descr)) {
    const fix = 'Rows of different lengths are saved so: join them with np.concatenate, or pad them.'
    throw pickleRefusal(file, 'An array of objects is', fix)
  }
  const [, order, kind = '', bytes] = /^([<>|=])([uifb])(\d)$/.exec(descr) ?? []
  const dtype = DTYPES.find((each) => each === (kind === 'b' ? 'bool' : `${KINDS[kind]}${Number(bytes) * 8}`))
  if (dtype) expectSize(file, size, offset + product(shape) * widthOf(dtype), 'its header')
  const columnMajor = header.fortran_order && shape.filter((each) => each > 1).length > 1

  async function open(): ReturnType<StoredArray['open']> {
    const cursor = start()
    await cursor.take(offset)
    let left = product(shape)
    async function next(count: number, room?: Room): Promise<Values> {
      const stored = await cursor.take(count * widthOf(dtype!), room?.bytesFor(count, dtype!))
      if ((left -= count) === 0) expectSize(file, await cursor.finish(), size, 'its header')
      const bytes = order === '>' ? swap(stored, dtype!) : stored
      return room?.decode(bytes, dtype!) ?? decodeValues(bytes, dtype!)
    }
    if (!columnMajor) return next
    if (left > MOST_TRANSPOSED) {
      throw new InputError('This array is stored column by column, and is too large to be turned in memory.', {
        location: { file },
        fix: 'Save np.ascontiguousarray(array).',
      })
    }
    const all = toRowMajor(await next(left), shape)
    let at = 0
    return (count) => Promise.resolve(all.subarray(at, (at += count)))
  }
  return { name, shape, dtype, open }
}

function swap(bytes: Buffer, dtype: StoredDtype): Buffer {
  const width = widthOf(dtype)
  return width === 8 ? bytes.swap64() : width === 4 ? bytes.swap32() : width === 2 ? bytes.swap16() : bytes
}

function toRowMajor(values: Values, shape: number[]): Values {
  const turned = allocate(values, values.length)
  for (let from = 0; from < values.length; from++) {
    let [rest, to] = [from, 0]
    for (const size of shape) {
      to = to * size + (rest % size)
      rest = Math.floor(rest / size)
    }
    turned[to] = values[from]!
  }
  return turned
}
