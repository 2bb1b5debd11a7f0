import { cpSync, readFileSync, rmSync } from 'node:fs'
import { basename } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { batches, shards } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import {
  collect,
  errorCodesOf,
  failure,
  folderWith,
  has,
  lastReport,
  PYTHON,
  python,
  replaceFile,
  run,
  SHARED,
  tidy,
} from '../support/index.ts'
import { idsIn } from '../support/shards.ts'

const IDS = { vocabularySize: 2000, eosId: 1 }
const ROUNDS = Number(process.env.DAMAGE_ROUNDS ?? 12)
const random = seededRandom(6)
const below = (limit) => Math.floor(random() * limit)
// 47 documents of 2 to 48 tokens and one of 25 make 1,200.
const lengths = [...Array.from({ length: 47 }, (_, i) => i + 2), 25]
const documents = lengths.map((length) => [...Array.from({ length: length - 1 }, () => 2 + below(1998)), 1])
const flat = documents.flat()

describe.skipIf(!has.slow)('written by the real libraries', () => {
  const folder = folderWith()
  beforeAll(async () => {
    const { status, stderr } = await run(PYTHON, ['test/batches/write_shards.py', folder], {
      input: JSON.stringify(documents),
    })
    if (status !== 0) throw new Error(stderr)
  }, 180_000)

  test.for([
    ...['u2', 'i2', 'u4', 'i4', 'i8', 'u8', 'f2', 'f4', 'f8'].map((type) => [`little-${type}.npy`]),
    ...['big-u2', 'big-i4', 'big-i8', 'version-2', 'version-3', 'matrix', 'fortran'].map((name) => [`${name}.npy`]),
    ...['unnamed', 'stored', 'packed', 'odd-names', 'zip64', 'packed-zip64'].map((name) => [`${name}.npz`]),
    ...['zstd', 'gz', 'br', 'bz2', 'snappy', 'any', 'fixed', 'json'].map((name) => [`mds-${name}`]),
    ...[
      'a.safetensors',
      'b.safetensors',
      'trove-2',
      'trove-4/*',
      'a.parquet',
      'a.jsonl',
      'uint16.arrow',
      'int64.arrow',
    ].map((name) => [name]),
    ['mds-bytes', { dtype: 'int64' }],
    ['saved', { split: 'train' }],
  ] as [string, object?][])('%s reads back id for id, and is sound', async ([name, options]) => {
    expect(await idsIn(`${folder}/${name}`, options)).toEqual(flat)
    await expect(shards(`${folder}/${name}`, options)).toHaveSoundShards({
      ...IDS,
      documents: 48,
      tokens: 1200,
      strict: true,
    })
  })

  test("datatrove's loss mask goes with the targets", async () => {
    const [batch] = await collect(shards(`${folder}/trove-2`, { sequenceLength: 100, batchSize: 20 }))
    expect([...batch!.loss_mask!.data]).toEqual(flat.slice(1, 1101).map((id) => id % 2))
  })

  test('the dtype of an Arrow column is judged, and a null in it is located', async () => {
    const check = (name) =>
      failure(expect(shards(`${folder}/${name}`)).toHaveSoundShards({ vocabularySize: 70_000, eosId: 1 }))
    expect(await check('uint16.arrow')).toContain('dtype-too-narrow')
    expect(await check('binary.arrow')).toContain('not a list')
    expect(await check('null.arrow')).toContain('null.arrow, row 1, position 1: This id is null')
  })

  test.for(['sha1', 'sha3_256', 'blake2b', 'xxh32', 'xxh64'])(
    'MDS with one changed id fails its %s hash',
    async (name) => {
      await expect(shards(`${folder}/mds-${name}`)).toHaveSoundShards(IDS)
      const copy = folderWith()
      cpSync(`${folder}/mds-${name}`, copy, { recursive: true })
      const bytes = readFileSync(`${copy}/shard.00000.mds`)
      bytes[bytes.length - 9]! ^= 1
      replaceFile(`${copy}/shard.00000.mds`, bytes)
      expect(await failure(expect(shards(copy)).toHaveSoundShards(IDS))).toContain(`Its ${name} hash is not the one`)
    },
  )

  test('MDS of several shards, one of them missing or left over', async () => {
    for (const source of ['', '/*', '/index.json'])
      await expect(shards(`${folder}/mds-several${source}`)).toHaveSoundShards({ ...IDS, documents: 48, tokens: 1200 })
    const copy = folderWith()
    cpSync(`${folder}/mds-several`, copy, { recursive: true })
    cpSync(`${copy}/shard.00001.mds`, `${copy}/shard.00099.mds`)
    expect(await failure(idsIn(copy))).toContain('<tmp>/shard.00099.mds: The index.json beside it does not list')
    rmSync(`${copy}/shard.00001.mds`)
    expect(await failure(idsIn(copy))).toContain('<tmp>/index.json: It describes shard.00001.mds, which is missing')
    expect(await failure(idsIn(`${folder}/mds-bytes`))).toContain('Give the dtype')
  })

  test.for(['objects.npy', 'a.pkl', 'a.pt', 'torch.bin', 'old-torch.bin', 'mds-pkl'])('%s is refused', async (name) => {
    const path = `${folder}/${name}`
    const handles = [shards(path), shards(path, { dtype: 'uint16' }), ...(name === 'mds-pkl' ? [] : [batches(path)])]
    for (const handle of handles)
      expect(await failure(collect<object>(handle))).toMatch(/a Python pickle.*\nFix: .*pythonLoader/)
  })

  test.for(['stored.npz', 'deflated.npz', 'a.safetensors', 'a.parquet', 'a.jsonl', 'saved/train'])(
    'batches from %s',
    async (name, { task }) => {
      const read = batches(`${folder}/${name}`)
      await expect(read).toHaveShiftConsistency()
      await expect(read).toHaveTokenIdsInRange({ vocabularySize: 2000 })
      await expect(read).not.toHaveTokenIdsInRange({ vocabularySize: 1900 })
      expect(errorCodesOf(task)).toEqual(['id-out-of-range'])
    },
  )

  test('a matrix is one batch or is cut, three axes are batches, and a vector is a row', async () => {
    const shapes = async (name, options?) =>
      (await collect(batches(`${folder}/${name}`, options))).map(
        ({ input_ids }) => (input_ids as { dims: number[] }).dims,
      )
    expect(await shapes('a.safetensors')).toEqual([[150, 8]])
    expect((await shapes('matrix.npy', { batchSize: 100 })).join(' ')).toBe('100,8 50,8')
    expect(await shapes('fortran.npy')).toEqual(Array.from({ length: 50 }, () => [3, 8]))
    expect(await shapes('unnamed.npz')).toEqual([[1200]])
    const read = await collect(batches(`${folder}/deflated.npz`, { batchSize: 7 }))
    expect(read.flatMap(({ y }) => [...(y as { data: number[] }).data])).toEqual(flat.filter((_, i) => i % 8 > 0))
    expect(read.at(-1)!.step).toBe(3)
    await expect(batches(`${folder}/b.safetensors`)).toHaveBatchShape({ dtype: 'uint16' })
  })

  test('an archive that is cut off, or that counts too few arrays, says so', async () => {
    const bytes = readFileSync(`${folder}/stored.npz`)
    const read = (content: Buffer) => failure(collect(batches(`${folderWith({ 'a.npz': content })}/a.npz`)))
    expect(await read(bytes.subarray(0, -30))).toContain('a.npz: This file is cut off: the directory that ends a ZIP')
    bytes.writeUInt16LE(2, bytes.length - 12)
    expect(await read(bytes)).toContain('The directory has more entries than it counts.')
  })

  const DAMAGED = [
    'little-u2.npy',
    'fortran.npy',
    'unnamed.npz',
    'packed.npz',
    'b.safetensors',
    'a.parquet',
    'int64.arrow',
    ...['0.ds', '0.ds.index', '0.ds.loss'].map((name) => `trove-4/${name}`),
    ...['zstd', 'gz', 'br', 'bz2', 'snappy'].map((name) => `mds-${name}/shard.00000.mds.${name}`),
    'mds-any/shard.00000.mds',
  ]
  test.for(DAMAGED)('%s: every cut is a located error, and no corruption a crash', async (name) => {
    const whole = readFileSync(`${folder}/${name}`)
    const copy = folderWith()
    // MDS is copied without its index.json, whose sizes would give every cut away.
    if (name.startsWith('trove')) cpSync(`${folder}/trove-4`, copy, { recursive: true })
    const located = /^<tmp>\/[\w.-]+(, row \d+)?(, position \d+)?: /
    for (let round = 0; round < ROUNDS; round++) {
      replaceFile(
        `${copy}/${basename(name)}`,
        whole.subarray(0, round < 3 ? whole.length - 1 - round : 1 + below(whole.length - 1)),
      )
      expect(await failure(idsIn(copy))).toMatch(located)
      const changed = Buffer.from(whole)
      changed[below(round % 2 ? whole.length : 300)]! ^= 1 + below(255)
      replaceFile(`${copy}/${basename(name)}`, changed)
      const ids = await idsIn(copy).catch((error) => expect(tidy(error.message)).toMatch(located))
      if (Array.isArray(ids) && /\.(npz|gz|bz2)$/.test(name)) expect(ids).toEqual(flat)
    }
  })
})

