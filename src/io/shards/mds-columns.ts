import { InputError } from '../../core/errors.js'
import { is } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { idsAmong } from '../arrays/array.js'
import { Mismatch, pickleRefusal } from '../arrays/errors.js'
import { DTYPES } from '../arrays/tensor.js'
import { decodeValues, product, widthOf, type StoredDtype } from '../arrays/values.js'
import { ensure } from '../damage.js'
import { agreedDtype, askForDtype } from './flat.js'
import { FIELD_OPTION, listOfIds } from './rows.js'
import type { Piece, Shard } from './shard.js'

type Decode = (bytes: Buffer, row: number) => Pick<Piece, 'ids' | 'dtype'>

/** Takes the ids out of a sample, given the settings that a shard holds. */
export function idsReader(settings: unknown, shard: Shard): Decode {
  ensure(isRecord(settings), 'The settings are not an object.')
  const {
    column_names: names,
    column_encodings: encodings,
    column_sizes: sizes,
  } = settings as Record<string, unknown[]>
  ensure(
    is.strings.accepts(names) &&
      is.strings.accepts(encodings) &&
      Array.isArray(sizes) &&
      sizes.length === names!.length &&
      encodings!.length === sizes.length,
    'The settings do not describe the columns.',
  )
  const candidates = (names as string[]).filter((_, i) => encodings![i] !== 'str')
  if (candidates.length === 0) {
    throw new InputError('Its columns hold text, not token ids.', {
      location: { file: shard.name },
      fix: 'Name the tokenized copy.',
    })
  }
  const column = names!.indexOf(idsAmong(candidates, shard.field, shard.name, FIELD_OPTION))
  const decode = decoderOf(encodings![column] as string, shard)
  const stated = sizes.filter((size) => size === null).length

  return (sample, row) => {
    let [at, from, to, next] = [4 * stated, 0, 0, 0]
    for (let i = 0; i < sizes.length && at <= sample.length; i++) {
      if (i === column) from = at
      at += (sizes[i] as number | null) ?? sample.readUInt32LE(4 * next++)
      if (i === column) to = at
    }
    if (at === sample.length) return decode(sample.subarray(from, to), row)
    throw new Mismatch(`The lengths of its columns do not come to the ${sample.length} bytes of this sample.`, {
      file: shard.name,
      row,
    })
  }
}

function decoderOf(encoding: string, shard: Shard): Decode {
  const { name: file } = shard
  const values = (bytes: Buffer, dtype: StoredDtype, count: number, row: number): ReturnType<Decode> => {
    if (count * widthOf(dtype) === bytes.length) return { ids: decodeValues(bytes, dtype), dtype }
    throw new Mismatch(`The ${bytes.length} bytes of this sample are not ${count} ids of ${dtype}.`, { file, row })
  }
  if (encoding === 'pkl')
    throw pickleRefusal(file, 'The column of ids is', "Write it with the encoding 'ndarray:int32'.")
  if (encoding === 'json')
    return (bytes, row) => ({ ids: listOfIds(JSON.parse(bytes.toString()), { file, row }), dtype: 'int64' })
  if (encoding === 'bytes') {
    const { dtype } = shard
    if (!dtype) throw askForDtype(file, 'The ids are stored as bytes')
    return (bytes, row) => values(bytes, dtype, Math.ceil(bytes.length / widthOf(dtype)), row)
  }
  const [kind, named, shape] = encoding.split(':')
  const fixed = DTYPES.find((dtype) => dtype === named)
  if (kind !== 'ndarray' || (named && !fixed)) {
    throw new InputError(`The column has the encoding ${quote(encoding)}, which holds no run of ids.`, {
      location: { file },
      fix: `Name another: ${FIELD_OPTION}.`,
      options: ['field'],
    })
  }
  const fixedCount = shape ? product(shape.split(',').map(Number)) : undefined
  return (bytes, row) => {
    let at = 0
    const dtype = agreedDtype(shard, fixed ?? dtypeOfCode(bytes.readUInt8(at++)))
    let count = fixedCount ?? 1
    if (fixedCount === undefined) {
      const layout = bytes.readUInt8(at++)
      const width = 2 ** (layout & 3)
      for (let axis = 0; axis < layout >> 2; axis++, at += width) count *= bytes.readUIntLE(at, Math.min(width, 6))
    }
    return values(bytes.subarray(at), dtype, count, row)
  }
}

/** The code is the number of bits, plus 1 if signed and 2 for a float. */
function dtypeOfCode(code: number): StoredDtype {
  const dtype = DTYPES.find((each) => each === `${['uint', 'int', 'float'][code & 3]}${code & ~3}`)
  ensure(dtype, 'A sample has an unknown dtype code.')
  return dtype
}
