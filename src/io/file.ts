import { open } from 'node:fs/promises'
import type { RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { readBytes } from './bytes.js'
import { formatByName, tableByContent, type Format } from './detect.js'
import { unreadable, type DataFile } from './paths.js'
import { peek } from './peek.js'
import { checkFormat, readTableFile } from './table-file.js'
import { readSliceOfLines, readTextFile, type JsonReading, type TextFileOptions } from './text-file.js'

export interface FileOptions extends TextFileOptions {
  /** By default the content and the extension decide. */
  format?: Format
}

/** The values in one file: objects, or strings where the file is plain text. */
export async function* readFile(
  file: DataFile,
  options: FileOptions & JsonReading,
  context: RunContext,
  onRead: (bytes: number) => void,
): Chunks<unknown> {
  const path = await file.fetch(context.signal)
  const handle = await open(path).catch((error: unknown) => Promise.reject(unreadable(file.name, error)))
  const watch = (bytes: number): void => {
    context.signal?.throwIfAborted()
    onRead(bytes)
  }
  const readAgain = (): AsyncIterable<Buffer> => readBytes(file, handle, watch)
  try {
    const lines = file.slice?.lines
    if (lines) return yield* readSliceOfLines({ bytes: readAgain(), readAgain }, file.name, lines, options, context)
    const { head, all: bytes } = await peek(readAgain(), 1024)
    const start = Buffer.concat(head)
    const format = tableByContent(start, options.format ?? formatByName(file.name))
    checkFormat(file.name, start, format, options.format)
    yield* format
      ? readTableFile({ file, handle, format, start, bytes, onRead: watch }, context)
      : readTextFile({ start, bytes, readAgain }, file.name, options, context)
  } finally {
    await handle.close()
  }
}
