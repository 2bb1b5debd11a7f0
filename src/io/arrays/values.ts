import type { Dtype } from './tensor.js'

export type StoredDtype = Dtype | 'bfloat16'

/** Stored values as numbers. 64-bit integers are held in an `Int32Array` if they fit, and else in a `Float64Array`. */
export type Values =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | Float32Array
  | Float64Array

/** A tensor that was read from a file. `type` is the dtype that it has there. */
export interface StoredTensor {
  data: Values
  dims: number[]
  type: string
}

/** Memory that is used again for each read, so the values in it hold only until the next. */
export interface Room {
  bytesFor(count: number, dtype: StoredDtype): Buffer
  decode(bytes: Buffer, dtype: StoredDtype): Values
}

/** Gives the next values, in the room if there is one. */
export type NextValues = (count: number, room?: Room) => Promise<Values>

export function widthOf(dtype: StoredDtype): number {
  return dtype === 'bool' ? 1 : Number(/\d+/.exec(dtype)![0]) / 8
}

const VIEWS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
}

/** Little-endian bytes as values, in the same memory where that is possible. */
export function decodeValues(bytes: Uint8Array, dtype: StoredDtype): Values {
  const width = widthOf(dtype)
  const { buffer, byteOffset } = (
    bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes)
  ) as Uint8Array<ArrayBuffer>
  const count = bytes.length / width
  switch (dtype) {
    case 'int64':
    case 'uint64':
      return narrow(new Int32Array(buffer, byteOffset, count * 2), dtype === 'int64')
    case 'float16':
      return Float32Array.from(new Uint16Array(buffer, byteOffset, count), fromHalf)
    case 'bfloat16':
      return new Float32Array(Uint32Array.from(new Uint16Array(buffer, byteOffset, count), (bits) => bits << 16).buffer)
    default:
      return new VIEWS[dtype](buffer, byteOffset, count)
  }
}

/** Many times faster than going through BigInt. */
function narrow(halves: Int32Array, signed: boolean): Values {
  const values = new Int32Array(halves.length / 2)
  let [lost, signs] = [0, 0]
  for (let i = 0; i < values.length; i++) {
    const low = halves[2 * i]!
    values[i] = low
    lost |= halves[2 * i + 1]! ^ (low >> 31)
    signs |= low
  }
  return lost === 0 && (signed || signs >= 0) ? values : joinHalves(halves, signed)
}

function joinHalves(halves: Int32Array, signed: boolean): Float64Array {
  const values = new Float64Array(halves.length / 2)
  for (let i = 0; i < values.length; i++) {
    const high = halves[2 * i + 1]!
    values[i] = (signed ? high : high >>> 0) * 2 ** 32 + (halves[2 * i]! >>> 0)
  }
  return values
}

function fromHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023]
  if (exponent === 31) return fraction ? NaN : sign * Infinity
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25)
}

/** Zeros, in the kind of array that `like` is. */
export function allocate(like: Values, length: number): Values {
  return new (like.constructor as new (length: number) => Values)(length)
}

export function joinValues(parts: Values[]): Values {
  const length = parts.reduce((sum, part) => sum + part.length, 0)
  const alike = parts.every((part) => part.constructor === parts[0]!.constructor)
  const joined = alike && parts[0] ? allocate(parts[0], length) : new Float64Array(length)
  let at = 0
  for (const part of parts) {
    joined.set(part, at)
    at += part.length
  }
  return joined
}

export function product(sizes: readonly number[]): number {
  return sizes.reduce((a, b) => a * b, 1)
}
