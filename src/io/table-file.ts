import type { FileHandle } from 'node:fs/promises'
import type { RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { compressionOf } from './bytes.js'
import type { Row } from './columns.js'
import {
  formatByName,
  isTableFormat,
  refuseBinary,
  refuseLfsPointer,
  refuseWebPage,
  TABLE_NAMES,
  type Format,
  type TableFormat,
} from './detect.js'
import { FILE_FAULTS } from './file-faults.js'
import type { DataFile } from './paths.js'
import { tableRows, type RowRun } from './tables/rows.js'
import { storedFile, type StoredFile } from './tables/stored.js'

export interface TableFile {
  file: DataFile
  handle: FileHandle
  format: TableFormat
  /** The content, unpacked, and its first bytes. */
  bytes: AsyncIterable<Buffer>
  start: Buffer
  onRead: (bytes: number) => void
}

/** Refuses content that is at odds with the option `format`, or with the name of a binary format. */
export function checkFormat(
  file: string,
  start: Buffer,
  found: TableFormat | undefined,
  stated: Format | undefined,
): void {
  const location = { file }
  if (found) {
    if (stated === undefined || stated === found) return
    throw new InputError(`This is ${TABLE_NAMES[found]} data, but the option format is '${stated}'.`, {
      location,
      fix: 'Leave the option out.',
    })
  }
  const claimed = stated ?? formatByName(file)
  if (!isTableFormat(claimed)) return
  const text = start.toString('utf8', 0, 1024)
  if (stated === undefined && /^\s*(\[\s*)?\{\s*"/.test(text)) return
  refuseBinary(file, start)
  refuseLfsPointer(file, text)
  refuseWebPage(file, text)
  throw new InputError(
    `This is not ${TABLE_NAMES[claimed]} data: ${start.length === 0 ? 'the file is empty' : 'it does not start as that does'}.`,
    {
      location,
      fix: `Download or write the file again. If it has another format, name that: { format: 'csv' }.`,
      options: ['format'],
    },
  )
}

/** The rows of a Parquet or Arrow file. */
export async function* readTableFile(table: TableFile, context: RunContext): Chunks<Row> {
  const { name, slice } = table.file
  yield* tableRows(await openRuns(table, context), TABLE_NAMES[table.format], name, context, slice?.from)
}

async function openRuns(table: TableFile, context: RunContext): Promise<Iterable<RowRun> | AsyncIterable<RowRun>> {
  const { file, format, start, bytes, onRead } = table
  if (format === 'parquet') {
    const { parquetRuns } = await import('./parquet/read.js')
    return parquetRuns(await openStored(table), context, onRead, file.slice)
  }
  const { arrowRuns, fileMessages, streamMessages } = await import('./arrow/read.js')
  if (start.toString('latin1', 0, 6) === 'ARROW1')
    return arrowRuns(fileMessages(await openStored(table), onRead), context)
  const onOpenEnd = (): void =>
    context.faults.addFile(FILE_FAULTS.unfinished, {
      location: { file: file.name },
      note: 'it lacks the end marker of an Arrow stream',
    })
  return arrowRuns(streamMessages(bytes, onOpenEnd), context)
}

async function openStored({ file, handle, format }: TableFile): Promise<StoredFile> {
  const compression = await compressionOf(file, handle)
  if (!compression) return storedFile(file.name, handle)
  throw new InputError(
    `This ${TABLE_NAMES[format]} file is wrapped in ${compression}, so its footer cannot be reached.`,
    {
      location: { file: file.name },
      fix: 'Unpack it first. The format has compression of its own.',
    },
  )
}
