import { letTimersRun, type RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { idsArray } from '../arrays/array.js'
import { OpenFiles, type LocalFile, type OpenFile } from '../arrays/cursor.js'
import { arrayFormatOf, headOf, readArrays, refusePickle, refuseStandIn, type ArrayFormat } from '../arrays/detect.js'
import { product, type Room } from '../arrays/values.js'
import { locateDamage } from '../damage.js'
import { formatByName, tableByContent } from '../detect.js'
import { openDatatrove } from './datatrove.js'
import { agreedDtype, BLOCK, flatPieces, type FlatIds } from './flat.js'
import { openRaw } from './headerless.js'
import { refuseLitdataChunk } from './litdata.js'
import { isLlmC, openLlmC } from './llm-c.js'
import { isMds, MDS_NAME, mdsPieces } from './mds.js'
import { openMegatron } from './megatron.js'
import { FIELD_OPTION, rowPieces } from './rows.js'
import type { Piece, Shard, ShardFormat } from './shard.js'

/** All ids of one shard, in order. Sizes are compared before the first piece, and an index as it is passed. */
export async function* readShard(shard: Shard, context: RunContext, room?: Room): AsyncIterable<Piece> {
  const files = new OpenFiles()
  async function open(local: LocalFile): Promise<OpenFile> {
    const file = await files.open(local)
    refuseStandIn(file)
    return file
  }
  let format = shard.format
  try {
    const file = await open(shard)
    format = formatOf(shard, file)
    for await (const piece of await piecesOf(shard, format, file, open, context, room)) {
      yield piece
      await letTimersRun(context.signal)
    }
  } catch (error) {
    context.signal?.throwIfAborted()
    throw locateDamage(error, format ?? 'token', { file: shard.name })
  } finally {
    await files.close()
  }
}

function formatOf(shard: Shard, file: OpenFile): ShardFormat {
  const { name, index, format } = shard
  const refuse = (problem: string, fix: string): InputError =>
    new InputError(problem, { location: { file: name }, fix })
  const head = headOf(file)
  // Ids of 16 bits can spell a short magic by chance, so an index beside the file counts for more.
  const indexed = index?.name.endsWith('.idx') ? 'megatron' : name.endsWith('.ds') ? 'datatrove' : undefined
  const table = shard.dtype && !formatByName(name) ? undefined : tableByContent(head)
  const proven = indexed ? undefined : (arrayFormatOf(file) ?? (isLlmC(head) ? 'llm.c' : isMds(file) ? 'mds' : table))
  if (format && proven && format !== proven)
    throw refuse(`This is ${proven} data, but the option format is '${format}'.`, 'Leave the option out.')
  if (!proven && !indexed) refusePickle(file, shard.dtype !== undefined)
  const named = MDS_NAME.test(name) ? 'mds' : formatByName(name)
  const found = format ?? proven ?? indexed ?? (named === 'json' ? 'jsonl' : named) ?? 'raw'
  if (found === 'text' || found === 'csv' || found === 'tsv')
    throw refuse('This is a text file, not a token shard.', 'Read text with corpus(source).')
  if (found === 'raw' && /\.(gz|zstd?|bz2|xz|zip|tar)$/i.test(name))
    throw refuse('This shard is compressed or archived.', 'Unpack it first, as its trainer needs too.')
  if (found === 'raw') refuseLitdataChunk(file)
  if (found === 'megatron' && indexed !== found) throw refuse('No .idx lies beside this file.', 'Copy it there.')
  return found
}

async function piecesOf(
  shard: Shard,
  format: ShardFormat,
  file: OpenFile,
  open: (file: LocalFile) => Promise<OpenFile>,
  context: RunContext,
  room: Room | undefined,
): Promise<AsyncIterable<Piece>> {
  const { index, lossMask } = shard
  const flat = async (ids: FlatIds): Promise<AsyncIterable<Piece>> =>
    flatPieces(file.name, ids, lossMask && (await open(lossMask)), room)
  switch (format) {
    case 'megatron':
      return flat(openMegatron(shard, file, await open(index!)))
    case 'llm.c':
      return flat(openLlmC(shard, file))
    case 'raw':
      return flat(openRaw(shard, file, context))
    case 'datatrove':
      return flat(openDatatrove(shard, file, index && (await open(index))))
    case 'npy':
    case 'npz':
    case 'safetensors':
      return flat(await openArray(shard, file, format))
    default:
      if (lossMask) {
        const location = { file: file.name }
        throw new InputError('A file of rows cannot take its loss mask from another.', {
          location,
          fix: 'Leave lossMasks out.',
        })
      }
      return format === 'mds' ? mdsPieces(shard, file) : rowPieces(shard, format, context)
  }
}

async function openArray(shard: Shard, file: OpenFile, format: ArrayFormat): Promise<FlatIds> {
  const array = idsArray(
    await readArrays(file, format),
    format === 'npy' ? undefined : shard.field,
    file.name,
    FIELD_OPTION,
  )
  const [tokens, width] = [product(array.shape), array.shape.at(-1)!]
  const flat = { dtype: agreedDtype(shard, array.dtype), tokens, next: await array.open() }
  if (tokens === width || tokens === 0 || width === 1) return flat
  function* ends(): Iterable<number[]> {
    for (let row = 0; row < tokens / width; row += BLOCK)
      yield Array.from({ length: Math.min(BLOCK, tokens / width - row) }, (_, i) => (row + i + 1) * width)
  }
  return { ...flat, parts: 'matrix', index: { name: 'its shape', ends: ends() } }
}
