import { open, type FileHandle } from 'node:fs/promises'
import { compressionOf, readBytes } from './bytes.js'
import { formatByName, tableByContent } from './detect.js'
import type { FileOptions } from './file.js'
import type { DataFile, Slice } from './paths.js'
import { peek } from './peek.js'
import { checkFormat } from './table-file.js'
import { storedFile } from './tables/stored.js'
import { formatOfLines } from './text-file.js'

const BLOCK = 2 ** 20
const [LF, CR, BRACE, BYTE_ORDER_MARK] = [0x0a, 0x0d, 0x7b, 0xef]
/** So many rows at the start of a file tell its kind, so they stay together. */
const FIRST_LINES = 20
/** Whoever reads a later slice of a row group has to decode the earlier ones too. */
const MOST_IN_A_GROUP = 4

export interface Cutting {
  /** About how much of the stored file goes into a slice. */
  bytes: number
  /** How many will be read at a time. */
  threads: number
}

/**
 * Divides a file of lines or a Parquet file. Any other is one part, and so is one that its reader will refuse: for
 * those it gives undefined.
 */
export async function* slicesOf(
  file: DataFile,
  path: string,
  options: FileOptions,
  cutting: Cutting,
): AsyncIterable<Slice | undefined> {
  const handle = await open(path).catch(() => undefined)
  try {
    const slices = handle && (await divide(file, handle, options, cutting).catch(() => undefined))
    yield* slices ?? [undefined]
  } finally {
    await handle?.close()
  }
}

async function divide(
  file: DataFile,
  handle: FileHandle,
  options: FileOptions,
  cutting: Cutting,
): Promise<Slice[] | AsyncIterable<Slice | undefined> | undefined> {
  const { size } = await handle.stat()
  if (size < 1.5 * cutting.bytes || (await compressionOf(file, handle))) return undefined
  const readAgain = (): AsyncIterable<Buffer> => readBytes(file, handle, () => {})
  const { head, all: bytes } = await peek(readAgain(), 1024)
  const start = Buffer.concat(head)
  const table = tableByContent(start, options.format ?? formatByName(file.name))
  checkFormat(file.name, start, table, options.format)
  if (table === 'parquet') {
    const { parquetGroups } = await import('./parquet/read.js')
    return ofRowGroups(parquetGroups(storedFile(file.name, handle)), size, cutting)
  }
  const format = table ? undefined : await formatOfLines({ start, bytes, readAgain }, file.name, options)
  return format && ofLines(handle, format, size / Math.round(size / cutting.bytes))
}

function ofRowGroups(groups: number[], size: number, { bytes, threads }: Cutting): Slice[] {
  const total = groups.reduce((sum, rows) => sum + rows, 0)
  const wanted = Math.max(FIRST_LINES, (total * bytes) / size)
  const starts = [0]
  let start = 0
  for (const rows of groups) {
    const pieces = groups.length >= 2 * threads ? 1 : Math.min(MOST_IN_A_GROUP, threads, Math.floor(rows / wanted))
    if (start - starts.at(-1)! >= wanted && rows > 0) starts.push(start)
    for (let piece = 1; piece < pieces; piece++) starts.push(start + Math.floor((rows * piece) / pieces))
    start += rows
  }
  return starts.map((from, i) => ({ from, to: starts[i + 1] }))
}

/** It counts the lines as their reader does, for which a lone CR ends one too. */
async function* ofLines(handle: FileHandle, format: 'jsonl' | 'text', bytes: number): AsyncIterable<Slice | undefined> {
  // One byte more shows how the next line starts.
  const buffer = Buffer.allocUnsafe(BLOCK + 1)
  let [from, first, line] = [0, 1, 1]
  for (let offset = 0; ; offset += BLOCK) {
    const block = buffer.subarray(0, (await handle.read(buffer, 0, BLOCK + 1, offset)).bytesRead)
    const length = Math.min(block.length, BLOCK)
    let nextReturn = block.indexOf(CR)
    const passReturns = (until: number): void => {
      for (; nextReturn !== -1 && nextReturn < until; nextReturn = block.indexOf(CR, nextReturn + 1))
        if (block[nextReturn + 1] !== LF) line++
    }
    for (let at = block.indexOf(LF); at !== -1 && at < length; at = block.indexOf(LF, at + 1)) {
      line++
      const [to, next] = [offset + at + 1, block[at + 1]]
      if (to - from < bytes || line <= FIRST_LINES || next === undefined) continue
      // A decoder would drop a byte order mark at its start, and a file of one object is read in another way.
      if (format === 'jsonl' ? next !== BRACE : next === BYTE_ORDER_MARK) continue
      passReturns(at)
      yield { from, to, lines: { format, first } }
      ;[from, first] = [to, line]
    }
    passReturns(length)
    if (block.length <= BLOCK) return yield from === 0 ? undefined : { from, lines: { format, first } }
  }
}
