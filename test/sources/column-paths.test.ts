import { describe, expect, test } from 'vitest'
import { conversations, corpus, dataset, predictions, preferencePairs, questions } from 'vitest-llm-data'
import { cli, errorCodes } from '../cli/support.ts'
import {
  collect,
  DATA,
  errorCodesOf,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
} from '../support/index.ts'

const turns = (ask, reply) => [
  { role: 'user', content: ask },
  { role: 'assistant', content: reply },
]
const ROWS = [
  {
    meta: { lang: 'en', n: 3 },
    doc: { ask: 'Which tree?', replies: ['Oak', 'Cod'], turns: turns('Which tree?', 'Oak') },
  },
  {
    meta: { lang: 'de', n: 4 },
    doc: { ask: 'Welcher Fisch?', replies: ['Lachs', 'Ulme'], turns: turns('Welcher Fisch?', 'Lachs') },
  },
]
const csvCell = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`
const SOURCES = {
  objects: () => ROWS,
  'JSON Lines': () => fileWith('a.jsonl', jsonLines(ROWS)),
  'JSON in CSV cells': () =>
    fileWith('a.csv', `meta,doc\n${ROWS.map(({ meta, doc }) => `${csvCell(meta)},${csvCell(doc)}\n`).join('')}`),
}
const groupsOf = (task) => lastReport(task).groups.groups.map(({ name, figures }) => [name, figures.rows])

describe.for(Object.entries(SOURCES))('in %s', ([, source]) => {
  const first = async (handle) => (await collect<any>(handle))[0]

  test('the options of readers take a path', async () => {
    expect(await collect(corpus(source(), { text: 'doc.ask' }))).toEqual(['Which tree?', 'Welcher Fisch?'])
    expect(await first(corpus(source(), { text: 'doc.replies.0', counts: { words: 'meta.n' } }))).toBe('Oak')
    expect((await first(conversations(source(), { messages: 'doc.turns', system: 'meta.lang' }))).messages).toEqual([
      { role: 'system', content: 'en' },
      ...turns('Which tree?', 'Oak'),
    ])
    const round = { prompt: ['meta.lang', 'doc.ask'], answer: 'doc.replies[1]', id: 'meta.n' }
    expect((await first(conversations(source(), round))).messages).toEqual(turns('en\n\nWhich tree?', 'Cod'))
    const sides = { prompt: 'doc.ask', chosen: 'doc.replies.0', rejected: 'doc.replies.-1' }
    expect(await first(preferencePairs(source(), sides))).toMatchObject({
      prompt: 'Which tree?',
      chosen: 'Oak',
      rejected: 'Cod',
    })
    const asked = { question: 'doc.turns.0.content', answer: 'doc.replies', context: 'meta.lang' }
    expect(await first(questions(source(), asked))).toMatchObject({
      question: 'Which tree?',
      answers: ['Oak', 'Cod'],
      neighbors: ['title: , source: en'],
    })
    const judged = {
      input: 'doc.ask',
      target: 'doc.replies.0',
      prediction: 'doc.replies.1',
      score: 'meta.n',
      explanation: 'meta.lang',
    }
    expect(await first(predictions(source(), judged))).toMatchObject({
      input: 'Which tree?',
      target: 'Oak',
      prediction: 'Cod',
      score: 3,
      explanation: 'en',
    })
  })

  test('the options of matchers take a path', async ({ task }) => {
    const rows = dataset(source())
    await expect(rows).toHaveDatasetSize({ groupBy: 'meta.lang', shares: { en: 0.5, de: 0.5 } })
    await expect(conversations(source(), { messages: 'doc.turns' })).toBeWellFormedConversations({
      groupBy: 'meta.lang',
    })
    expect(groupsOf(task)).toEqual([
      ['en', 1],
      ['de', 1],
    ])
    await expect(rows).toHaveNoDuplicates({ by: ['doc.ask', 'meta.lang'] })
    await expect(rows).not.toHaveNoDuplicates({ by: 'doc.turns.0.role' })
    expect(errorCodesOf(task)).toEqual(['duplicate'])
    await expect(rows).toHaveCleanText({ by: 'doc.ask', required: ['doc.replies.1'] })
    await expect(rows).not.toBeDisjointFrom([{ q: { text: 'Which tree?' } }], {
      by: { subject: 'doc.ask', other: 'q.text' },
    })
    expect(errorCodesOf(task)).toEqual(['contamination'])
    await expect(rows).toBeDisjointFrom([{ doc: { ask: 'Which bird?' } }], { by: 'doc.ask' })
  })

  test('a misspelled path throws, and names the right one', async () => {
    const rows = dataset(source())
    for (const attempt of [
      () => expect(rows).toHaveDatasetSize({ rows: 2, groupBy: 'meta.langs' }),
      () => expect(rows).toHaveNoDuplicates({ by: 'meta.langs' }),
      () => expect(rows).toHaveCleanText({ required: ['meta.langs'] }),
      () => collect(conversations(source(), { prompt: 'doc.ask', answer: 'meta.langs' })),
    ])
      expect(await failure(attempt)).toContain('Did you mean "meta.lang"?')
  })
})

test('parentId takes a path', async () => {
  const rows = [
    { prompt: 'A?', answer: 'a', link: { own: 1, up: null } },
    { prompt: 'B?', answer: 'b', link: { own: 2, up: 1 } },
  ]
  const [chain] = await collect(conversations(rows, { id: 'link.own', parentId: 'link.up' }))
  expect(chain!.messages.map(({ content }) => content)).toEqual(['A?', 'a', 'B?', 'b'])
})

test('a column whose own name has the dot wins, and a Python literal is an object too', async () => {
  const rows = [{ 'a.b': 'own', a: { b: 'inner' } }, { a: "{'b': 'literal'}" }, { a: { b: 'inner' } }]
  expect(await collect(corpus(rows, { text: 'a.b' }))).toEqual(['own', 'literal', 'inner'])
  expect(await collect(corpus([{ 'a.b': { 'c.d': 'deep' } }], { text: 'a.b.c.d' }))).toEqual(['deep'])
})

test('a null or a short list on the way is an empty cell, and does not excuse a misspelling', async ({ task }) => {
  const rows = [{ a: { b: ['x'] } }, { a: null }, { a: { b: [] } }]
  await expect(rows).not.toHaveCleanText({ required: ['a.b.0'] })
  expect(lastReport(task).findings).toMatchObject([{ code: 'empty-text', count: 2 }])
  await expect(rows).toHaveDatasetSize({ rows: 3, groupBy: 'a.b.0' })
  expect(groupsOf(task)).toEqual([
    ['(none)', 2],
    ['x', 1],
  ])
  expect(await failure(expect(rows).toHaveDatasetSize({ rows: 3, groupBy: 'a.c' }))).toContain('no column "a.c"')
})

test('a question whose list of answers is empty is skipped, as without a path', async ({ task }) => {
  const rows = [['Oak'], []].map((text) => ({ question: 'Which?', context: 'Oak', answers: { text } }))
  await expect(questions(rows, { answer: 'answers.text.0' })).toHaveAnswerRecallAbove(0)
  expect(lastReport(task).findings).toMatchObject([{ code: 'row-skipped', count: 1 }])
})

test.for([
  ['--text', 'doc.replies.0'],
  ['--prompt', 'doc.ask', '--answer', 'doc.replies.0'],
  ['--messages', 'doc.turns'],
  ['--prompt', 'doc.ask', '--chosen', 'doc.replies.1', '--rejected', 'doc.replies.0'],
  ['--question', 'doc.ask', '--answer', 'doc.replies.0', '--context', 'doc.turns.1.content'],
])('check %s takes a path', async (flags) => {
  const damaged = JSON.parse(JSON.stringify(ROWS).replaceAll('Lachs', 'La\\u0000chs'))
  const folder = folderWith({ 'a.jsonl': jsonLines(ROWS), 'b.jsonl': jsonLines(damaged) })
  expect((await cli(folder, 'check', 'a.jsonl', ...flags)).status).toBe(0)
  expect(errorCodes((await cli(folder, 'check', 'b.jsonl', ...flags)).output)).toEqual(['nul-character'])
})

test.skipIf(!has.shared)('Parquet is read at the root of a path', async ({ task }) => {
  const path = `${DATA}/formats/hf-datasets/gsm8k-test.parquet`
  expect(await collect(corpus(path, { text: 'reward_model.ground_truth' }).take(2))).toEqual(['18', '3'])
  await expect(dataset(path)).toHaveNoDuplicates({ by: 'prompt.0.content', groupBy: 'extra_info.split' })
  expect(groupsOf(task)).toEqual([['test', 1319]])
})