describe.skipIf(!has.shared)('real shards', () => {
  const MEGATRON = `${SHARED}/data/formats/megatron/meg-gpt2-openwebtext_text_document`
  const OLMO = `${SHARED}/data/formats/olmo`

  test.skipIf(!has.python)('read as NumPy reads them', async () => {
    const paths = [`${MEGATRON}.bin`, `${OLMO}/sample-tokens.npy`, `${OLMO}/minimal_data.npy`]
    const expected = await python(
      `import numpy as np
result = [a.ravel().tolist() for a in (np.fromfile(data[0], "<u2"), np.fromfile(data[1], "<u2"), np.load(data[2]))]`,
      paths,
    )
    for (const [i, path] of paths.entries())
      expect((await idsIn(path, i === 1 ? { dtype: 'uint16' } : {})).join() === expected[i].join(), path).toBe(true)
  })

  test("Megatron's is sound, and passes the batch matchers", async ({ task }) => {
    const ids = { vocabularySize: 5000, eosId: 4999 }
    await expect(shards(MEGATRON)).toHaveSoundShards({ ...ids, documents: 1000, tokens: 1_361_845, strict: true })
    expect(lastReport(task).checked).toBe(1000)
    const read = shards(MEGATRON, { sequenceLength: 512, batchSize: 4 })
    await expect(read).toHaveBatchShape({ shape: [4, 512], dtype: 'uint16' })
    await expect(read).toHaveTokenIdsInRange({ vocabularySize: 5000 })
    await expect(read).toHaveEosRatioWithin([0.00073, 0.00074], { eosId: 4999 })
    await expect(read.take(50)).toHavePackingEfficiencyAbove(0.999, { eosId: 4999 })
    await expect(read.sample(5)).toHaveShiftConsistency()
    await expect(read).toSustainThroughput(1, { print: false })
  })
})
