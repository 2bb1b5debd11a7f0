// litdata's chunks start with a table of offsets, and what their items are is stated elsewhere.
import { readFile } from 'node:fs/promises'
import { basename } from 'node:path/posix'
import { InputError } from '../../core/errors.js'
import type { OpenFile } from '../arrays/cursor.js'
import type { DataFile } from '../paths.js'

function refusal(file: string): InputError {
  return new InputError('This is data of litdata, whose chunks are not bare ids, and are not read.', {
    location: { file },
    fix: "Open it with litdata.StreamingDataset in a function of your own, and check that with pythonLoader('file.py:function').",
  })
}

/** By its index, which also tells a chunk that is compressed. */
export async function refuseLitdata(file: DataFile, signal: AbortSignal | undefined): Promise<void> {
  if (!/^(index\.json|chunk-\d+-\d+.*\.bin)$/.test(basename(file.name))) return
  const index = await file.beside('index.json', signal)
  const text = index && (await readFile(await index.fetch(signal), 'utf8'))
  if (text?.includes('"chunk_bytes"')) throw refusal(file.name)
}

/** By its content: the number of items, and then offsets from the end of that table to the end of the file. */
export function refuseLitdataChunk(file: OpenFile): void {
  if (file.size < 12) return
  const integerAt = (offset: number): number => file.read(offset, 4).readUInt32LE()
  const tableEnd = 4 * (integerAt(0) + 2)
  if (tableEnd < file.size && integerAt(4) === tableEnd && integerAt(tableEnd - 4) === file.size)
    throw refusal(file.name)
}
