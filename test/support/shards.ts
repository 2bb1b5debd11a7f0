// Small writers of token files, for tests that run without Python.
import { shards } from 'vitest-llm-data'

const ARRAYS = { uint16: Uint16Array, int32: Int32Array, uint32: Uint32Array, float32: Float32Array, uint8: Uint8Array }

export function bytesOf(ids, dtype = 'uint16') {
  return Buffer.from((dtype === 'int64' ? BigInt64Array.from(ids, BigInt) : ARRAYS[dtype].from(ids)).buffer)
}

function endsOf(lists) {
  let total = 0
  return lists.map(({ length }) => (total += length))
}

/** `marks` is the document index. By default each sequence is a document. */
export function megatron(
  name,
  sequences,
  { dtype = 'uint16', code = 8, marks = [...sequences.keys(), sequences.length] } = {},
) {
  const starts = [0, ...endsOf(sequences)].slice(0, -1).map((tokens) => tokens * bytesOf([0], dtype).length)
  const index = Buffer.concat([
    Buffer.from('MMIDIDX\0\0'),
    bytesOf([1], 'int64'),
    Buffer.of(code),
    bytesOf([sequences.length, marks.length], 'int64'),
    bytesOf(
      sequences.map(({ length }) => length),
      'int32',
    ),
    bytesOf([...starts, ...marks], 'int64'),
  ])
  return { [`${name}.bin`]: bytesOf(sequences.flat(), dtype), [`${name}.idx`]: index }
}

export function llmC(ids, { magic = 20240520, version = 1, dtype = 'uint16' } = {}) {
  return Buffer.concat([bytesOf([magic, version, ids.length], 'int32'), Buffer.alloc(1012), bytesOf(ids, dtype)])
}

export function datatrove(name, documents, dtype = 'uint16') {
  return { [`${name}.ds`]: bytesOf(documents.flat(), dtype), [`${name}.ds.index`]: bytesOf(endsOf(documents), 'int64') }
}

export function dolmaRows(documents) {
  return endsOf(documents)
    .map((end, i) => `${end - documents[i].length},${end},"id, ${i}",a.jsonl,${i}\r\n`)
    .join('')
}

export function npy(ids, shape = [ids.length]) {
  const header = `{'descr': '<u2', 'fortran_order': False, 'shape': (${shape.join(', ')},), }`.padEnd(117)
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\0\x76\0${header}\n`, 'latin1'), bytesOf(ids)])
}

/** Every id, in order. Rows of one token leave none out: a shard's last id is the last of its targets. */
export async function idsIn(source, options = {}) {
  const ids: number[] = []
  let last
  for await (const { input_ids, targets } of shards(source, { sequenceLength: 1, batchSize: 50_000, ...options })) {
    for (const id of input_ids.data) ids.push(id)
    last = targets.data.at(-1)
  }
  return [...ids, last]
}
