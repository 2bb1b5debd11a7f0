import type { LocalFile } from '../arrays/cursor.js'
import type { StoredDtype, Values } from '../arrays/values.js'

export const SHARD_FORMATS = [
  'megatron',
  'llm.c',
  'raw',
  'datatrove',
  'npy',
  'npz',
  'safetensors',
  'mds',
  'arrow',
  'parquet',
  'jsonl',
] as const
export type ShardFormat = (typeof SHARD_FORMATS)[number]

export const ID_DTYPES = ['uint8', 'int8', 'uint16', 'int16', 'uint32', 'int32', 'uint64', 'int64'] as const

export interface ShardSettings {
  /** By default the content decides, and the files beside it. `raw` is bare ids, as nanoGPT, dolma and OLMo write. */
  format?: ShardFormat
  /** Needed where nothing states it. Where something does, the two must agree. */
  dtype?: (typeof ID_DTYPES)[number]
  /** The array or column that holds the ids, if it has no usual name. */
  field?: string
}

/** All that it takes to read one shard, as plain JSON. */
export interface Shard extends LocalFile, ShardSettings {
  /** Megatron's `.idx`, datatrove's `.index` or dolma's `.csv.gz`. */
  index?: LocalFile
  /** One byte for each token. */
  lossMask?: LocalFile
  /** datatrove's, with the tokenizer as it was given to datatrove, if it was. */
  metadata?: LocalFile & { tokenizer: string | undefined; width: number; tokens: number }
  /** What the `index.json` of MDS says of it. Null if that does not list it. */
  listed?: { samples: number; bytes: number; hashes: Record<string, unknown> } | null
}

/** The next ids of a shard. */
export interface Piece {
  ids: Values
  dtype: StoredDtype
  lossMask?: Values
  /** What the shard divides its ids into, if anything. `rows` may be documents or packed, and a `matrix` is packed. */
  parts?: 'documents' | 'rows' | 'matrix'
  /** Where parts end in this piece, in tokens from the start of the shard. */
  ends: number[]
  /** The BOS id, where the layout divides documents with it and not with EOS. */
  opener?: number
  /** Every multiple of `size` ends a part, as after shuffling in chunks. Unless `isEvident`, that may be chance. */
  chunks?: { size: number; isEvident: boolean }
}

/** In tokens. */
export const PIECE = 2 ** 18
