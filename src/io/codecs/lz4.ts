import { ensure } from '../damage.js'

const FRAME_MAGIC = 0x184d2204
const BROKEN = 'LZ4 data does not fit its stated size.'

/** Decodes a block into `output` from `start`, and returns where it ends. Matches may reach into earlier blocks. */
function decodeBlock(block: Uint8Array, output: Uint8Array, start: number): number {
  let from = 0
  let to = start
  const lengthOf = (nibble: number): number => {
    let length = nibble
    for (let more = nibble === 15; more; more = block[from++] === 255) length += block[from]!
    return length
  }
  while (from < block.length) {
    const token = block[from++]!
    const literals = lengthOf(token >> 4)
    ensure(from + literals <= block.length && to + literals <= output.length, BROKEN)
    for (const end = to + literals; to < end;) output[to++] = block[from++]!
    if (from === block.length) break
    const distance = block[from++]! + block[from++]! * 256
    const end = to + lengthOf(token & 15) + 4
    ensure(distance > 0 && distance <= to && end <= output.length, BROKEN)
    for (; to < end; to++) output[to] = output[to - distance]!
  }
  return to
}

/** One bare block, as in Parquet. */
export function unlz4Block(bytes: Uint8Array, size: number): Uint8Array {
  const output = new Uint8Array(size)
  ensure(decodeBlock(bytes, output, 0) === size, BROKEN)
  return output
}

/** One frame, as in Arrow. */
export function unlz4Frame(bytes: Uint8Array, size: number): Uint8Array {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  ensure(view.getUint32(0, true) === FRAME_MAGIC, 'A buffer is not an LZ4 frame.')
  const flags = view.getUint8(4)
  const output = new Uint8Array(size)
  let from = 7 + (flags & 8 ? 8 : 0) + (flags & 1 ? 4 : 0)
  let to = 0
  for (let word; (word = view.getUint32(from, true)) !== 0;) {
    const block = bytes.subarray(from + 4, from + 4 + (word & 0x7fffffff))
    const isStored = word >>> 31 === 1
    if (isStored) output.set(block, to)
    to = isStored ? to + block.length : decodeBlock(block, output, to)
    from += 4 + block.length + (flags & 16 ? 4 : 0)
  }
  ensure(to === size, BROKEN)
  return output
}
