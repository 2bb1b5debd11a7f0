import { Type } from '@uwdata/flechette'
import { ensure, Unreadable } from '../damage.js'
import { FlatTable } from './flatbuffer.js'

/** A marker and the length of the metadata. */
export const PREFIX = 8
export const MARKER = -1

export const KIND = { schema: 1, dictionary: 2, batch: 3 }

// The numbers of the fields in Arrow's Message.fbs and Schema.fbs.
const MESSAGE = { kind: 1, header: 2, bodyLength: 3, metadata: 4 }
const SCHEMA = { endianness: 0, fields: 1, metadata: 2 }
const FIELD = { kind: 2, type: 3, dictionary: 4, children: 5, metadata: 6 }
const DICTIONARY = { id: 0, data: 1, isDelta: 2 }
const BATCH = { length: 0, nodes: 1, buffers: 2, compression: 3, variadic: 4 }
const UNION_IDS = 1
/** More than the metadata of a batch holds beside its lists. */
const BATCH_OVERHEAD = 256
const ALIGNMENT = 64

export interface Message {
  kind: number
  /** Prefix, metadata and body. */
  bytes: Uint8Array
  /** Of a batch: its number of rows. */
  rows?: number
  /** How many arrays a batch has, or a schema says that it must have. */
  arrays?: number
  dictionary?: { id: number; isDelta: boolean }
}

export function bodyLength(metadata: Buffer): number {
  return new FlatTable(metadata).long(MESSAGE.bodyLength)
}

/** Before Arrow 0.15 a message had no marker. This gives the start of one as it is now, with its body aligned. */
export function withMarker(metadata: Buffer): Buffer {
  const head = Buffer.alloc(PREFIX + Math.ceil(metadata.length / 8) * 8)
  head.writeInt32LE(MARKER, 0)
  head.writeInt32LE(head.length - PREFIX, 4)
  metadata.copy(head, PREFIX)
  return head
}

/** Looks a message over before flechette does, which checks no bounds and allocates whatever a damaged length says. */
export function inspectMessage(bytes: Buffer): Message {
  ensure(bytes.readInt32LE(0) === MARKER, 'A message lacks its marker.')
  const end = PREFIX + bytes.readInt32LE(4)
  const message = new FlatTable(bytes.subarray(PREFIX, end))
  const body = bytes.subarray(end)
  ensure(message.long(MESSAGE.bodyLength) === body.length, 'A message is not as long as it says.')
  const hasOwnMetadata = message.tables(MESSAGE.metadata).length > 0
  const kind = message.byte(MESSAGE.kind)
  const header = message.table(MESSAGE.header)
  ensure(header && Object.values(KIND).includes(kind), 'A message is of an unknown kind.')
  if (kind === KIND.schema) return { kind, bytes, arrays: inspectSchema(header, end) }
  const batch = kind === KIND.batch ? header : header.table(DICTIONARY.data)!
  const sizes = inspectBatch(batch, body, hasOwnMetadata ? undefined : bytes.subarray(PREFIX, end))
  if (kind === KIND.batch) return { kind, bytes, rows: batch.long(BATCH.length), arrays: sizes.lengths.length }
  ensure(
    sizes.lengths.every((length) => length <= sizes.unpacked * 8 + 1),
    'A dictionary is longer than its data.',
  )
  return { kind, bytes, dictionary: { id: header.long(DICTIONARY.id), isDelta: header.byte(DICTIONARY.isDelta) > 0 } }
}

function inspectSchema(schema: FlatTable, size: number): number {
  if (schema.byte(SCHEMA.endianness) !== 0)
    throw new Unreadable('This Arrow data is big-endian, which cannot be read.', 'Write it as Parquet.')
  schema.tables(SCHEMA.metadata)
  let visited = 0
  const count = (fields: FlatTable[]): number => fields.reduce((sum, field) => sum + arraysOf(field), 0)
  const arraysOf = (field: FlatTable): number => {
    ensure(++visited < size, 'The fields of the schema run in a circle.')
    field.tables(FIELD.metadata)
    if (field.byte(FIELD.kind) === Type.Union) field.table(FIELD.type)?.structs(UNION_IDS, 4)
    const below = count(field.tables(FIELD.children))
    return field.table(FIELD.dictionary) ? 1 : 1 + below
  }
  return count(schema.tables(SCHEMA.fields))
}

/** A length that has grown by damage could swallow the next batch, and nothing else would show it. */
function checkPadding(part: Buffer, used: number): void {
  ensure(
    part.subarray(used).every((byte) => byte === 0),
    'A message is longer than its content.',
  )
}

/** Gives the length of each array, and the bytes of all buffers. `metadata` is to hold nothing but the batch. */
function inspectBatch(batch: FlatTable, body: Buffer, metadata?: Buffer): { lengths: number[]; unpacked: number } {
  const isCompressed = batch.table(BATCH.compression) !== undefined
  const buffers = batch.structs(BATCH.buffers, 16)
  let size = 0
  let used = 0
  for (const buffer of buffers) {
    const [offset, length] = [Number(buffer.readBigUInt64LE(0)), Number(buffer.readBigUInt64LE(8))]
    ensure(offset + length <= body.length, 'A buffer lies outside its message.')
    used = Math.max(used, offset + length)
    size += Math.max(length, isCompressed && length > 0 ? Number(body.readBigInt64LE(offset)) : 0)
  }
  checkPadding(body, used + ALIGNMENT)
  const variadic = batch.structs(BATCH.variadic, 8)
  for (const count of variadic) ensure(count.readBigUInt64LE() <= buffers.length, 'A column lacks buffers.')
  const lengths = batch.structs(BATCH.nodes, 16).map((node) => Number(node.readBigUInt64LE(0)))
  const listed = (lengths.length + buffers.length) * 16 + variadic.length * 8
  if (metadata) checkPadding(metadata, listed + BATCH_OVERHEAD)
  return { lengths, unpacked: size }
}
