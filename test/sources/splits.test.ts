import { describe, expect, test } from 'vitest'
import { corpus, dataset, loadTokenizer } from 'vitest-llm-data'
import { startHub } from '../support/hub-server.ts'
import { collect, failure, folderWith, jsonLines, lastReport, SAMPLE } from '../support/index.ts'

/** Files that each hold their own path. The content decides the format, so JSON Lines can stand in for any. */
const named = (...paths) => Object.fromEntries(paths.map((path) => [path, jsonLines([{ text: path }])]))
const state = (split, ...names) =>
  JSON.stringify({ _data_files: names.map((filename) => ({ filename })), _split: split })

async function onHub(files) {
  await startHub(files)
  return 'hf://datasets/org/name'
}

describe.each([
  ['a local folder', async (files) => folderWith(files)],
  ['the Hub', onHub],
])('%s', (_, place) => {
  test.each([
    [
      'train',
      ['data/train-00000-of-00002.parquet', 'data/train-00001-of-00002.parquet'],
      ['data/test-00000-of-00001.parquet'],
    ],
    ['train_sft', ['data/train_sft-00000-of-00001-a1.parquet'], ['data/train_gen-00000-of-00001-b2.parquet']],
    ['unsupervised', ['all/unsupervised-00000-of-00001.parquet'], ['all/train-00000-of-00001.parquet']],
    ['train', ['train.jsonl'], ['dev.jsonl', 'test.jsonl']],
    ['test', ['test/a.jsonl', 'test/en/train_notes.jsonl'], ['train/a.jsonl']],
    ['validation', ['c4-validation.00000-of-00008.json'], ['c4-train.00000-of-01024.json']],
    ['holdout', ['split=holdout/0.parquet'], ['split=train/0.parquet']],
    ['train', ['Train_data/0.jsonl'], ['test_data/0.jsonl']],
  ])('the split %s of %j', async (split, wanted, others) => {
    const root = await place({ ...named(...wanted, ...others), 'README.md': 'About' })
    expect(await collect(corpus(root, { split }))).toEqual(wanted)
    expect(await failure(collect(corpus(root)))).toMatch(new RegExp(`It holds several splits: .*${split}`))
  })

  test('one split, or none, needs no option', async () => {
    const paths = ['de/contest.jsonl', 'en/latest.jsonl', 'train.jsonl']
    expect(await collect(corpus(await place(named(...paths))))).toEqual(paths)
  })

  test('a glob or a list is taken as given, unless a split is named', async () => {
    const root = await place(named('test.jsonl', 'train.jsonl'))
    expect(await collect(corpus(`${root}/*.jsonl`))).toEqual(['test.jsonl', 'train.jsonl'])
    expect(await collect(corpus([`${root}/train.jsonl`, `${root}/test.jsonl`]))).toEqual(['train.jsonl', 'test.jsonl'])
    expect(await collect(corpus(`${root}/*.jsonl`, { split: 'train' }))).toEqual(['train.jsonl'])
    expect(await failure(collect(corpus(`${root}/test.jsonl`, { split: 'train' })))).toContain('no split "train"')
  })

  test('subsets', async () => {
    const root = await place(named('main/test-0.parquet', 'main/train-0.parquet', 'mainly/test-0.parquet'))
    const refusal = (options) => failure(collect(corpus(root, options)))
    expect(await collect(corpus(root, { subset: 'main', split: 'test' }))).toEqual(['main/test-0.parquet'])
    expect(await collect(corpus(root, { subset: 'mainly' }))).toEqual(['mainly/test-0.parquet'])
    expect(await refusal({ split: 'test' })).toContain('It holds several subsets: main, mainly.')
    expect(await refusal({ subset: 'main' })).toContain('It holds several splits: test, train.')
    expect(await refusal({ subset: 'other' })).toContain('It has no subset "other".\nFix: Name one of main, mainly.')
    expect(await refusal({ subset: 'main', split: 'dev' })).toContain('no split "dev".\nFix: Name one of test, train.')
  })

  test('save_to_disk: only the listed splits and files, in their order', async () => {
    const root = await place({
      ...named('train/b.arrow', 'train/a.arrow', 'train/cache-1.arrow', 'held/a.arrow', 'stale/a.arrow'),
      'dataset_dict.json': '{"splits": ["train", "held"]}',
      'train/state.json': state('train', 'b.arrow', 'a.arrow'),
      'held/state.json': state('train', 'a.arrow'),
      'stale/state.json': state(null, 'a.arrow', 'gone.arrow'),
    })
    expect(await collect(corpus(root, { split: 'train' }))).toEqual(['train/b.arrow', 'train/a.arrow'])
    expect(await collect(corpus(root, { split: 'held' }))).toEqual(['held/a.arrow'])
    expect(await collect(corpus(`${root}/train`))).toEqual(['train/b.arrow', 'train/a.arrow'])
    expect(await failure(collect(corpus(root)))).toContain('It holds several splits: held, train.')
    expect(await failure(collect(corpus(`${root}/stale`)))).toContain(
      'stale/state.json: It needs "gone.arrow", which is missing.',
    )
  })
})

test('a broken state.json is named', async () => {
  const root = folderWith({ ...named('a.arrow'), 'state.json': '{"_data_fi' })
  expect(await failure(collect(corpus(root)))).toContain('<tmp>/state.json: This cannot be read')
})

test('files in no split are noted', async ({ task }) => {
  const root = folderWith(named('train.jsonl', 'extra.jsonl'))
  await expect(await loadTokenizer(`${SAMPLE}/tokenizer`)).toRoundTrip(corpus(root, { split: 'train' }))
  expect(lastReport(task).notes).toContainEqual(expect.stringContaining('in no split, and so not read: extra.jsonl'))
})

test('a split needs files that have one', async () => {
  expect(() => dataset([{ text: 'a' }], { split: 'train' })).toThrow('needs a source that names files')
  expect(await failure(collect(dataset(folderWith(named('a.jsonl')), { split: 'test' })))).toContain(
    'No name in it marks a split',
  )
})

test('a collection with a few files named like splits is read whole', async () => {
  const names = ['a', 'b', 'c', 'wiki-test', 'wiki-valid']
  expect(await collect(corpus(folderWith(Object.fromEntries(names.map((name) => [`${name}.txt`, name])))))).toEqual(
    names,
  )
})

test.each([
  [['train_without_test.jsonl', 'test.jsonl'], { split: 'test' }],
  [['train_no_test_overlap.jsonl', 'test.jsonl'], {}],
  [['dev/train.jsonl', 'dev/test.jsonl'], {}],
])('%j is not sorted into splits by a guess', async (paths, options) => {
  expect(await failure(collect(corpus(folderWith(named(...paths)), options)))).toContain('names two splits')
})
