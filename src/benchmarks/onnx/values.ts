import { product } from '../../io/arrays/values.js'
import type { PlannedInput } from './protocol.js'

/** By ONNX Runtime's name of each type. `float16` is held as its bits. */
export const ARRAYS = {
  int64: BigInt64Array,
  uint64: BigUint64Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
}

const HALF_ONE = 0x3c00
/** A prime, so that the ids visit the whole vocabulary, as text does, and not the few rows that a cache holds. */
const STRIDE = 7919

export function valuesOf({ type, dims, values }: PlannedInput): ArrayBufferView {
  const array = new ARRAYS[type as keyof typeof ARRAYS](product(dims))
  const rowLength = dims.at(-1) ?? 1
  for (let i = 0; i < array.length; i++) {
    const value =
      values === 'positions'
        ? i % rowLength
        : 'constant' in values
          ? values.constant
          : ((i + 1) * STRIDE) % values.idsBelow
    array[i] = type.endsWith('int64') ? BigInt(value) : type === 'float16' ? value * HALF_ONE : value
  }
  return array
}
