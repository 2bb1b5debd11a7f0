import { closeSync, openSync, readdirSync, truncateSync, writeSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { batches, shards } from 'vitest-llm-data'
import { shardsOf } from '../../dist/src/batches/shards.js'
import { mergeShards } from '../../dist/src/checks/shards/merge.js'
import { scanShard } from '../../dist/src/checks/shards/scan.js'
import { createContext } from '../../dist/src/core/context.js'
import { startHub } from '../support/hub-server.ts'
import { codesOf, collect, failure, fileWith, folderWith, has, jsonLines, lastReport } from '../support/index.ts'
import { bytesOf, datatrove, dolmaRows, idsIn, llmC, megatron, npy } from '../support/shards.ts'

const IDS = { vocabularySize: 1000, eosId: 1 }
const U16 = { dtype: 'uint16' } as const
const documents = [
  [50, 60, 1],
  [70, 1],
  [80, 90, 100, 1],
]
const flat = documents.flat()
const dolma = (rows) => ({ 'a.npy': bytesOf(flat), 'a.csv.gz': gzipSync(rows) })
const rows = (lists) => ({ 'a.jsonl': jsonLines(lists.map((ids) => ({ input_ids: ids }))) })
const multimodal = megatron('a', documents)
multimodal['a.idx'] = Buffer.concat([multimodal['a.idx']!, Buffer.alloc(3)])

test.for([
  ['Megatron', megatron('a', documents)],
  ['Megatron, int32', megatron('a', documents, { dtype: 'int32', code: 4 })],
  ['Megatron, float32', megatron('a', documents, { dtype: 'float32', code: 7 })],
  ["gpt-neox's float32", megatron('a', documents, { dtype: 'float32', code: 6 })],
  ['Megatron, in sentences', megatron('a', [[50], [60, 1], ...documents.slice(1)], { marks: [0, 2, 3, 4] })],
  ['Megatron, multimodal', multimodal],
  ['llm.c', { 'a.bin': llmC(flat) }],
  ['llm.c, Llama 3', { a: llmC(flat, { magic: 20240801, version: 7, dtype: 'uint32' }) }],
  ['nanoGPT', { 'train.bin': bytesOf(flat), 'meta.pkl': 'x', 'prepare.py': 'x' }, U16],
  ['dolma', dolma(dolmaRows(documents)), U16],
  ['datatrove, without metadata', datatrove('a', documents, 'uint32')],
  ['NumPy, under another name', { 'a.bin': npy(flat) }],
  ['JSON Lines', rows(documents)],
] as [string, object, object?][])('%s', async ([, files, options]) => {
  const folder = folderWith(files)
  expect(await idsIn(folder, options)).toEqual(flat)
  await expect(shards(folder, options)).toHaveSoundShards({ ...IDS, documents: 3, tokens: 9, strict: true })
})

test('rows stay inside a shard, batches run on, and what fills no row is noted', async ({ task }) => {
  const read = shards(folderWith({ 'a.npy': npy(flat), 'b.npy': npy([2, 3, 4, 5, 6]) }), {
    sequenceLength: 3,
    batchSize: 3,
  })
  const [{ input_ids, targets }] = (await collect(read)) as [{ input_ids; targets }]
  expect([[...input_ids.data], input_ids.dims]).toEqual([
    [50, 60, 1, 70, 1, 80, 2, 3, 4],
    [3, 3],
  ])
  expect([...targets.data]).toEqual([60, 1, 70, 1, 80, 90, 3, 4, 5])
  await expect(read).toHaveBatchShape({ shape: [3, 3] })
  expect(lastReport(task).notes[0]).toContain('3 tokens at the ends of shards')
})

test('a shard that is there twice repeats its rows', async () => {
  const ids = Array.from({ length: 257 }, (_, i) => i + 2)
  const folder = folderWith({ 'a.npy': npy(ids), 'b.npy': npy(ids) })
  await expect(shards(`${folder}/a.npy`, { sequenceLength: 64 })).toHaveNoRepeatedSequences()
  const twice = shards(folder, { sequenceLength: 64, batchSize: 4 })
  expect(await failure(expect(twice).toHaveNoRepeatedSequences())).toContain('at <tmp>/b.npy, batch 1, row 0')
})

test.runIf(process.platform === 'linux')("a reading that stops early closes dolma's index", async () => {
  // Longer than the first piece that is read, so that the index is still in use.
  const length = 2 ** 18 + 1
  const folder = folderWith({
    'a.npy': Buffer.alloc(2 * length, 1),
    'a.csv.gz': gzipSync(`0,${length},a,a.jsonl,0\n`),
  })
  const before = readdirSync('/dev/fd').length
  await collect(shards(folder, U16).take(1))
  expect(readdirSync('/dev/fd')).toHaveLength(before)
})

test("OLMo's label masks", async () => {
  const folder = folderWith({
    'ids.npy': bytesOf([5, 6, 7, 1]),
    'mask.npy': Buffer.of(0, 0, 1, 1),
    'short.npy': Buffer.of(1),
  })
  const read = (mask) =>
    collect(shards(`${folder}/ids.npy`, { ...U16, sequenceLength: 3, lossMasks: `${folder}/${mask}` }))
  expect([...(await read('mask.npy'))[0]!.loss_mask!.data]).toEqual([0, 1, 1])
  expect(await failure(read('short.npy'))).toContain('<tmp>/short.npy: This file is cut off')
  expect(await failure(read('*'))).toContain('lossMasks names 3 files')
})

test('on the Hub, an index is found beside its shard', async () => {
  await startHub({ ...megatron('m/a', documents), ...datatrove('d/a', documents), 'README.md': '' })
  for (const path of ['m', 'm/*.bin', 'm/a.idx', 'd/a.ds', 'd/*'])
    expect(await idsIn(`hf://datasets/org/name/${path}`, { expect: { files: 1 } })).toEqual(flat)
})

const changed = (files, name, change) => {
  change(files[name])
  return files
}
const wide = Array.from({ length: 100 }, (_, i) => (i % 10 === 9 ? 1 : 100 + i))

test.for([
  ['a.bin: This file is cut off: it has 16 bytes', { ...megatron('a', documents), 'a.bin': bytesOf(flat.slice(1)) }],
  ['a.bin: This file is too long', { ...megatron('a', documents), 'a.bin': bytesOf([...flat, 1]) }],
  ['a.idx, row 1: Sequence 1 points to byte 8', changed(megatron('a', documents), 'a.idx', (index) => (index[54] = 8))],
  ['a.idx, row 1: The document index is out of order', megatron('a', documents, { marks: [0, 2, 1, 3] })],
  ['a.idx, row 2: The documents hold only 2 of 3', megatron('a', documents, { marks: [0, 1, 2] })],
  [
    "a.bin: The ids are stored as uint16, but the option dtype is 'int32'",
    megatron('a', documents),
    { dtype: 'int32' },
  ],
  ['a.bin: This file is cut off: it has 1,040 bytes', { 'a.bin': llmC(flat).subarray(0, -2) }],
  ['a.bin: Its 17 bytes are no whole number', { 'a.bin': bytesOf(flat).subarray(1) }, U16],
  ['a.bin: Read as uint16, every second id is 0', { 'a.bin': bytesOf(wide, 'uint32') }, U16],
  ['a.bin: Read as int32, every second id is 0', { 'a.bin': bytesOf(wide, 'int64') }, { dtype: 'int32' }],
  ['a.ds: Read as uint16, every second', { ...datatrove('a', [wide]), 'a.ds': bytesOf(wide.slice(50), 'uint32') }],
  [
    'a.ds, row 1: <tmp>/a.ds.index ends this document at token 2',
    { ...datatrove('a', documents), 'a.ds.index': bytesOf([3, 2, 9], 'int64') },
  ],
  ['a.ds: This file is cut off', { ...datatrove('a', documents), 'a.ds.metadata': 'gpt2|2\n10\n10 T' }],
  ['a.npy: This file has 9 tokens, and <tmp>/a.csv.gz covers only 5', dolma(dolmaRows(documents.slice(0, 2))), U16],
  ['a.csv.gz:2: This document starts at token 4', dolma('0,3,a,b,0\n4,9,a,b,1\n'), U16],
  ['a.npy: This file is cut off', { 'a.npy': npy(flat, [10]) }],
] as [string, object, object?][])(
  'a mismatch stops reading, and is a finding: %s',
  async ([message, files, options], { task }) => {
    const folder = folderWith(files)
    expect(await failure(idsIn(folder, options))).toContain(`<tmp>/${message}`)
    expect(await failure(expect(shards(folder, options)).toHaveSoundShards(IDS))).toContain(`at <tmp>/${message}`)
    expect(codesOf(task)).toEqual({ 'shard-index-mismatch': 1 })
  },
)

test('every cut of a Megatron pair is a located error', async () => {
  const files = megatron('a', documents)
  for (const [name, bytes] of Object.entries(files))
    for (let size = 0; size < bytes.length; size++)
      expect(await failure(idsIn(folderWith({ ...files, [name]: bytes.subarray(0, size) })))).toContain(
        `${name}: This file is cut off`,
      )
})

test.for([
  [
    "Give the dtype that it was written with, as in shards(source, { dtype: 'uint16' }). If it is from Megatron",
    { 'a.bin': bytesOf(flat) },
  ],
  ['It describes a.bin, which is missing', { 'a.idx': megatron('a', documents)['a.idx'] }],
  ['the older index', { 'a.bin': '', 'a.idx': 'TNTIDX\0\0' }],
  ['holds model weights', { 'a.bin': llmC(flat, { magic: 20240326 }) }],
  ["This is llm.c data, but the option format is 'raw'", { 'a.bin': llmC(flat) }, { ...U16, format: 'raw' }],
  ['Git LFS pointer', { 'a.bin': 'version https://git-lfs.github.com/spec/v1\n' }, U16],
  ['compressed or archived', { 'a.bin.gz': gzipSync(bytesOf(flat)) }, U16],
  ['several splits: train, val', { 'train.bin': bytesOf(flat), 'val.bin': bytesOf(flat) }, U16],
  [
    'a.jsonl:2, position 1: This id is null',
    rows([
      [5, 1],
      [5, null],
    ]),
  ],
  ['No field is known to hold token ids', { 'a.jsonl': jsonLines([{ a: [1], b: [2] }]) }],
  ['hold no token', { 'a.bin': '' }, U16],
] as [string, object, object?][])('unreadable input throws, also under not: %s', async ([message, files, options]) => {
  expect(await failure(expect(shards(folderWith(files), options)).not.toHaveSoundShards(IDS))).toContain(message)
})

test('bare ids that start as a pickle or as gzip does are read', async () => {
  for (const ids of [
    [0x0280, 5, 0x2e00],
    [0x8b1f, 8, 1],
  ])
    expect(await idsIn(fileWith('a.bin', bytesOf(ids)), U16)).toEqual(ids)
})

test('misuse throws', async () => {
  const read = shards(fileWith('a.npy', npy(flat)))
  expect(() => shards([flat] as never)).toThrow('the source must be a path')
  expect(() => batches([{ x: [1] }], { batchSize: 2 })).toThrow('names files')
  expect(await failure(collect(read))).toContain('has 9 tokens, and one row takes 1,025')
  expect(await failure(collect(batches(fileWith('a.bin', bytesOf(flat)))))).toContain('shards(source)')
  expect(await failure(expect(read.take(1)).toHaveSoundShards(IDS))).toContain('without take')
  expect(await failure(expect(read).toHaveSoundShards({ vocabularySize: 5 } as never))).toContain('EOS id is not known')
})

const llama = { magic: 20240801, version: 7, dtype: 'uint32' }
test.for([
  ['no end tokens', megatron('a', [[5, 6], [7], [8, 1]]), { 'document-end-missing': 2 }],
  [
    'a delimiter before each document',
    megatron('a', [
      [1, 5, 6],
      [1, 7],
    ]),
    {},
  ],
  ['empty documents', megatron('a', [[5, 1], [1], []]), { 'empty-document': 2 }],
  [
    'negative and great ids',
    megatron(
      'a',
      [
        [-1, 1000, 1],
        [999, 1],
        [1000, 1],
      ],
      { dtype: 'int32', code: 4 },
    ),
    { 'id-out-of-range': 2 },
  ],
  ['an id that is not whole', megatron('a', [[5.5, 1]], { dtype: 'float32', code: 7 }), { 'id-out-of-range': 1 }],
  [
    'ids whose lower 32 bits look valid',
    megatron(
      'a',
      [
        [2 ** 32 + 5, 1],
        [5, 2 ** 32 + 1, 1],
        [-(2 ** 32), 1],
        [5, 1],
      ],
      { dtype: 'int64', code: 5 },
    ),
    { 'id-out-of-range': 3 },
  ],
  ['the greatest id of 32 bits', datatrove('a', [[5, 6, 7, 2 ** 32 - 1, 8, 1]], 'uint32'), { 'id-out-of-range': 1 }],
  ['doubled end tokens', { 'a.npy': npy([5, 1, 1, 6, 1, 1, 1]) }, { 'empty-document': 3 }],
  ['rows padded with EOS', { 'a.npy': npy([5, 1, 1, 1, 6, 1, 7, 8], [2, 4]) }, {}],
  ['doubled inside a row', { 'a.npy': npy([5, 1, 1, 6, 6, 1, 7, 8], [2, 4]) }, { 'empty-document': 1 }],
  ['no delimiter at all', { 'a.npy': npy([5, 6]) }, { 'document-end-missing': 1 }],
  ['no delimiter, on purpose', { 'a.npy': npy([5, 6]) }, {}, { eosId: null }],
  ['a short last shard inside a document', { 'a.npy': npy([5, 1, 6]), 'b.npy': npy([7, 8]) }, {}],
  [
    'packed rows',
    rows([
      [5, 1, 6],
      [7, 8, 9],
      [1, 5],
    ]),
    {},
  ],
  [
    'the same rows as documents',
    rows([
      [5, 1, 6],
      [7, 8, 9],
      [1, 5],
    ]),
    { 'document-end-missing': 3 },
    { packed: false },
  ],
  ['an untrained end cut off', { ...datatrove('a', [[5, 1], [6]]), 'a.ds.loss': Buffer.of(1, 1, 1) }, {}],
  [
    'a loss mask, and no end at all',
    { ...datatrove('a', [[5], [6]]), 'a.ds.loss': Buffer.of(1, 1) },
    { 'document-end-missing': 2 },
  ],
  [
    "Llama 3's BOS in llm.c",
    { 'a.bin': llmC([128000, 5, 128000, 6], llama) },
    {},
    { vocabularySize: 128256, eosId: 128001, documents: 2 },
  ],
  ['exactly 65,536 tokens', megatron('a', documents), {}, { vocabularySize: 65_536 }],
  ['one more', megatron('a', documents), { 'dtype-too-narrow': 1 }, { vocabularySize: 65_537 }],
  ['another count', megatron('a', documents), { 'shard-index-mismatch': 1 }, { documents: [4, 9] }],
  ['a tolerated share', megatron('a', [[5], [6, 1]]), {}, { tolerate: { 'document-end-missing': 0.5 } }],
] as [string, object, object, object?][])('findings: %s', async ([, files, codes, options], { task }) => {
  const assertion = expect(shards(folderWith(files)))
  await (Object.keys(codes).length > 0 ? assertion.not : assertion).toHaveSoundShards({ ...IDS, ...options })
  expect(codesOf(task)).toEqual(codes)
})

test('with redact, no id is shown', async () => {
  const read = shards(folderWith(megatron('a', [[777, 54321], [888]])))
  expect(await failure(expect(read).toHaveSoundShards({ ...IDS, redact: true }))).not.toMatch(/777|54,?321|888/)
})

test('documents that span pieces and blocks of the index are counted and located', async ({ task }) => {
  const many = Array.from({ length: 70_000 }, (_, i) => [...Array.from({ length: 1 + (i % 13) }, () => 20), 1])
  many[69_000] = [5, 6, 2000]
  for (const files of [megatron('a', many), datatrove('a', many)]) {
    await expect(shards(folderWith(files))).not.toHaveSoundShards({
      ...IDS,
      documents: 70_000,
      tokens: many.flat().length,
    })
    expect(codesOf(task)).toEqual({ 'id-out-of-range': 1, 'document-end-missing': 1 })
    expect(lastReport(task).findings[0].cases[0].location).toMatchObject({ row: 69_000, position: 2 })
  }
})

test('shards and their results survive JSON, so each can be scanned elsewhere', async ({ task }) => {
  const read = shards(
    folderWith({ ...megatron('a', [[5, 2000], [1]]), ...datatrove('b', [[5, 1], [6]]), 'c.npy': npy([1], [2]) }),
  )
  const sent = (value) => JSON.parse(JSON.stringify(value))
  const source = shardsOf('test', read)
  const results = await Promise.all(
    (await collect(source.list(createContext()))).map((shard) => scanShard(sent(shard), IDS)),
  )
  await expect(read).not.toHaveSoundShards(IDS)
  const { findings, ...merged } = sent(mergeShards(sent(results), IDS, source.description))
  expect(lastReport(task)).toMatchObject({
    ...merged,
    findings: findings.map(({ places: _places, ...found }) => found),
  })
  expect(codesOf(task)).toEqual({
    'shard-index-mismatch': 1,
    'id-out-of-range': 1,
    'document-end-missing': 2,
    'empty-document': 1,
  })
})

// Windows would write all the zeros.
test.skipIf(!has.slow || process.platform === 'win32')(
  'a shard of over 4 GB',
  { timeout: 120_000 },
  async ({ task }) => {
    const tokens = 2 ** 30 + 10
    const files = megatron('a', [[0], [5, 2000, 1]], { dtype: 'int32', code: 4 })
    files['a.idx']!.writeInt32LE(tokens - 3, 34)
    files['a.idx']!.writeBigInt64LE(BigInt(4 * (tokens - 3)), 50)
    const folder = folderWith(files)
    truncateSync(`${folder}/a.bin`, 4)
    const file = openSync(`${folder}/a.bin`, 'r+')
    writeSync(file, bytesOf([1, 5, 2000, 1], 'int32'), 0, 16, 4 * (tokens - 4))
    closeSync(file)
    await expect(shards(folder)).not.toHaveSoundShards({ ...IDS, tokens })
    expect(lastReport(task).findings).toMatchObject([
      { code: 'id-out-of-range', cases: [{ location: { row: 1, position: 1 } }] },
      { code: 'unfilled-shard', cases: [{ location: { position: 0 } }] },
    ])
  },
)

test('shards are refused where only a trainer could say whether documents are kept apart', async () => {
  const data = shards(folderWith(megatron('a', [[5, 6, 1]])), { sequenceLength: 2 })
  expect(await failure(expect(data).toKeepDocumentsApart({ eosId: 1 }))).toContain('a shard stores no positions')
})
