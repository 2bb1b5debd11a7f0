import { Type, type DataType, type Field, type StructType } from '@uwdata/flechette'
import { ensure } from '../damage.js'
import {
  asStruct,
  fromJsonText,
  recordMaker,
  toBytes,
  toDate,
  toDecimal,
  toInteger,
  toText,
  toTime,
  toTimestamp,
  toUuid,
  unsupportedType,
} from '../tables/values.js'

/** One column of one batch, as flechette lays it out. Which members it has depends on its type. */
export interface ArrowArray {
  type: DataType
  length: number
  nullCount: number
  validity: Uint8Array
  values: Uint8Array
  offsets: ArrayLike<number | bigint>
  sizes: ArrayLike<number | bigint>
  children: ArrowArray[]
  dictionary: { data: ArrowArray[] }
  isValid(index: number): boolean
  value(index: number): unknown
  key(index: number): number | bigint
  view(index: number): Uint8Array
}

export type Cells = (index: number) => unknown

const OUTSIDE = 'A value lies outside its buffer.'
const TEXT_TYPES: number[] = [Type.Utf8, Type.LargeUtf8, Type.Utf8View]

function extensionOf(field: Field): string | undefined {
  return field.metadata?.get('ARROW:extension:name')
}

/** The values of an array. flechette's own would be typed arrays, rounded times, and U+FFFD for invalid text. */
function cellsOf(array: ArrowArray, field: Field): Cells {
  const { length, nullCount, validity } = array
  if (array.type.typeId === Type.Null) return (index) => (ensure(index < length, OUTSIDE), null)
  const stored = presentCells(array, field)
  const isJson = extensionOf(field) === 'arrow.json' && TEXT_TYPES.includes(array.type.typeId)
  const present: Cells = isJson ? (index) => fromJsonText(stored(index)) : stored
  ensure(nullCount === 0 || validity.length * 8 >= length, OUTSIDE)
  return (index) => {
    ensure(index >= 0 && index < length, OUTSIDE)
    return nullCount === 0 || array.isValid(index) ? present(index) : null
  }
}

/** Views of the stored integers, if the array holds lists of them and no null. Not of bytes, which would pass for binary. */
export function integerLists({ type, nullCount, offsets, children }: ArrowArray): Cells | undefined {
  const items = type.typeId === Type.List || type.typeId === Type.LargeList ? children[0]! : undefined
  if (items?.type.typeId !== Type.Int || items.type.bitWidth === 8 || nullCount > 0 || items.nullCount > 0)
    return undefined
  return (index) => {
    const [start, end] = [Number(offsets[index]), Number(offsets[index + 1])]
    ensure(start >= 0 && start <= end && end <= Math.min(items.length, items.values.length), OUTSIDE)
    return items.values.subarray(start, end)
  }
}

function presentCells(array: ArrowArray, field: Field): Cells {
  const { type, offsets, sizes, values } = array
  const scalar = (convert: (stored: never) => unknown): Cells => {
    ensure(values.length >= array.length, OUTSIDE)
    return (index) => convert(array.value(index) as never)
  }
  const bytes = (start: number, end: number): Uint8Array => {
    ensure(start >= 0 && start <= end && end <= values.length, OUTSIDE)
    return values.subarray(start, end)
  }
  const offset = (index: number): number => Number(offsets[index])
  switch (type.typeId) {
    case Type.Bool:
      ensure(values.length * 8 >= array.length, OUTSIDE)
      return (index) => array.value(index)
    case Type.Int:
    case Type.Duration:
      return scalar(toInteger)
    case Type.Float:
      return scalar(Number)
    case Type.Decimal:
      return scalar((unscaled: number | bigint) => toDecimal(BigInt(unscaled), type.scale))
    case Type.Date:
      return scalar((milliseconds: number) => toDate(Math.floor(milliseconds / 86_400_000)))
    case Type.Time:
      return scalar((count: number | bigint) => toTime(BigInt(count), type.unit * 3))
    case Type.Timestamp:
      return scalar((count: bigint) => toTimestamp(count, type.unit * 3, Boolean(type.timezone)))
    case Type.Utf8:
    case Type.LargeUtf8:
      return (index) => toText(bytes(offset(index), offset(index + 1)))
    case Type.Binary:
    case Type.LargeBinary:
      return (index) => toBytes(bytes(offset(index), offset(index + 1)))
    case Type.FixedSizeBinary: {
      const convert = extensionOf(field) === 'arrow.uuid' ? toUuid : toBytes
      return (index) => convert(bytes(index * type.stride, (index + 1) * type.stride))
    }
    case Type.Utf8View:
      return (index) => toText(viewed(array, index))
    case Type.BinaryView:
      return (index) => toBytes(viewed(array, index))
    case Type.List:
    case Type.LargeList:
      return lists(array, cellsOf(array.children[0]!, type.children[0]), offset, (index) => offset(index + 1))
    case Type.ListView:
    case Type.LargeListView: {
      const end = (index: number): number => offset(index) + Number(sizes[index])
      return lists(array, cellsOf(array.children[0]!, type.children[0]), offset, end)
    }
    case Type.FixedSizeList: {
      const start = (index: number): number => index * type.stride
      return lists(array, cellsOf(array.children[0]!, type.children[0]!), start, (index) => start(index + 1))
    }
    case Type.Map: {
      const pair = array.children[0]!.children.map((child, i) =>
        cellsOf(child, (type.children[0].type as StructType).children[i]!),
      )
      const entry: Cells = (index) => pair.map((cells) => cells(index))
      return lists(array, entry, offset, (index) => offset(index + 1))
    }
    case Type.Struct: {
      const record = records(array.children, type.children)
      return (index) => asStruct(record(index))
    }
    case Type.Dictionary:
      return lookUp(array, field)
    default:
      throw unsupportedType(Object.entries(Type).find(([, id]) => id === type.typeId)![0], field.name)
  }
}

export function records(arrays: ArrowArray[], fields: Field[]): (index: number) => Record<string, unknown> {
  const record = recordMaker(fields.map(({ name }) => name ?? ''))
  const columns = arrays.map((array, i) => cellsOf(array, fields[i]!))
  return (index) => record((i) => columns[i]!(index))
}

function lists(array: ArrowArray, item: Cells, startOf: (index: number) => number, endOf: typeof startOf): Cells {
  return (index) => {
    const [start, end] = [startOf(index), endOf(index)]
    ensure(start <= end && end <= array.children[0]!.length, OUTSIDE)
    const items: unknown[] = []
    for (let i = start; i < end; i++) items.push(item(i))
    return items
  }
}

function viewed(array: ArrowArray, index: number): Uint8Array {
  const { buffer, byteOffset, length } = array.values
  const bytes = array.view(index)
  ensure(bytes.length === new DataView(buffer, byteOffset, length).getInt32(index * 16, true), OUTSIDE)
  return bytes
}

function lookUp(array: ArrowArray, field: Field): Cells {
  const parts = array.dictionary.data.map((part) => ({ length: part.length, cells: cellsOf(part, field) }))
  return (index) => {
    let key = Number(array.key(index))
    for (const { length, cells } of parts) {
      if (key < length) return cells(key)
      key -= length
    }
    throw new Error('A value is not in its dictionary.')
  }
}
