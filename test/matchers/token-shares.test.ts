import { expect, test } from 'vitest'
import { corpus, dataset, loadTokenizer } from 'vitest-llm-data'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { collect, DATA, failure, folderWith, has, jsonLines, lastReport, python, SAMPLE } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const inTokens = { unit: 'token', groupBy: 'source' } as const
const tokensOf = (task) =>
  Object.fromEntries(lastReport(task).groups.groups.map(({ name, figures }) => [name, figures.tokens]))
const COUNT = `
from tokenizers import Tokenizer
tokenizer = Tokenizer.from_file('${SAMPLE}/tokenizer/tokenizer.json')
result = {name: sum(len(tokenizer.encode(text, add_special_tokens=False)) for text in texts) for name, texts in data.items()}`

test.skipIf(!has.python || !has.shared)("the counts are those of Python's tokenizers", async ({ task }) => {
  const texts = {
    web: await collect(corpus(`${DATA}/text/en/c4-sample.jsonl.gz`).take(150)),
    news: await collect(corpus(`${DATA}/text/ko/news.jsonl.gz`).take(150)),
  }
  const files = Object.entries(texts).map(([source, each]) => [
    `${source}.jsonl`,
    jsonLines(each.map((text, id) => ({ id: `row ${id}`, text, source }))),
  ])
  const glob = `${folderWith(Object.fromEntries(files))}/*.jsonl`
  const counts = await python(COUNT, texts)
  const shares = { web: counts.web / (counts.web + counts.news) }
  for (const data of [dataset(glob), corpus(glob)]) {
    await expect(data).toHaveDatasetSize({ ...inTokens, tokenizer, shares })
    expect(tokensOf(task)).toEqual(counts)
  }
  expect(
    await failure(expect(dataset(glob)).toHaveDatasetSize({ ...inTokens, tokenizer, shares: { web: 0.5 } })),
  ).toContain('the share of web in tokens')
})

test.skipIf(!has.python)('what is counted of each kind of row', async ({ task }) => {
  const [a, b, c] = ['Be brief.', 'What is the capital of France?', 'It is Paris, on the Seine.']
  const rows = [
    {
      source: 'chat',
      prompt: b,
      messages: [a, b, [{ type: 'text', text: c }]].map((content) => ({ role: 'user', content })),
    },
    { source: 'round', id: 'one', instruction: b, input: '', output: c, text: null },
    { source: 'pair', prompt: b, chosen: c, rejected: a },
  ]
  await expect(rows).toHaveDatasetSize({ ...inTokens, tokenizer, rows: 3 })
  expect(tokensOf(task)).toEqual(await python(COUNT, { chat: [a, b, c], round: [b, c], pair: [a, b, c] }))
})

test('rows of ids need no tokenizer', async () => {
  const rows = [
    { source: 'a', input_ids: [5, 6, 7] },
    { source: 'b', input_ids: Int32Array.of(5) },
  ]
  await expect(rows).toHaveDatasetSize({ ...inTokens, shares: { a: 0.75 } })
})

test('the preset passes its tokenizer on, and rows stay the default', async () => {
  const data = [
    { source: 'a', text: 'A long text has many more tokens than a short one has.' },
    { source: 'b', text: 'No' },
  ]
  const sizeOf = async (size) =>
    (await checksOf(datasetSuite({ data, tokenizer: `${SAMPLE}/tokenizer`, groupBy: 'source', checks: { size } })))[0]
  expect(await sizeOf({ shares: { a: 0.5 } })).toBe('size passed')
  expect(await sizeOf({ shares: { a: 0.5 }, unit: 'token' })).toBe('size failed dataset-size')
})

test.for<[object, object, string]>([
  [{ text: 'a' }, inTokens, 'needs the option tokenizer'],
  [{ text: 'a' }, { tokenizer }, "Add unit: 'token'"],
  [{ body: 'a' }, { ...inTokens, tokenizer }, 'Name the columns to count in by'],
  [{ body: '' }, { ...inTokens, tokenizer, by: 'body' }, 'has any tokens'],
])('misuse and unfit input throw: %#', async ([row, options, message]) => {
  expect(await failure(expect([{ source: 'a', ...row }]).toHaveDatasetSize({ rows: 1, ...options }))).toContain(message)
})
