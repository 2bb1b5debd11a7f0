import { symlinkSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { collect, failure, fileWith, folderWith, jsonLines, lastReport } from '../support/index.ts'

describe('paths', () => {
  const tree = () =>
    folderWith({
      'b.txt': 'b',
      'a.jsonl': '{"text": "a"}',
      'in/c[1].csv': 'Text\nc',
      'README.md': 'no',
      '.cache/d.txt': 'no',
    })

  test('a folder, globs, a list and a URL, in sorted order', async () => {
    const root = tree()
    expect(await collect(corpus(root))).toEqual(['a', 'b', 'c'])
    expect(await collect(corpus(`${root}/*.{txt,jsonl}`))).toEqual(['a', 'b'])
    expect(await collect(corpus(`${resolve(root)}/**/*.{csv,txt}`))).toEqual(['b', 'c'])
    expect(await collect(corpus([`${root}/in/c[1].csv`, pathToFileURL(`${root}/a.jsonl`)]))).toEqual(['c', 'a'])
  })

  test('a glob below a folder whose name looks like a pattern', async () => {
    const root = folderWith({ 'Box (Work)/[v1]/a.txt': 'a', 'v/b.txt': 'b', '1/c.txt': 'c' })
    expect(await collect(corpus(`${root}/Box (Work)/[v1]/*.txt`))).toEqual(['a'])
    expect(await collect(corpus(`${resolve(root)}/Box (Work)/**/*.txt`))).toEqual(['a'])
    expect(await collect(corpus(`${root}/[v1]/*.txt`))).toEqual(['c', 'b'])
    expect(await failure(collect(corpus(`${root}/Box (Work)/*/*.csv`)))).toContain('<tmp>/Box (Work) holds [v1]/a.txt')
  })

  test('nothing is passed over in silence', async () => {
    const root = tree()
    expect(await failure(collect(corpus([`${root}/a.jsonl`, `${root}/*.json`])))).toBe(
      '<tmp>/*.json: This pattern matches no file.\nFix: Check the pattern. <tmp> holds README.md, a.jsonl, b.txt.',
    )
    expect(await failure(collect(corpus(folderWith({ 'a.txt': 'a', 'part-2': 'b' }))))).toContain(
      'this folder holds part-2',
    )
    expect(await failure(collect(corpus(folderWith())))).toContain('This folder holds no data file')
    symlinkSync('gone', `${root}/e.txt`)
    expect(await failure(collect(corpus(`${root}/*.txt`)))).toContain(
      '<tmp>/e.txt: There is no such file or folder, or it is a link to nothing',
    )
  })

  test('a title, and an empty file that is allowed, are noted', async ({ task }) => {
    const root = folderWith({ 'a.csv': 'My export\nid,text\n1,a\n', 'b.jsonl': '' })
    await expect({ encode: () => [1], decode: () => 'a' }).toRoundTrip(corpus(root), { allow: ['empty-file'] })
    expect(lastReport(task).notes).toEqual([
      expect.stringContaining('mixes csv and json files'),
      expect.stringContaining('a.csv: the table starts on line 2'),
      'Allowed empty-file: 1 file without any data: b.jsonl',
    ])
  })

  test('so are a title after a blank line, and rows of empty cells', async ({ task }) => {
    const file = fileWith('a.csv', '\nMy export\nid,text\n1,a\n\n,\n2,b\n"",""\n')
    await expect(dataset(file)).toHaveDatasetSize({ rows: 2 })
    expect(lastReport(task).notes).toEqual([
      expect.stringContaining('a.csv: the table starts on line 3'),
      `${file}: rows of empty cells were skipped, the first on line 6.`,
    ])
  })

  test('an option for files is refused where it would do nothing', async () => {
    expect(await failure(() => corpus(dataset('book.txt'), { splitBy: 'paragraph' }))).toBe(
      'corpus: splitBy needs a source that names files.',
    )
    expect(await failure(() => dataset([{ data: [] }], { field: 'data' }))).toContain('field needs a source')
  })

  test('expect verifies files and rows', async () => {
    const root = tree()
    expect(await collect(dataset(root, { expect: { files: 3, rows: 3 } }))).toHaveLength(3)
    expect(await failure(collect(dataset(root, { expect: { files: 4 } })))).toContain(
      'names 3 files, but expect.files is 4',
    )
    expect(await failure(collect(dataset(root, { expect: { rows: 2 } })))).toContain(
      'holds 3 rows, but expect.rows is 2',
    )
  })
})

describe('documents', () => {
  const file = () =>
    fileWith(
      'a.jsonl',
      jsonLines([
        { body: 'a😀 b', Title: 'T', chars: 4, bytes: '7' },
        { body: null, Title: 'U' },
      ]),
    )

  test('from a column, a function, strings and another handle', async () => {
    expect(await collect(corpus(file(), { text: 'body' }).take(1))).toEqual(['a😀 b'])
    expect(
      await collect(corpus<Record<string, string>>(file(), { text: (row) => `${row.title}${row.note ?? ''}` })),
    ).toEqual(['T', 'U'])
    expect(await collect(corpus(() => ['a.txt']))).toEqual(['a.txt'])
    expect(
      await collect(
        corpus(
          dataset(file()).filter((row) => row.body),
          { text: 'body' },
        ),
      ),
    ).toEqual(['a😀 b'])
  })

  test('a wrong column lists those there are', async () => {
    expect(await failure(collect(corpus(file())))).toMatchInlineSnapshot(`
      "<tmp>/a.jsonl:1: This row has no column "text".
        Its columns: "body", "Title", "chars", "bytes"
      Fix: Name the column that holds the text, as in corpus(source, { text: 'content' })."
    `)
    for (const text of [(row) => `${row.titel}!`, (row) => row.titel, (row) => row.titel.trim()]) {
      expect(await failure(collect(corpus(file(), { text })))).toContain('a.jsonl:1: This row has no column "titel".')
    }
    expect(await failure(collect(corpus(file(), { text: 'body' })))).toContain(
      'a.jsonl:2: The column "body" holds null, not text.',
    )
  })

  test('declared counts are verified', async () => {
    const first = (counts) => collect(corpus(file(), { text: 'body', counts }).take(1))
    expect(await first({ characters: 'chars', bytes: 'bytes' })).toHaveLength(1)
    expect(await failure(first({ bytes: 'chars' }))).toContain(
      'a.jsonl:1: The column "chars" says 4 bytes, but the text has 7.',
    )
    expect(await failure(first({ characters: 'bytes' }))).toContain('says 7 characters, but the text has 4.')
    expect(await failure(first({ words: 'Title' }))).toContain('The column "Title" does not hold a count.')
  })
})
