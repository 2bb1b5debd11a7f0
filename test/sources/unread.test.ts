import { appendFileSync, truncateSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import {
  compareTokenizers,
  conversations,
  corpus,
  dataset,
  loadTokenizer,
  preferencePairs,
  shards,
} from 'vitest-llm-data'
import { codesOf, collect, failure, fileWith, folderWith, jsonLines, lastReport, SAMPLE } from '../support/index.ts'
import { bytesOf } from '../support/shards.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const rows = (...texts) => jsonLines(texts.map((text) => ({ text })))
const [A, B] = [rows('the ferry', 'the tide'), rows('the island')]
const filesOf = (task) =>
  lastReport(task).findings.flatMap(({ cases }) => cases.map(({ location }) => location.file.split('/').at(-1)))

describe('a file among others', () => {
  test.for([
    ['empty-file', 'b.jsonl', { 'a.jsonl': A, 'b.jsonl': '' }],
    ['empty-file', 'a.csv', { 'a.csv': 'text\n', 'b.csv': 'text\nthe tide\n' }],
    ['foreign-file', 'a.jsonl', { 'a.jsonl': '{"error":"Not found"}', 'b.jsonl': A }],
    [
      'foreign-file',
      'b.jsonl',
      { 'a.jsonl': '{"id":1,"text":"a"}\n{"id":2,"text":"b"}', 'b.jsonl': '{"id":3,"body":"c"}' },
    ],
    ['missing-header', 'b.csv', { 'a.csv': 'id,text\n1,a\n2,b\n', 'b.csv': '3,c\n4,d\n' }],
    ['missing-file', 'x-00002-of-00003.jsonl', { 'x-00000-of-00003.jsonl': A, 'x-00001-of-00003.jsonl': B }],
    ['missing-file', 'x-00002-of-00003-ab.jsonl', { 'x-00001-of-00003-ab.jsonl': A, 'x-00003-of-00003-cd.jsonl': B }],
    ['missing-file', 'shard_1_of_2.jsonl', { 'shard_2_of_2.jsonl': A }],
  ] as const)('is %s: %s', async ([code, name, files], { task }) => {
    const folder = folderWith(files)
    for (const data of [dataset(folder), corpus(`${folder}/*`)]) {
      expect(await failure(expect(data).toHaveCleanText())).toContain(`error ${code}: 1 file`)
      expect([codesOf(task), filesOf(task)]).toEqual([{ [code]: 1 }, [name]])
      expect(await failure(expect(data).not.toHaveCleanText())).toContain(`${name}: ${code}`)
      await expect(data).toHaveCleanText({ allow: [code] })
    }
  })

  test.each([
    ['a whole series from 1', { 'x-1-of-2.jsonl': A, 'x-2-of-2.jsonl': B }],
    ['a name that only looks numbered', { 'best_1_of_16.jsonl': A }],
    [
      'more columns in one file',
      { 'a.jsonl': A, 'b.jsonl': '{"text":"a","url":"https://example.org/a/long/address"}' },
    ],
    [
      'a last shard of one row with lists',
      { 'a.jsonl': '{"words":["a"]}\n{"words":["b"]}', 'b.jsonl': '{"words":["c","c"]}' },
    ],
  ])('is quiet on %s', (_, files) => expect(dataset(folderWith(files))).toHaveCleanText({ strict: true }))

  test('a list or a narrow pattern may name a part of a series', async () => {
    const folder = folderWith({ 'x-00000-of-00003.jsonl': A, 'x-00001-of-00003.jsonl': B })
    for (const source of [`${folder}/x-0000[01]-*`, `${folder}/x-00000-of-00003.jsonl`])
      await expect(dataset(source)).toHaveCleanText()
  })

  test('the files to blame are the errors, also where they are the most', async ({ task }) => {
    const error = '{"error":"Too many requests"}'
    await failure(expect(dataset(folderWith({ 'a.jsonl': error, 'b.jsonl': A, 'c.jsonl': error }))).toHaveCleanText())
    expect(filesOf(task)).toEqual(['a.jsonl', 'c.jsonl'])
  })

  test('every absent shard is named', async ({ task }) => {
    await failure(expect(dataset(folderWith({ 'x-00000-of-00008.jsonl': A }))).toHaveCleanText())
    expect(filesOf(task)).toEqual([1, 2, 3, 4, 5, 6, 7].map((i) => `x-0000${i}-of-00008.jsonl`))
  })

  test('chats of two shapes are one set, and a stray file is none of it', async ({ task }) => {
    const chats = {
      'a.jsonl': '{"instruction":"a","output":"b"}',
      'b.jsonl': '{"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"b"}]}',
    }
    await expect(conversations(folderWith(chats))).toBeWellFormedConversations()
    await failure(
      expect(conversations(folderWith({ ...chats, 'c.jsonl': '{"error":1}' }))).toBeWellFormedConversations(),
    )
    expect(codesOf(task)).toEqual({ 'foreign-file': 1 })
    expect(await failure(collect(preferencePairs(folderWith(chats))))).toContain(
      'a.jsonl:1: This row has no column "chosen"',
    )
  })

  test('matchers that share a pass, the gate and a plain loop all hear of it', async ({ task }) => {
    const text = corpus(folderWith({ 'a.jsonl': A, 'b.jsonl': '' }))
    for (let i = 0; i < 2; i++) {
      await failure(expect(tokenizer).toRoundTrip(text))
      expect(codesOf(task)).toEqual({ 'empty-file': 1 })
    }
    const { pass, findings } = await compareTokenizers(tokenizer, {
      against: { old: `${SAMPLE}/previous` },
      on: { text },
    })
    expect([pass, findings.filter(({ code }) => code === 'empty-file').length]).toEqual([false, 1])
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
    await collect(text)
    expect(warn.mock.calls).toEqual([[expect.stringContaining('empty-file')]])
    warn.mockRestore()
  })
})

describe('token shards', () => {
  const text = Array.from({ length: 640 }, (_, i) => (i % 40 === 39 ? 2 : 3 + (i % 90)))
  const zeros = (count) => Array(count).fill(0)
  const check = (files) =>
    expect(shards(folderWith(files), { dtype: 'uint16' })).toHaveSoundShards({ vocabularySize: 100, eosId: 2 })

  test.for([
    ['empty-file', { 'b.bin': '' }],
    ['unfinished-file', { 'b.bin.tmp': bytesOf(text) }],
    ['foreign-file', { 'b.bin.gz': bytesOf(text) }],
    ['unfilled-shard', { 'b.bin': bytesOf([...text, ...zeros(16)]) }],
    ['unfilled-shard', { 'b.bin': bytesOf([...text, 7, ...zeros(300_000), ...text]) }],
  ] as const)('%s (%#)', async ([code, files], { task }) => {
    await failure(check({ 'a.bin': bytesOf(text), ...files }))
    expect(codesOf(task)).toEqual({ [code]: 1 })
  })

  test('rows that are each filled up with zeros are sound', () =>
    check({ 'a.bin': bytesOf([0, 1, 2, 3].flatMap(() => [...text.slice(0, 80), ...zeros(48)])) }))
})

describe('JSON that is one object', () => {
  test.each([
    [
      { text: ['a', 'b'], label: [1, 0] },
      [
        { text: 'a', label: 1 },
        { text: 'b', label: 0 },
      ],
    ],
    [
      { q1: { text: 'a' }, q2: { text: 'b' } },
      [
        { id: 'q1', text: 'a' },
        { id: 'q2', text: 'b' },
      ],
    ],
    [{ d1: 'a', d2: 'b', d3: 'c' }, ['a', 'b', 'c'].map((text, i) => ({ id: `d${i + 1}`, text }))],
  ])('%j is read as its rows', async (whole, expected) => {
    expect(await collect(dataset(fileWith('a.json', whole)))).toEqual(expected)
    expect(await collect(dataset(fileWith('a.json', { data: whole }), { field: 'data' }))).toEqual(expected)
    expect(await collect(corpus(fileWith('a.json', whole)))).toEqual(expected.map(({ text }) => text))
  })

  test.each([
    { messages: [{ role: 'user', content: 'a' }] },
    { question: 'a', ctxs: [{ text: 'b' }] },
    { input_ids: [1, 2], labels: [1, 2] },
    { name: 'a', tags: ['b', 'c'] },
  ])('%j is one row', async (row) => expect(await collect(dataset(fileWith('a.json', row)))).toEqual([row]))

  test.each([
    [{ train: [{ text: 'a' }], test: [{ text: 'b' }] }, 'Such keys: "train", "test"'],
    [{ version: 1, data: { a: { text: 'a' }, b: { text: 'b' } } }, "{ field: 'data' }"],
    [{ instruction: 'Answer.', examples: [{ input: 'a' }, { input: 'b' }] }, 'Such keys: "examples"'],
    [{ text: ['a', 'b'], label: [1] }, '"text" has 2, "label" has 1'],
    [{ columns: ['text'], index: [0], data: [['a']] }, "orient='records'"],
  ])('%j is refused', async (whole, message) =>
    expect(await failure(collect(dataset(fileWith('a.json', whole))))).toContain(message),
  )
})

test('all broken lines are named, in every file', async () => {
  const folder = folderWith({ 'a.jsonl': `{"text":"a",\n${A}{"text"\n${B}`, 'b.jsonl': A + 'nul\n'.repeat(22) })
  const message = await failure(expect(dataset(folder)).toHaveCleanText())
  expect(message).toMatch(
    /^<tmp>\/a.jsonl:1: [^]*In all, 24 lines are broken[^]*a.jsonl:4: [^]*b.jsonl:21: .*\n.*b.jsonl:22, :23, :24$/,
  )
  expect(await collect(dataset(`${folder}/b.jsonl`).take(2))).toHaveLength(2)
  expect(await failure(collect(dataset(fileWith('a.jsonl', A + '{\n'.repeat(5000)))))).toContain(
    'Up to where reading stopped, 1,000 lines',
  )
})

test.each([
  ['shrinks', (path) => truncateSync(path, 600_000)],
  ['grows', (path) => appendFileSync(path, 'more\n')],
])('a file that %s while it is read throws', async (_, change) => {
  const path = fileWith('a.txt', `${'x'.repeat(99)}\n`.repeat(30_000))
  let count = 0
  const data = dataset(path).map((row) => (count++ === 0 && change(path), row))
  expect(await failure(expect(data).not.toHaveCleanText())).toContain('changed while it was read')
})

test('expect.rows is verified where a check reads only a part', async () => {
  const first = (count) => corpus(fileWith('a.jsonl', A + B), { expect: { rows: count } }).take(1)
  await expect(first(3)).toHaveCleanText()
  expect(await failure(expect(first(4)).toHaveCleanText())).toContain('holds 3 rows, but expect.rows is 4')
  const wrong = first(2)
  for (let i = 0; i < 2; i++) expect(await failure(expect(tokenizer).toRoundTrip(wrong))).toContain('holds over 2 rows')
  expect(await failure(collect(wrong))).toContain('expect.rows')
})
