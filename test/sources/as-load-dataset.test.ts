import { beforeAll, describe, expect, test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { startHub } from '../support/hub-server.ts'
import { codesOf, collect, failure, folderWith, has, jsonLines, lastReport, python } from '../support/index.ts'

/** Files that each hold their own path. */
const named = (paths) => Object.fromEntries(paths.split(' ').map((path) => [path, jsonLines([{ text: path }])]))
const card = (yaml) => ({ 'README.md': `---\nlicense: mit\nconfigs:\n${yaml}\n---\n\n# About\n` })
const SPLITS =
  '- config_name: default\n  data_files:\n  - split: train\n    path: [data/train-*, data/extra-*]\n  - split: test\n    path: held/*'
const THREE = 'data/train-0.jsonl data/extra-0.jsonl data/test-old.jsonl held/a.jsonl held/b.jsonl'

/** A name, the files, and what we say instead for the splits that we refuse. */
const LAYOUTS: [string, object, RegExp?][] = [
  ['no split', named('a.jsonl b/c.jsonl')],
  [
    'words in names',
    named(
      'train.jsonl dev.jsonl valid_2.jsonl val-x.jsonl test.jsonl eval.jsonl my.testing.jsonl evaluation1.jsonl training_b.jsonl',
    ),
  ],
  ['words that are part of others', named('train.jsonl contest.jsonl latest.jsonl test.jsonl')],
  ['folders', named('train/a.jsonl training/b.jsonl dev/a.jsonl val/a.jsonl test/a.jsonl eval/x/a.jsonl')],
  ['words in the names of folders', named('train_data/a.jsonl my-test/a.jsonl eval2/a.jsonl')],
  [
    'shards',
    named(
      'data/train-00000-of-00002.jsonl data/train-00001-of-00002.jsonl data/eval-00000-of-00001.jsonl data/test-00000-of-00001.jsonl',
    ),
  ],
  [
    'shards with splits of their own',
    named('data/train_sft-00000-of-00001-a1.jsonl data/test_sft-00000-of-00001-b2.jsonl'),
  ],
  ['files that are never data', named('a.jsonl config.json dataset_info.json .hidden.jsonl __MACOSX/a.jsonl')],
  ['a file in no split', named('train.jsonl test.jsonl extra.jsonl')],
  ['a folder in a folder of another split', named('test/a.jsonl test/train/b.jsonl'), /several subsets/],
  [
    'a file beside the folder of its split',
    named('train/a.jsonl train_more.jsonl'),
    /load_dataset leaves train_more.jsonl out/,
  ],
  [
    'a file beside shards',
    named('data/train-00000-of-00001.jsonl data/train.jsonl'),
    /load_dataset leaves data\/train.jsonl out/,
  ],
  [
    'splits below a folder with such a word',
    named('eval_suite/train.jsonl eval_suite/test.jsonl'),
    /takes eval_suite\/train.jsonl into/,
  ],
  ['languages without a card', named('en/test.jsonl de/test.jsonl'), /several subsets: de, en/],
  ['a card with two patterns for a split', { ...named(THREE), ...card(SPLITS) }],
  ['a card from Windows', { ...named(THREE), 'README.md': card(SPLITS)['README.md'].replaceAll('\n', '\r\n') }],
  ['a card in a file of its own', { ...named(THREE), '.huggingface.yaml': `configs:\n${SPLITS}\n` }],
  ['a card without configs', { ...named('train.jsonl eval.jsonl'), 'README.md': '---\nlicense: mit\n---\n' }],
  [
    'a default by name',
    {
      ...named('data/a/0.jsonl sample/small/0.jsonl'),
      ...card('- config_name: sample\n  data_files: sample/small/*\n- config_name: default\n  data_files: data/*/*'),
    },
  ],
  [
    'a default by its mark',
    {
      ...named('a.jsonl b.jsonl c.jsonl'),
      ...card(
        '- config_name: one\n  data_files: a.jsonl\n- config_name: two\n  data_files: [c.jsonl, b.jsonl]\n  default: true',
      ),
    },
  ],
  [
    'one configuration of any name',
    {
      ...named('x/train.jsonl x/y/test.jsonl z.jsonl'),
      ...card('- config_name: main\n  data_files: "./x/**/*.jsonl"'),
    },
  ],
  [
    'data_dir',
    {
      ...named('en/train.jsonl en/dev.jsonl de/a.jsonl de/b.jsonl'),
      ...card('- config_name: en\n  data_dir: en\n- config_name: de\n  data_dir: de/\n  data_files: b*'),
    },
  ],
  [
    'patterns that overlap, with ? and a class',
    {
      ...named('p1.jsonl p2.jsonl p10.jsonl q(a).jsonl'),
      ...card('- config_name: default\n  data_files: ["p?.jsonl", "p[1].jsonl", "q(a)*"]'),
    },
  ],
  [
    'anchors',
    {
      ...named('a.jsonl b.jsonl'),
      ...card(
        '- &base\n  config_name: default\n  data_files:\n  - {split: dev, path: b.jsonl}\n- <<: *base\n  config_name: same',
      ),
    },
  ],
]

const ORACLE = `
from datasets import disable_progress_bars, get_dataset_config_names, load_dataset
disable_progress_bars()
result = []
for folder in data:
    found = []
    for subset in [None] + [name for name in get_dataset_config_names(folder) if name != 'default']:
        try: splits = load_dataset(folder, subset, streaming=True)
        except ValueError as error:
            assert 'Config name is missing' in str(error)
            continue
        found += [{'subset': subset, 'split': str(split), 'texts': [row['text'] for row in rows]} for split, rows in splits.items()]
    result.append(found)`

describe.runIf(has.slow)('the files are those that load_dataset reads, or the difference is told', () => {
  let folders, expected
  beforeAll(async () => {
    folders = LAYOUTS.map(([, files]) => folderWith(files))
    expected = await python(ORACLE, folders, { HF_HOME: folderWith(), HF_HUB_OFFLINE: '1' })
  })

  test.for(LAYOUTS.map(([name, files, refusal], i) => ({ name, files, refusal, i })))(
    '$name',
    async ({ files, refusal, i }) => {
      await startHub(files)
      expect(expected[i].length).toBeGreaterThan(0)
      for (const source of [folders[i], 'hf://datasets/org/name']) {
        for (const { subset, split, texts } of expected[i]) {
          const read = collect(corpus(source, { split, subset: subset ?? undefined }))
          if (refusal) expect(await failure(read)).toMatch(refusal)
          else expect((await read).sort(), `${subset} ${split}`).toEqual(texts.sort())
        }
      }
    },
  )
})

test('a word that is not the name of its split picks its own files', async () => {
  const folder = folderWith(named('dev/a.jsonl val/a.jsonl test/a.jsonl'))
  expect(await collect(corpus(folder, { split: 'dev' }))).toEqual(['dev/a.jsonl'])
  expect(await failure(collect(corpus(folder)))).toContain('It holds several splits: test, validation.')
})

test('a held-out set is read whole, so a leak in any of its files is found', async ({ task }) => {
  const leak = 'The harbour master counted nineteen boats before the fog came down over the outer skerries that night.'
  const heldOut = folderWith({ ...named('test.jsonl'), 'eval.jsonl': jsonLines([{ text: leak }]) })
  await expect(corpus([{ text: leak }])).not.toBeDisjointFrom(corpus(heldOut, { split: 'test' }))
  expect(codesOf(task)).toEqual({ contamination: 1 })
})

test.for([
  ['README.md', card(SPLITS)['README.md']],
  ['.huggingface.yaml', `configs:\n${SPLITS}\n`],
])('%s chooses the same files in any encoding that Notepad marks', async ([name, text]) => {
  const as = (encoding) => Buffer.from(`\ufeff${text}`, encoding)
  for (const bytes of [as('utf8'), as('utf16le'), as('utf16le').swap16()]) {
    const folder = folderWith({ ...named(THREE), [name]: bytes })
    expect(await collect(corpus(folder, { split: 'test' }))).toEqual(['held/a.jsonl', 'held/b.jsonl'])
  }
})

test('a pattern of the card without a file is missing-file', async ({ task }) => {
  const folder = folderWith({ ...named('data/train-0.jsonl'), ...card(SPLITS) })
  expect(await failure(expect(corpus(folder, { split: 'train' })).toHaveCleanText())).toContain('<tmp>/data/extra-*')
  expect(codesOf(task)).toEqual({ 'missing-file': 1 })
  expect(await failure(collect(corpus(folder, { split: 'test' })))).toContain(
    'It names held/*, where there is no data file.',
  )
})

test.for([
  [
    '- config_name: a\n  data_files: a.jsonl\n- config_name: b\n  data_files: a.jsonl',
    'It holds several subsets: a, b.',
  ],
  [SPLITS, 'It holds several splits: train, test.'],
  [
    '- config_name: default\n  data_files: *.jsonl',
    '<tmp>/README.md: This dataset card does not say which files to read. Its YAML does not parse.',
  ],
  ['- data_files: a.jsonl', 'has no config_name'],
  ['- config_name: a\n  data_files:\n  - split: train', 'each with a path'],
])('a card that leaves it open is an error: %j', async ([yaml, message]) => {
  expect(await failure(collect(corpus(folderWith({ ...named('a.jsonl'), ...card(yaml) }))))).toContain(message)
})

test.for([
  [{ ...named(THREE), ...card(SPLITS) }, 'not in its card, and so not read: data/test-old.jsonl'],
  [{ ...named('train.jsonl'), 'train.csv': 'text\nb\n' }, 'All were read, but load_dataset takes one format'],
] as const)('files that the trainer may not get are noted', async ([files, note], { task }) => {
  await expect(corpus(folderWith(files), { split: 'train' })).toHaveCleanText()
  expect(lastReport(task).notes).toContainEqual(expect.stringContaining(note))
})
