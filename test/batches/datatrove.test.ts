import { cpSync, readFileSync, rmSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { loadTokenizer, shards } from 'vitest-llm-data'
import {
  codesOf,
  collect,
  errorCodesOf,
  failure,
  folderWith,
  has,
  lastReport,
  python,
  replaceFile,
  SAMPLE,
} from '../support/index.ts'
import { bytesOf, datatrove, megatron } from '../support/shards.ts'

const PIPELINE = `
import glob, os, shutil
from datatrove.data import Document
from datatrove.pipeline.tokens.merger import DocumentTokenizerMerger
from datatrove.pipeline.tokens.tokenizer import DocumentTokenizer
folder = data['folder']
texts = [json.loads(line)['text'] for line in open(data['text'])]
def tokenize(name, tokenizer=data['tokenizer'], ranks=(0, 1), eos_token='<|endoftext|>', **options):
    for rank in ranks:
        documents = [Document(text, str(i)) for i, text in enumerate(texts[rank::2])]
        DocumentTokenizer(f'{folder}/{name}', tokenizer, eos_token=eos_token, seed=1, **options).run(documents, rank, 2)
def merge(name, source, **options):
    DocumentTokenizerMerger(f'{folder}/{source}', f'{folder}/{name}', 'all', seed=1, progress=False, **options).run()
tokenize('plain')
tokenize('spare', max_tokens_per_file=1)
for size in [7, 64]: tokenize(f'chunks-{size}', shuffle_chunk_size=size)
tokenize('small-files', shuffle_chunk_size=16, max_tokens_per_file=8)
tokenize('chunks-no-end', shuffle_chunk_size=64, eos_token=None)
merge('merged', 'plain', max_tokens_per_file=500)
merge('merged-chunks', 'plain', shuffle_chunk_size=32, max_tokens_per_file=600)
tokenize('mixed', ranks=[0])
tokenize('mixed', data['other'], ranks=[1])
result = {name: sum(map(os.path.getsize, glob.glob(f'{folder}/{name}/*.ds'))) // 2 for name in os.listdir(folder)}`

describe.runIf(has.slow)("written by datatrove's own steps", () => {
  const folder = folderWith()
  let tokenizer, tokens
  beforeAll(async () => {
    tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    const files = { tokenizer: `${SAMPLE}/tokenizer/tokenizer.json`, other: `${SAMPLE}/previous/tokenizer.json` }
    tokens = await python(PIPELINE, { folder, text: `${SAMPLE}/en.jsonl`, ...files })
  })

  test.for(['plain', 'spare', 'chunks-7', 'chunks-64', 'small-files', 'merged', 'merged/*', 'merged-chunks'])(
    '%s is sound',
    async (name) => {
      const documents = /chunks|small/.test(name) ? undefined : 30
      await expect(shards(`${folder}/${name}`)).toHaveSoundShards({
        tokenizer,
        documents,
        tokens: tokens[name.split('/')[0]],
        strict: true,
      })
      await expect(shards(`${folder}/${name}`, { sequenceLength: 4 })).toHaveTokenIdsInRange({ tokenizer })
    },
  )

  test('chunks do not hide documents without an end token', async ({ task }) => {
    await expect(shards(`${folder}/chunks-no-end`)).not.toHaveSoundShards({ tokenizer })
    expect(Object.keys(codesOf(task))).toEqual(['document-end-missing'])
  })

  test("the merger's total shows that a shard is missing", async () => {
    const copy = folderWith()
    cpSync(`${folder}/merged`, copy, { recursive: true })
    for (const ending of ['', '.index', '.metadata']) rmSync(`${copy}/001_all.ds${ending}`)
    expect(await failure(expect(shards(copy)).toHaveSoundShards({ tokenizer }))).toMatch(
      /all.ds.metadata: It counts .*\n.*001_all.ds is missing/,
    )
  })

  test('shards of two tokenizers fail every check that reads them', async ({ task }) => {
    await expect(shards(`${folder}/mixed`)).not.toHaveSoundShards({ tokenizer })
    expect(codesOf(task)).toEqual({ 'mixed-tokenizers': 1, 'foreign-tokens': 1 })
    await expect(shards(`${folder}/mixed`, { sequenceLength: 8 })).not.toHaveTokenIdsInRange({ tokenizer })
    expect(codesOf(task)).toEqual({ 'mixed-tokenizers': 1, 'foreign-tokens': 1 })
  })
})

const IDS = { vocabularySize: 100, eosId: 1 }

test.for([
  [
    'the last document',
    [
      [5, 6, 1],
      [7, 8, 9, 10, 11],
    ],
    1,
  ],
  [
    'both halves of a shard',
    [
      [5, 1],
      [6, 7],
      [8, 1],
      [9, 10],
    ],
    2,
  ],
  [
    'documents that were all cut to one length',
    [
      [5, 6, 7],
      [5, 6, 8],
      [5, 6, 9],
      [5, 6, 1],
    ],
    3,
  ],
] as const)(
  'a missing end token in %s is not taken for the edge of a chunk',
  async ([, documents, count], { task }) => {
    await expect(shards(folderWith(datatrove('a', documents)))).not.toHaveSoundShards(IDS)
    expect(codesOf(task)).toEqual({ 'document-end-missing': count })
  },
)

test('a Megatron index that leaves out each end token is blamed on the script, and a longer file on the copy', async ({
  task,
}) => {
  const documents = [
    [20, 21, 22],
    [23, 24],
    [25, 26, 27],
  ]
  const folder = folderWith({ ...megatron('a', documents), 'a.bin': bytesOf(documents.flatMap((ids) => [...ids, 1])) })
  await expect(shards(folder)).not.toHaveSoundShards(IDS)
  expect(errorCodesOf(task)).toEqual(['shard-index-mismatch'])
  expect(lastReport(task).findings).toMatchObject([
    { cause: expect.stringContaining('--append-eod'), fix: expect.stringContaining('A new copy will not help') },
  ])
  replaceFile(`${folder}/a.bin`, readFileSync(`${folder}/a.bin`).subarray(2))
  await expect(shards(folder)).not.toHaveSoundShards(IDS)
  expect(errorCodesOf(task)).toEqual(['shard-index-mismatch'])
  expect(lastReport(task).findings).toMatchObject([{ cause: expect.stringContaining('a copy was interrupted') }])
})

test("litdata's chunks are refused by name", async () => {
  // Two items of three ids, behind their count and three offsets.
  const chunk = bytesOf([2, 16, 28, 40, 20, 21, 1, 22, 23, 1], 'uint32')
  const index = { chunks: [{ chunk_bytes: 40, chunk_size: 2, filename: 'chunk-0-0.zstd.bin' }], config: {} }
  const packed = folderWith({ 'chunk-0-0.zstd.bin': 'packed', 'index.json': index })
  for (const source of [folderWith({ 'tokens.bin': chunk }), packed, `${packed}/index.json`])
    for (const dtype of [undefined, 'uint32'] as const)
      expect(await failure(collect(shards(source, { dtype })))).toMatch(/data of litdata.*\nFix: .*pythonLoader/)
})
