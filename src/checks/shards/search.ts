import { instantiate } from '../../core/wasm.js'
import { decodeValues, widthOf, type Room, type StoredDtype, type Values } from '../../io/arrays/values.js'

const MOST = 2 ** 31 - 1
const PAGE = 2 ** 16
/** In bytes. The kernel reads whole blocks, and so beyond the last id. */
const SLACK = 256

/**
 * Finds delimiters, and values that are no id. A reader that takes it as its room puts the ids where they are searched,
 * so that the only copy is the one from the file.
 */
export class Search implements Room {
  private readonly kernel = instantiate<'search16' | 'search32' | 'narrow' | 'metZeros'>(
    new URL('./search.wasm', import.meta.url),
  )

  bytesFor(count: number, dtype: StoredDtype): Buffer {
    const inPlace = dtype === 'uint16' || dtype === 'uint32' || dtype === 'int32'
    return Buffer.from(this.memoryFor(count), inPlace ? 0 : afterIds(count), count * widthOf(dtype))
  }

  decode(bytes: Buffer, dtype: StoredDtype): Values {
    const { kernel } = this
    if (bytes.buffer !== kernel.memory.buffer || bytes.byteOffset === 0) return decodeValues(bytes, dtype)
    const count = bytes.length / 8
    if (dtype.endsWith('int64') && kernel.narrow(bytes.byteOffset, count)) return new Int32Array(bytes.buffer, 0, count)
    // The places that are found take the memory of these bytes.
    return decodeValues(new Uint8Array(bytes), dtype)
  }

  /** `delimiter` is NaN if there is none. Without `hasZeros`, no 16 zeros stand in a row. */
  find(values: Values, vocabularySize: number, delimiter: number): { places: Int32Array; hasZeros: boolean } {
    const { kernel } = this
    const { length } = values
    const isPlaced = values.buffer === kernel.memory.buffer
    if (!isPlaced) copyAsIds(values, new Int32Array(this.memoryFor(length), 0, length))
    const is16 = isPlaced && values.BYTES_PER_ELEMENT === 2
    const most = is16 ? 2 ** 16 - 1 : MOST
    const last = Math.min(vocabularySize - 1, most)
    const search = is16 ? kernel.search16 : kernel.search32
    const found = search(length, last, delimiter <= most ? delimiter : most, afterIds(length))
    const places = new Int32Array(kernel.memory.buffer, afterIds(length), found)
    // The highest value stood in for a delimiter that cannot occur.
    const isId = (place: number): boolean => values[place] === last
    return {
      places: last === most && !(delimiter <= most) ? places.filter((place) => !isId(place)) : places,
      hasZeros: kernel.metZeros() === 1,
    }
  }

  private memoryFor(count: number): ArrayBuffer {
    const { memory } = this.kernel
    const lacking = afterIds(count) + 8 * count + SLACK - memory.buffer.byteLength
    if (lacking > 0) memory.grow(Math.ceil(lacking / PAGE))
    return memory.buffer
  }
}

function afterIds(count: number): number {
  return Math.ceil((4 * count) / SLACK + 1) * SLACK
}

function copyAsIds(values: Values, ids: Int32Array): void {
  ids.set(values)
  if (values[Symbol.toStringTag].startsWith('Float'))
    for (let i = 0; i < values.length; i++) if (ids[i] !== values[i]) ids[i] = -1
}
