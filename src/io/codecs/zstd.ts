import { Decompress } from 'fzstd'
import xxhash from 'xxhash-wasm'
import { cutOff, ensure, Unreadable } from '../damage.js'

const hashes = await xxhash()

const MAGIC = 0xfd2fb528
const SKIPPABLE = 0x184d2a5
const LARGEST_BLOCK = 128 * 1024
/** fzstd misreads, without an error, a match that lies further back. */
const LARGEST_WINDOW = 2 ** 25

/** Yields a number to ask for that many bytes, or a piece of the content. */
type Steps<T = void> = Generator<number | Buffer, T, Buffer>

/** Decodes zstd piece by piece. fzstd decodes the blocks; it checks neither sizes nor checksums, so that is done here. */
export class ZstdDecoder {
  private readonly steps = this.frames()
  private step = this.steps.next()
  private held: Buffer = Buffer.alloc(0)
  private inFrame = false;

  /** The content that these bytes complete, a block at a time. */
  *push(bytes: Uint8Array): Iterable<Buffer> {
    this.held = Buffer.concat([this.held, bytes])
    while (!this.step.done) {
      const { value } = this.step
      if (typeof value !== 'number') {
        yield value
        this.step = this.steps.next()
      } else if (value <= this.held.length) {
        this.step = this.steps.next(this.held.subarray(0, value))
        this.held = this.held.subarray(value)
      } else return
    }
  }

  end(): void {
    if (this.inFrame || this.held.length > 0) throw cutOff('zstd')
  }

  private *frames(): Steps {
    for (;;) {
      const magic = yield 4
      this.inFrame = true
      if (magic.readUInt32LE() >>> 4 === SKIPPABLE) yield* skip((yield 4).readUInt32LE())
      else yield* readFrame(magic)
      this.inFrame = false
    }
  }
}

function* skip(length: number): Steps {
  for (let left = length; left > 0; left -= LARGEST_BLOCK) yield Math.min(left, LARGEST_BLOCK)
}

function* readHeader(magic: Buffer): Steps<{ bytes: Buffer; size: number | undefined; hasChecksum: boolean }> {
  ensure(magic.readUInt32LE() === MAGIC, 'What follows a frame is not a frame.')
  const descriptor = yield 1
  const flags = descriptor[0]!
  const isOneSegment = (flags & 0x20) !== 0
  const window = yield isOneSegment ? 0 : 1
  const dictionary = yield [0, 1, 2, 4][flags & 3]!
  const stated = yield [isOneSegment ? 1 : 0, 2, 4, 8][flags >> 6]!
  const size =
    stated.length > 0
      ? stated.reduceRight((sum, byte) => sum * 256 + byte, 0) + (stated.length === 2 ? 256 : 0)
      : undefined
  if (dictionary.some((byte) => byte !== 0))
    throw new Unreadable('The zstd data needs a dictionary.', 'Unpack it first, with zstd -d -D.')
  const reach = isOneSegment ? size! : 2 ** (10 + (window[0]! >> 3)) * (1 + (window[0]! & 7) / 8)
  if (reach > LARGEST_WINDOW) {
    throw new Unreadable(
      'The zstd data has a window of over 32 MiB, as --long and --ultra give it, which cannot be read.',
      'Unpack it with zstd -d --long=31, and compress it again without those options.',
    )
  }
  return { bytes: Buffer.concat([magic, descriptor, window, dictionary, stated]), size, hasChecksum: (flags & 4) !== 0 }
}

function* readFrame(magic: Buffer): Steps {
  const { bytes: header, size, hasChecksum } = yield* readHeader(magic)
  const hash = hasChecksum ? hashes.create64() : undefined
  const decoded: Buffer[] = []
  let length = 0
  const decoder = new Decompress((block) => {
    hash?.update(block)
    length += block.length
    if (block.length > 0) decoded.push(Buffer.from(block))
  })
  for (let before = [header], isLast = false; !isLast; before = []) {
    const start = yield 3
    const bits = start.readUIntLE(0, 3)
    isLast = (bits & 1) === 1
    ensure(bits >> 3 <= LARGEST_BLOCK, 'A block is larger than a block may be.')
    const isOneByteRepeated = (bits & 6) === 2
    const block = yield isOneByteRepeated ? 1 : bits >> 3
    ensure((bits & 6) !== 4 || !hasEndlessWeights(block), 'A block has an impossible Huffman table.')
    const checksum = yield isLast && hash ? 4 : 0
    decoder.push(Buffer.concat([...before, start, block, checksum]), isLast)
    if (isLast) {
      ensure(size === undefined || size === length, 'A frame is not as long as it says.')
      ensure(!hash || Number(hash.digest() & 0xffffffffn) === checksum.readUInt32LE(), 'A frame fails its checksum.')
    }
    for (const piece of decoded.splice(0)) yield piece
  }
}

/**
 * Whether a compressed block gives one Huffman weight the whole probability. Decoding that weight takes no bits, so
 * fzstd, which decodes weights until the bits run out, would never stop.
 */
function hasEndlessWeights(block: Buffer): boolean {
  const tree = [3, 3, 4, 5][(block[0]! >> 2) & 3]!
  const hasCodedWeights = (block[0]! & 3) === 2 && block[tree]! < 128
  if (!hasCodedWeights) return false
  let position = (tree + 1) * 8
  const ahead = (width: number): number => (block.readUIntLE(position >> 3, 3) >> (position & 7)) & (2 ** width - 1)
  const take = (width: number): number => {
    const value = ahead(width)
    position += width
    return value
  }
  const accuracy = take(4) + 5
  // 1 stands for a probability of zero. A count of further zeros follows it, in pairs of bits.
  while (ahead(accuracy) === 1) {
    take(accuracy)
    while (take(2) === 3);
  }
  return ahead(accuracy + 1) === 2 ** (accuracy + 1) - 1
}

/** Decodes data of a known size into a buffer of its own. */
export function unzstd(bytes: Uint8Array, size: number): Uint8Array {
  const decoder = new ZstdDecoder()
  const output = new Uint8Array(size)
  let length = 0
  for (const piece of decoder.push(bytes)) {
    output.set(piece, length)
    length += piece.length
  }
  decoder.end()
  ensure(length === size, 'Compressed data is not as long as it says.')
  return output
}
