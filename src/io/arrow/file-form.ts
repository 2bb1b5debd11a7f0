import { ensure, Unreadable } from '../damage.js'
import type { StoredFile } from '../tables/stored.js'
import { FlatTable } from './flatbuffer.js'
import { inspectMessage, KIND, MARKER, PREFIX, withMarker, type Message } from './message.js'

// The numbers of the fields in Arrow's File.fbs.
const FOOTER = { version: 0, schema: 1, dictionaries: 2, batches: 3 }
const MAGIC = 8
const TAIL = 10
/** More than any padding or end marker, and less than any message. */
const LARGEST_GAP = 72

interface Block {
  start: number
  length: number
}

/** The messages of an Arrow file (Feather 2), by its footer: the schema, the dictionaries, and then the batches. */
export function* fileMessages(file: StoredFile, onRead: (bytes: number) => void): Iterable<Message> {
  if (file.size < MAGIC + TAIL || file.read(file.size - 6, 6).toString('latin1') !== 'ARROW1')
    throw new Unreadable('The Arrow data is cut off: the file lacks its footer.')
  const length = file.read(file.size - TAIL, 4).readInt32LE()
  const start = file.size - TAIL - length
  const bytes = file.read(start, length)
  const footer = new FlatTable(bytes)
  const dictionaries = footer.structs(FOOTER.dictionaries, 24).map(toBlock)
  const batches = footer.structs(FOOTER.batches, 24).map(toBlock)
  checkCoverage(file, [...dictionaries, ...batches, { start, length }])

  yield inspectMessage(schemaMessage(bytes, footer))
  for (const block of dictionaries) yield readBlock(file, block)
  for (const block of batches) {
    onRead(block.start)
    yield readBlock(file, block)
  }
}

function readBlock(file: StoredFile, { start, length }: Block): Message {
  const bytes = file.read(start, length)
  const first = bytes.readInt32LE(0)
  if (first === MARKER) return inspectMessage(bytes)
  ensure(first > 0 && first < length, 'A message lacks its marker.')
  // A copy in memory of its own, which typed arrays need for their alignment.
  const whole = new Uint8Array(Buffer.concat([withMarker(bytes.subarray(4, 4 + first)), bytes.subarray(4 + first)]))
  return inspectMessage(Buffer.from(whole.buffer))
}

function toBlock(struct: Buffer): Block {
  return { start: Number(struct.readBigInt64LE(0)), length: struct.readInt32LE(8) + Number(struct.readBigInt64LE(16)) }
}

/** A footer that has lost a batch leaves a hole in the file. */
function checkCoverage(file: StoredFile, blocks: Block[]): void {
  const first = file.read(MAGIC, PREFIX)
  // Some writers put no prefix before the schema, or pad before it, and then its end is unknown.
  let end = first.readInt32LE(0) === MARKER ? MAGIC + PREFIX + first.readInt32LE(4) : undefined
  for (const { start, length } of blocks.toSorted((a, b) => a.start - b.start)) {
    ensure(end === undefined || (start >= end && start - end <= LARGEST_GAP), 'The footer does not fit the batches.')
    end = start + length
  }
}

/** The footer's schema as a message: a table of a header, a version and a kind, whose header lies in the footer. */
function schemaMessage(bytes: Buffer, footer: FlatTable): Buffer {
  const schema = footer.table(FOOTER.schema)
  ensure(schema, 'The footer has no schema.')
  const head = Buffer.alloc(32)
  const [layoutAt, tableAt, headerAt, versionAt, kindAt] = [4, 16, 20, 24, 26]
  const layout = [10, 12, versionAt - tableAt, kindAt - tableAt, headerAt - tableAt]
  head.writeUInt32LE(tableAt, 0)
  layout.forEach((value, i) => head.writeUInt16LE(value, layoutAt + i * 2))
  head.writeInt32LE(tableAt - layoutAt, tableAt)
  head.writeUInt32LE(head.length + schema.position - headerAt, headerAt)
  head[versionAt] = footer.byte(FOOTER.version)
  head[kindAt] = KIND.schema
  const prefix = Buffer.alloc(PREFIX)
  prefix.writeInt32LE(MARKER, 0)
  prefix.writeInt32LE(head.length + bytes.length, 4)
  return Buffer.concat([prefix, head, bytes])
}
