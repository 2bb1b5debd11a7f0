import { basename } from 'node:path/posix'
import { firstWhere } from '../../core/bisect.js'
import { InputError } from '../../core/errors.js'
import type { Faults, RowFault } from '../../core/faults.js'
import { figure } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import type { LocalFile, OpenFile } from '../arrays/cursor.js'
import { expectSize, Mismatch } from '../arrays/errors.js'
import { widthOf } from '../arrays/values.js'
import { readSideFile, type DataFile } from '../paths.js'
import { agreedDtype, askForDtype, blocksAt, type FlatIds } from './flat.js'
import { bareIds, refuseHalfWidth } from './headerless.js'
import type { Shard } from './shard.js'

export function openDatatrove(shard: Shard, file: OpenFile, index: OpenFile | undefined): FlatIds {
  if (index && index.size % 8 !== 0)
    throw new Mismatch(`This file is cut off: it ends at byte ${index.size}, inside an entry.`, { file: index.name })
  const indexed = index && (index.size === 0 ? 0 : Number(index.read(index.size - 8, 8).readBigUInt64LE()))
  const stated = shard.metadata
  const width = stated?.width ?? (indexed === undefined ? undefined : file.size > 3 * indexed ? 4 : 2)
  const found = width === undefined ? undefined : width === 4 ? 'uint32' : 'uint16'
  const dtype = stated ? agreedDtype(shard, found!) : (shard.dtype ?? found)
  if (!dtype) throw askForDtype(file.name, 'Neither an .index nor a .metadata lies beside this file')
  if (stated) expectSize(file.name, file.size, stated.tokens * widthOf(dtype), stated.name)
  if (index) expectSize(file.name, file.size, indexed! * widthOf(dtype), index.name)
  const flat = bareIds(file, dtype)
  refuseHalfWidth(file, dtype)
  if (!index) return flat
  return {
    ...flat,
    parts: 'documents',
    chunks: chunksOf(file.name, index, flat.tokens),
    index: { name: index.name, ends: blocksAt(index, 0, index.size / 8, 'uint64') },
  }
}

/**
 * `shuffle_chunk_size` cuts documents at each multiple of it, and lists those places as ends. Nothing states the size,
 * so this is the smallest one that fits the index. The whole file always does.
 */
function chunksOf(name: string, index: OpenFile, tokens: number): FlatIds['chunks'] {
  const parts = index.size / 8
  const counts = Array.from({ length: Math.floor(Math.sqrt(tokens)) }, (_, i) => i + 1).filter(
    (each) => tokens % each === 0,
  )
  const sizes = [...counts, ...counts.map((each) => tokens / each).reverse()].filter((size) => tokens / size <= parts)
  const size = sizes.find((each) => isEnd(index, each) && endsEveryMultiple(index, each, tokens))
  if (size === undefined) return undefined
  const chunks = tokens / size
  return { size, isEvident: name.endsWith('chunk_shuffled.ds') || (chunks > 2 && parts > chunks) }
}

function isEnd(index: OpenFile, token: number): boolean {
  const endOf = (part: number): number => Number(index.read(8 * part, 8).readBigUInt64LE())
  const part = firstWhere(0, index.size / 8, (each) => endOf(each) >= token)
  return part < index.size / 8 && endOf(part) === token
}

function endsEveryMultiple(index: OpenFile, size: number, tokens: number): boolean {
  let wanted = size
  if (size === tokens) return true
  for (const block of blocksAt(index, 0, index.size / 8, 'uint64')) {
    for (const end of block) {
      if (end > wanted) return false
      if (end === wanted) wanted += size
    }
  }
  return true
}

export async function readMetadata({ name, path }: LocalFile): Promise<NonNullable<Shard['metadata']>> {
  const text = await readSideFile(name, path)
  const [, tokenizer = '', width, tokens] = /^(.*)\|([24])\s*\n\s*(\d+)\s*\n/.exec(text.trimStart()) ?? []
  if (tokens) {
    const named = tokenizer.startsWith('Unknown Tokenizer') ? undefined : tokenizer
    return { name, path, tokenizer: named, width: Number(width), tokens: Number(tokens) }
  }
  throw new InputError('This is not what datatrove writes: "<tokenizer>|<2 or 4>", then the token count.', {
    location: { file: name },
    fix: 'Copy it again, or remove it: the .index says enough.',
  })
}

/** With `max_tokens_per_file`, datatrove opens the next file as soon as one is full, also after its last document. */
export async function isSpareShard({ name, metadata }: Shard): Promise<boolean> {
  const isLater = /\d{5}_(?!00000)\d{5}_(doc|chunk)_shuffled\.ds$/.test(name)
  return isLater && metadata?.tokens === 0
}

/**
 * The merger writes `000_x.ds`, `001_x.ds` and so on, and their total in `x.ds.metadata`. This gives those shards, if
 * `total` is such a file. `find` looks beside it.
 */
export async function mergedShards(
  total: DataFile,
  find: (name: string) => Promise<DataFile | undefined>,
  signal: AbortSignal | undefined,
): Promise<DataFile[]> {
  const nameOf = (number: number): string => `${String(number).padStart(3, '0')}_${basename(total.name, '.metadata')}`
  const shards: DataFile[] = []
  for (let next; (next = await find(nameOf(shards.length)));) shards.push(next)
  if (shards.length === 0) return []
  const { width, tokens } = await readMetadata({ name: total.name, path: await total.fetch(signal) })
  const found = Math.floor(shards.reduce((sum, { size }) => sum + size, 0) / width)
  if (found === tokens) return shards
  throw new InputError(
    `It counts ${figure(tokens)} tokens, and the shards from ${nameOf(0)} to ${nameOf(shards.length - 1)} hold ${figure(found)}.`,
    {
      location: { file: total.name },
      fix:
        found < tokens
          ? `Copy the shards again: one is cut off, or ${nameOf(shards.length)} is missing.`
          : 'Remove the shards that an earlier run left, or merge again into an empty folder.',
    },
  )
}

const OTHER_TOKENIZER: RowFault = {
  code: 'mixed-tokenizers',
  unit: 'shard',
  what: 'whose .metadata names another tokenizer than that of the first',
  cause: 'They come from different runs, so the same id means different tokens in them.',
  fix: "Tokenize them again with one tokenizer. If the names are two ways to one file, allow: ['mixed-tokenizers'].",
}

/** Gives a function to call with each shard of a source, in turn. */
export function watchTokenizers(faults: Faults): (shard: Shard) => Promise<void> {
  let first: { tokenizer: string; shard: string } | undefined
  return async ({ name, metadata }) => {
    const tokenizer = metadata?.tokenizer
    if (tokenizer === undefined) return
    first ??= { tokenizer, shard: name }
    if (tokenizer === first.tokenizer) return
    const evidence = { 'its tokenizer': quote(tokenizer), 'the first': quote(first.tokenizer) }
    faults.addFile(OTHER_TOKENIZER, { location: { file: name }, note: `unlike ${first.shard}`, evidence })
  }
}
