import { InputError } from '../../core/errors.js'
import { valuesAt, type OpenFile } from '../arrays/cursor.js'
import { expectAtLeast, expectSize } from '../arrays/errors.js'
import { widthOf } from '../arrays/values.js'
import { ensure } from '../damage.js'
import { agreedDtype, type FlatIds } from './flat.js'
import type { Shard } from './shard.js'

const HEADER = 1024

const SHARDS = new Map<number, { version: number; dtype: 'uint16' | 'uint32'; opener?: number }>([
  [20240520, { version: 1, dtype: 'uint16' }],
  [20240801, { version: 7, dtype: 'uint32', opener: 128000 }],
])

const OTHERS = new Map([
  [20240522, 'a multiple-choice evaluation'],
  [20240326, 'model weights'],
  [20240327, 'a debug state'],
  [20240328, 'a tokenizer'],
])

export function isLlmC(head: Buffer): boolean {
  return head.length >= 4 && (SHARDS.has(head.readInt32LE()) || OTHERS.has(head.readInt32LE()))
}

export function openLlmC(shard: Shard, file: OpenFile): FlatIds {
  expectAtLeast(file.name, file.size, HEADER, 'its header')
  const head = file.read(0, 12)
  const kind = SHARDS.get(head.readInt32LE())
  if (!kind) {
    const other = OTHERS.get(head.readInt32LE())
    throw new InputError(other ? `This file of llm.c holds ${other}, not tokens.` : 'This file has no llm.c header.', {
      location: { file: file.name },
      fix: other ? 'Name the shards with a pattern, such as data/*_train_*.bin.' : 'Leave the option format out.',
    })
  }
  ensure(head.readInt32LE(4) === kind.version, `The version is not ${kind.version}.`)
  const [dtype, tokens] = [agreedDtype(shard, kind.dtype), head.readUInt32LE(8)]
  expectSize(file.name, file.size, HEADER + tokens * widthOf(dtype), 'its header')
  return { dtype, tokens, opener: kind.opener, next: valuesAt(file, HEADER, dtype) }
}
