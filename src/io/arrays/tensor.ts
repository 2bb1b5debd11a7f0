import { isRecord, kindOf } from '../../core/values.js'

export interface Tensor {
  /** Of a ragged tensor, the last size is that of its first row. */
  shape: number[]
  /** As NumPy names it. Plain arrays are `int64` if all their values are whole, and else `float64`. */
  dtype: string
  /** Along the last axis. A vector has one row. */
  rows: ArrayLike<number>[]
}

/** A value cannot be read as a tensor. The message completes "The field x …". */
export class TensorError extends Error {}

export const DTYPES = [
  'bool',
  'int8',
  'uint8',
  'int16',
  'uint16',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'float16',
  'float32',
  'float64',
] as const
export type Dtype = (typeof DTYPES)[number]

export function hasDims(value: unknown): value is { data: unknown; dims: number[]; type?: unknown } {
  return isRecord(value) && Array.isArray(value.dims) && 'data' in value
}

/** How many axes a value has as a tensor, judged by its first element. 0 for what is no tensor. */
export function rankOf(value: unknown): number {
  if (hasDims(value)) return value.dims.length
  if (ArrayBuffer.isView(value)) return 1
  if (!Array.isArray(value)) return 0
  const first: unknown = value[0]
  if (first === undefined || ['number', 'bigint', 'boolean'].includes(typeof first)) return 1
  const inner = rankOf(first)
  return inner === 0 ? 0 : inner + 1
}

/** From nested arrays, typed arrays, or `{ data, dims }` as transformers.js and ONNX Runtime have it. */
export function toTensor(value: unknown): Tensor {
  if (hasDims(value)) return fromDims(value)
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) throw new TensorError(`is ${kindOf(value)}, not a tensor.`)
  if (!Array.isArray(value) || rankOf(value[0]) === 0) return vector(value as ArrayLike<unknown>)
  const parts = Array.from(value, toTensor)
  const [first] = parts as [Tensor]
  const outer = (part: Tensor): string => part.shape.slice(0, -1).join()
  if (parts.some((part) => outer(part) !== outer(first))) throw new TensorError('is nested unevenly.')
  const dtype = parts.find((part) => isFloat(part.dtype))?.dtype ?? first.dtype
  return { shape: [parts.length, ...first.shape], dtype, rows: parts.flatMap(({ rows }) => rows) }
}

function fromDims({ data, dims, type }: { data: unknown; dims: number[]; type?: unknown }): Tensor {
  if (!Array.isArray(data) && !ArrayBuffer.isView(data))
    throw new TensorError(`has data that is ${kindOf(data)}, not an array.`)
  const flat = vector(data as ArrayLike<unknown>)
  const shape = dims.map(Number)
  const all = flat.rows[0]!
  if (shape.some((size) => !Number.isInteger(size) || size < 0) || shape.reduce((a, b) => a * b, 1) !== all.length) {
    throw new TensorError(`has dims ${formatShape(shape)}, but ${all.length} values.`)
  }
  const values = ArrayBuffer.isView(all) ? (all as Float64Array) : Float64Array.from(all)
  const width = shape.at(-1) ?? 1
  const rows = Array.from({ length: shape.slice(0, -1).reduce((a, b) => a * b, 1) }, (_, i) =>
    values.subarray(i * width, (i + 1) * width),
  )
  return { shape, dtype: typeof type === 'string' ? type : flat.dtype, rows }
}

function vector(values: ArrayLike<unknown>): Tensor {
  const shape = [values.length]
  if (ArrayBuffer.isView(values)) {
    // By tag, because in Vitest's vm pools a typed array may come from another realm.
    const tag = (values as unknown as Uint8Array)[Symbol.toStringTag]
    const dtype = tag.replace(/^Big|Clamped|Array$/g, '').toLowerCase()
    return { shape, dtype, rows: [tag.startsWith('Big') ? toNumbers(values) : (values as ArrayLike<number>)] }
  }
  let whole = true
  let plain = true
  for (let i = 0; i < values.length; i++) {
    const value = values[i]
    if (typeof value === 'number') whole &&= Number.isInteger(value)
    else if (typeof value === 'bigint' || typeof value === 'boolean') plain = false
    else throw new TensorError(`holds ${kindOf(value)} at position ${i}, where a number belongs.`)
  }
  const dtype = typeof values[0] === 'boolean' ? 'bool' : whole ? 'int64' : 'float64'
  return { shape, dtype, rows: [plain ? (values as number[]) : toNumbers(values)] }
}

function toNumbers(values: ArrayLike<unknown>): Float64Array {
  const numbers = new Float64Array(values.length)
  for (let i = 0; i < values.length; i++) numbers[i] = Number(values[i])
  return numbers
}

export function isFloat(dtype: string): boolean {
  return dtype.includes('float')
}

/** Row for row of the same length, which also holds for two tensors that are ragged alike. */
export function shapedAlike(a: Tensor, b: Tensor): boolean {
  return a.rows.length === b.rows.length && a.rows.every((row, i) => row.length === b.rows[i]!.length)
}

export function formatShape(shape: readonly (number | null)[]): string {
  return `[${shape.map((size) => size ?? 'any').join(', ')}]`
}
