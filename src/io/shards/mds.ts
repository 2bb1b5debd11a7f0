import { createRequire } from 'node:module'
import { createBrotliDecompress } from 'node:zlib'
import { figure, plural } from '../../core/numbers.js'
import { fileCursor, streamCursor, streamOf, type Cursor, type OpenFile } from '../arrays/cursor.js'
import { expectAtLeast, expectSize, Mismatch } from '../arrays/errors.js'
import { decodeValues, joinValues, type Values } from '../arrays/values.js'
import { readBytes } from '../bytes.js'
import { ensure, locateDamage } from '../damage.js'
import { describeFile } from '../paths.js'
import { idsReader } from './mds-columns.js'
import { verifyHash } from './mds-hashes.js'
import type { Piece, Shard } from './shard.js'

export const MDS_NAME = /\.mds(?:\.(zstd|gz|br|bz2|snappy))?$/

const GROUP_BYTES = 2 ** 20

/** The count of samples is followed by their offsets, and those by the settings as JSON. */
export function isMds(file: OpenFile): boolean {
  const settings = file.size < 8 ? Infinity : 8 + 4 * file.read(0, 4).readUInt32LE()
  return settings + 9 <= file.size && file.read(settings, 9).toString() === '{"column_'
}

export async function* mdsPieces(shard: Shard, file: OpenFile): AsyncIterable<Piece> {
  const { name, listed } = shard
  if (listed === null)
    throw new Mismatch(
      'The index.json beside it does not list this shard.',
      { file: name },
      'Remove it if an earlier run left it.',
    )
  if (listed) expectSize(name, file.size, listed.bytes, 'index.json')
  const compression = MDS_NAME.exec(name)?.[1]
  const cursor: Cursor = compression ? streamCursor(name, unpacked(file, compression)) : fileCursor(file)
  const count = (await cursor.take(4)).readUInt32LE()
  if (listed && listed.samples !== count)
    throw new Mismatch(`It holds ${plural(count, 'sample')}, and index.json says ${figure(listed.samples)}.`, {
      file: name,
    })
  if (!compression) expectAtLeast(name, file.size, 8 + 4 * count, 'its offsets')
  const offsets = decodeValues(await cursor.take(4 + 4 * count), 'uint32')
  const stray = offsets.findIndex((offset, i) => offset < (offsets[i - 1] ?? 8 + 4 * count))
  if (stray !== -1) throw new Mismatch('The offsets of the samples are out of order here.', { file: name, row: stray })
  if (!compression) expectSize(name, file.size, offsets[count]!, 'its last offset')
  const readIds = idsReader(JSON.parse((await cursor.take(offsets[0]! - 8 - 4 * count)).toString()), shard)

  let [row, tokens] = [0, 0]
  while (row < count) {
    const start = offsets[row]!
    let last = row + 1
    while (last < count && offsets[last + 1]! - start <= GROUP_BYTES) last++
    const bytes = await cursor.take(offsets[last]! - start)
    const [parts, ends]: [Values[], number[]] = [[], []]
    let dtype: Piece['dtype'] | undefined
    try {
      for (; row < last; row++) {
        const sample = readIds(bytes.subarray(offsets[row]! - start, offsets[row + 1]! - start), row)
        if (dtype && dtype !== sample.dtype)
          yield { ids: joinValues(parts.splice(0)), dtype, parts: 'rows', ends: ends.splice(0) }
        dtype = sample.dtype
        parts.push(sample.ids)
        ends.push((tokens += sample.ids.length))
      }
    } catch (error) {
      throw locateDamage(error, 'mds', { file: name, row })
    }
    yield { ids: joinValues(parts), dtype: dtype!, parts: 'rows', ends }
  }
  expectSize(name, await cursor.finish(), offsets[count]!, 'its last offset')
  if (listed) await verifyHash(file, listed.hashes)
}

async function* unpacked(file: OpenFile, compression: string): AsyncIterable<Uint8Array> {
  if (compression === 'br') return yield* streamOf(file, 0, file.size, createBrotliDecompress())
  if (compression === 'gz' || compression === 'zstd')
    return yield* readBytes(await describeFile(file.path, file.name), file.handle, () => {})
  const whole = file.read(0, file.size)
  if (compression === 'bz2') {
    const bzip2 = createRequire(import.meta.url)('seek-bzip') as { decode(bytes: Buffer): Buffer }
    // The library reads zeros past the end, so it is given only what has an end marker.
    ensure(
      BigInt(`0x0${whole.subarray(-11).toString('hex')}`)
        .toString(2)
        .includes((0x177245385090).toString(2)),
      'The bzip2 data has no end.',
    )
    return yield bzip2.decode(whole)
  }
  // Snappy starts with the unpacked size, seven bits in each byte.
  let size = 0
  for (let i = 0; i < 5 && (i === 0 || whole[i - 1]! > 127); i++) size += (whole[i]! & 127) * 128 ** i
  ensure(size <= 32 * whole.length, 'The Snappy data states an impossible size.')
  const { snappyUncompress } = await import('hyparquet')
  const output = new Uint8Array(size)
  snappyUncompress(whole, output)
  yield output
}
