import { brotliDecompressSync, crc32, gunzipSync } from 'node:zlib'
import type { ColumnMetaData, CompressionCodec } from 'hyparquet'
import { compressors, decompressLz4 } from 'hyparquet-compressors'
import { parquetHeader } from 'hyparquet/src/column.js'
import { readVarInt } from 'hyparquet/src/thrift.js'
import { unlz4Block } from '../codecs/lz4.js'
import { unzstd } from '../codecs/zstd.js'
import { ensure, Unreadable } from '../damage.js'
import type { StoredFile } from '../tables/stored.js'
import { readerOf } from './encodings.js'

export type PageHeader = ReturnType<typeof parquetHeader>

const LARGEST_HEADER = 16 * 1024 * 1024

/** The pages of one column in one row group, as they are stored. */
export function* readPages(file: StoredFile, column: ColumnMetaData): Generator<{ header: PageHeader; bytes: Buffer }> {
  const starts = [column.dictionary_page_offset, column.data_page_offset].map(Number)
  let position = Math.min(...starts.filter((start) => start > 0))
  const end = position + Number(column.total_compressed_size)
  while (position < end) {
    const { header, length } = readHeader(file, position, Math.min(end - position, LARGEST_HEADER))
    const bytes = file.read(position + length, header.compressed_page_size)
    position += length + bytes.length
    ensure(header.crc === undefined || header.crc >>> 0 === crc32(bytes), 'A page fails its checksum.')
    yield { header, bytes }
  }
}

/** A header does not say how long it is, and statistics can make it long. */
function readHeader(file: StoredFile, position: number, most: number): { header: PageHeader; length: number } {
  for (let length = 1024; ; length *= 16) {
    const reader = readerOf(file.read(position, Math.min(length, most)))
    try {
      return { header: parquetHeader(reader), length: reader.offset }
    } catch (error) {
      if (length >= most) throw error
    }
  }
}

const WRONG_SIZE = 'A page is not as long as it says.'

// Where hyparquet-compressors would pass over a checksum or pad short output with zeros, another decoder stands in.
const CODECS: Partial<Record<CompressionCodec, (bytes: Uint8Array, size: number) => Uint8Array>> = {
  UNCOMPRESSED: (bytes) => bytes,
  SNAPPY(bytes, size) {
    ensure(readVarInt(readerOf(bytes)) === size, WRONG_SIZE)
    return compressors.SNAPPY!(bytes, size)
  },
  GZIP: (bytes, size) => gunzipSync(bytes, { maxOutputLength: size }),
  BROTLI: (bytes, size) => brotliDecompressSync(bytes, { maxOutputLength: size }),
  ZSTD: unzstd,
  LZ4: decompressLz4,
  LZ4_RAW: unlz4Block,
}

export function decompress(bytes: Uint8Array, size: number, codec: CompressionCodec): Uint8Array {
  if (size === 0) return new Uint8Array(0)
  const decode = CODECS[codec]
  if (!decode) {
    throw new Unreadable(
      `This Parquet file is compressed with ${codec ?? 'an unknown codec'}, which cannot be read.`,
      'Write it with Snappy or zstd.',
    )
  }
  const page = decode(bytes, size)
  ensure(page.length === size, WRONG_SIZE)
  return page
}
