import type { Encoding, SchemaElement } from 'hyparquet'
import { deltaBinaryUnpack, deltaByteArray, deltaLengthByteArray } from 'hyparquet/src/delta.js'
import { byteStreamSplit } from 'hyparquet/src/encoding.js'
import { readPlain } from 'hyparquet/src/plain.js'
import { readVarInt } from 'hyparquet/src/thrift.js'
import { ensure, Unreadable } from '../damage.js'

export interface Reader {
  view: DataView
  offset: number
}

export function readerOf(bytes: Uint8Array): Reader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 }
}

/** The next `length` bytes, as a reader of their own. By default their length stands before them. */
export function section(reader: Reader, length?: number): Reader {
  const { view } = reader
  const start = reader.offset + (length === undefined ? 4 : 0)
  length ??= view.getUint32(reader.offset, true)
  reader.offset = start + length
  ensure(reader.offset <= view.byteLength, 'A part of a page is longer than the page.')
  return { view: new DataView(view.buffer, view.byteOffset + start, length), offset: 0 }
}

/**
 * Levels, booleans or dictionary indices, in runs that are repeated or bit-packed. hyparquet's own decoder follows a
 * damaged run until the process has no memory left.
 */
export function readRuns<T extends Uint8Array | Uint32Array>(reader: Reader, width: number, output: T): T {
  ensure(width <= 32, 'A page has an impossible bit width.')
  const { view } = reader
  for (let done = 0; done < output.length;) {
    const header = readVarInt(reader)
    const length = header >>> 1
    if (header & 1) {
      const end = Math.min(done + length * 8, output.length)
      for (let bit = 0; done < end; done++) {
        let value = 0
        for (let got = 0; got < width;) {
          const take = Math.min(8 - (bit & 7), width - got)
          value |= ((view.getUint8(reader.offset + (bit >>> 3)) >> (bit & 7)) & ((1 << take) - 1)) << got
          got += take
          bit += take
        }
        output[done] = value
      }
      reader.offset += length * width
    } else {
      let value = 0
      for (let shift = 0; shift < width; shift += 8) value |= view.getUint8(reader.offset++) << shift
      output.fill(value, done, (done += length))
    }
  }
  return output
}

/** hyparquet trusts the header of delta-encoded numbers, and on a damaged one may never end. */
function checkDeltas(reader: Reader, count: number): void {
  const ahead = { ...reader }
  const [block, parts, total] = [readVarInt(ahead), readVarInt(ahead), readVarInt(ahead)]
  ensure(block > 0 && parts > 0 && block % parts === 0 && total === count, 'A delta encoding has a wrong header.')
}

/** The values of a page that has no dictionary, in their physical type. */
export function readValues(
  reader: Reader,
  encoding: Encoding,
  count: number,
  element: SchemaElement,
): ArrayLike<unknown> {
  const values = decode(reader, encoding, count, element)
  ensure(reader.offset <= reader.view.byteLength, 'The values of a page are longer than the page.')
  return values
}

function decode(reader: Reader, encoding: Encoding, count: number, element: SchemaElement): ArrayLike<unknown> {
  if (count === 0) return []
  const type = element.type!
  const arrays: Uint8Array[] = []
  if (encoding.startsWith('DELTA')) checkDeltas(reader, count)
  switch (encoding) {
    case 'PLAIN':
      return readPlain(reader, type, count, element.type_length)
    case 'RLE':
      return readRuns(section(reader), 1, new Uint8Array(count))
    case 'BYTE_STREAM_SPLIT':
      return byteStreamSplit(reader, count, type, element.type_length)
    case 'DELTA_BINARY_PACKED': {
      const numbers = type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count)
      deltaBinaryUnpack(reader, count, numbers)
      return numbers
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
      deltaLengthByteArray(reader, count, arrays)
      return arrays
    case 'DELTA_BYTE_ARRAY': {
      const suffixes = { ...reader }
      const prefixes = new Int32Array(count)
      deltaBinaryUnpack(suffixes, count, prefixes)
      checkDeltas(suffixes, count)
      const lengths = new Int32Array(count)
      deltaBinaryUnpack(suffixes, count, lengths)
      const fits = (prefix: number, i: number): boolean =>
        prefix >= 0 &&
        prefix <= (i && prefixes[i - 1]! + lengths[i - 1]!) &&
        lengths[i]! >>> 0 <= reader.view.byteLength
      ensure(prefixes.every(fits), 'A value shares more with the one before it than there is.')
      deltaByteArray(reader, count, arrays)
      return arrays
    }
    default:
      throw unsupportedEncoding(encoding)
  }
}

export function unsupportedEncoding(encoding: Encoding): Unreadable {
  return new Unreadable(
    `This Parquet file uses the encoding ${encoding}, which cannot be read.`,
    'Write it again with the default encodings.',
  )
}
