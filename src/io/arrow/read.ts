import { CompressionType, getCompressionCodec, setCompressionCodec, tableFromIPC, type Table } from '@uwdata/flechette'
import type { RunContext } from '../../core/context.js'
import { unlz4Frame } from '../codecs/lz4.js'
import { unzstd } from '../codecs/zstd.js'
import { ensure } from '../damage.js'
import { neededColumns, type RowRun } from '../tables/rows.js'
import { integerLists, records, type ArrowArray } from './cells.js'
import { KIND, type Message } from './message.js'

export { fileMessages } from './file-form.js'
export { streamMessages } from './stream-form.js'

/** The record batches of Arrow data. flechette is given one at a time, with the schema and the dictionaries in force. */
export async function* arrowRuns(
  messages: Iterable<Message> | AsyncIterable<Message>,
  context: RunContext,
): AsyncIterable<RowRun> {
  let schema: Message | undefined
  let dictionaries: Message[] = []
  for await (const message of messages) {
    ensure((message.kind === KIND.schema) === !schema, 'The schema must come first, and only once.')
    const { dictionary } = message
    if (!schema) schema = message
    else if (dictionary) {
      if (!dictionary.isDelta) dictionaries = dictionaries.filter((old) => old.dictionary!.id !== dictionary.id)
      dictionaries.push(message)
    } else {
      ensure(message.arrays === schema.arrays, 'A batch has other columns than the schema.')
      yield readBatch(decode([schema, ...dictionaries, message]), message, context)
    }
  }
  ensure(schema, 'There is no schema.')
}

function readBatch(table: Table, { rows, bytes }: Message, context: RunContext): RowRun {
  const { fields } = table.schema
  const arrays = table.children.map(({ data }) => data[0] as unknown as ArrowArray)
  for (const { length } of arrays) ensure(length === rows, 'A column has another length than its batch.')
  const isNeeded = neededColumns(
    fields.map(({ name }) => name ?? ''),
    context,
  )
  const keep = (_: unknown, i: number): boolean => isNeeded(fields[i]!.name ?? '')
  const [kept, keptFields] = [arrays.filter(keep), fields.filter(keep)]
  const typed = context.typedLists && kept.length === 1 && integerLists(kept[0]!)
  const read: RowRun['read'] = typed ? (index) => ({ [keptFields[0]!.name]: typed(index) }) : records(kept, keptFields)
  return { count: rows!, bytes: bytes.length, read }
}

const CODECS = [
  [CompressionType.LZ4_FRAME, unlz4Frame],
  [CompressionType.ZSTD, unzstd],
] as const

type Codec = Parameters<typeof setCompressionCodec>[1]

function decode(messages: Message[]): Table {
  // flechette's codecs are global, and the user's own code may have set others.
  const before = CODECS.map(([type]) => getCompressionCodec(type))
  for (const [type, decode] of CODECS) setCompressionCodec(type, { decode } as Codec)
  try {
    return tableFromIPC(
      messages.map(({ bytes }) => bytes),
      { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true },
    )
  } finally {
    CODECS.forEach(([type], i) => setCompressionCodec(type, before[i] as Codec))
  }
}
