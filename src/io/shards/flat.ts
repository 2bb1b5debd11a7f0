import { InputError } from '../../core/errors.js'
import { figure } from '../../core/numbers.js'
import type { OpenFile } from '../arrays/cursor.js'
import { expectSize, Mismatch } from '../arrays/errors.js'
import { decodeValues, widthOf, type NextValues, type Room, type StoredDtype, type Values } from '../arrays/values.js'
import { PIECE, type Piece, type Shard } from './shard.js'

/** Ids that lie back to back. */
export interface FlatIds extends Pick<Piece, 'dtype' | 'parts' | 'opener' | 'chunks'> {
  tokens: number
  next: NextValues
  /** Where the parts end, a block at a time, and the file that says so. */
  index?: { name: string; ends: AsyncIterable<ArrayLike<number>> | Iterable<ArrayLike<number>> }
}

export const BLOCK = 2 ** 15

/** A column of an index, a block at a time. An index may be too large for memory. */
export function* blocksAt(file: OpenFile, start: number, count: number, dtype: StoredDtype): Generator<Values, void> {
  const width = widthOf(dtype)
  for (let at = 0; at < count; at += BLOCK)
    yield decodeValues(file.read(start + at * width, Math.min(BLOCK, count - at) * width), dtype)
}

export async function* flatPieces(
  file: string,
  flat: FlatIds,
  mask: OpenFile | undefined,
  room: Room | undefined,
): AsyncIterable<Piece> {
  const { tokens, dtype, parts, opener, chunks } = flat
  if (mask) expectSize(mask.name, mask.size, tokens, `one byte for each token of ${file}`)
  const blocks = checkedEnds(file, flat)
  let block: ArrayLike<number> | undefined = []
  let [at, taken] = [0, 0]
  try {
    do {
      const count = Math.min(PIECE, tokens - at)
      const ends: number[] = []
      while (block) {
        while (taken < block.length && block[taken]! <= at + count) ends.push(block[taken++]!)
        if (taken < block.length) break
        block = (await blocks.next()).value
        taken = 0
      }
      yield {
        ids: await flat.next(count, room),
        dtype,
        parts,
        ends,
        opener,
        chunks,
        lossMask: mask && decodeValues(mask.read(at, count), 'bool'),
      }
      at += count
    } while (at < tokens)
  } finally {
    // dolma's index is read from a file of its own, which this closes.
    await blocks.return(undefined)
  }
}

async function* checkedEnds(file: string, { index, tokens }: FlatIds): AsyncGenerator<ArrayLike<number>, undefined> {
  if (!index) return
  let [row, last] = [0, 0]
  for await (const block of index.ends) {
    for (let i = 0; i < block.length; i++, row++) {
      const end = block[i]!
      if (end < last || end > tokens) {
        const fault = end < last ? `before its start at ${figure(last)}` : `and the file has only ${figure(tokens)}`
        throw new Mismatch(`${index.name} ends this document at token ${figure(end)}, ${fault}.`, { file, row })
      }
      last = end
    }
    yield block
  }
  if (last < tokens)
    throw new Mismatch(`This file has ${figure(tokens)} tokens, and ${index.name} covers only ${figure(last)}.`, {
      file,
    })
}

/** The dtype that a file states, which the option must not contradict. */
export function agreedDtype<T extends StoredDtype>({ name, dtype }: Shard, stated: T): T {
  if (dtype === undefined || dtype === stated) return stated
  throw new Mismatch(
    `The ids are stored as ${stated}, but the option dtype is '${dtype}'.`,
    { file: name },
    'Leave the option out, or tokenize again.',
  )
}

export function askForDtype(file: string, why: string, more = ''): InputError {
  return new InputError(`${why}, so the width of an id is not known.`, {
    location: { file },
    fix: `Give the dtype that it was written with, as in shards(source, { dtype: 'uint16' }).${more}`,
    options: ['dtype'],
  })
}
