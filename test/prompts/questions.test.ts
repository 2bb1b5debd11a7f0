import { describe, expect, test } from 'vitest'
import { questions } from 'vitest-llm-data'
import { codesOf, collect, DATA, failure, fileWith, has, lastReport, vectors } from '../support/index.ts'

const first = async (row, options = {}) => (await collect(questions([{ question: 'Q', ...row }], options)))[0]!

describe.skipIf(!has.shared)('on real data', () => {
  test('the reference vectors match', async () => {
    const cases = vectors('questions')
    expect(cases).toHaveLength(12)
    for (const { row, options, expected } of cases)
      expect(await collect(questions([row], options))).toMatchObject(expected ? [expected] : [])
  })

  test('nested and flat SQuAD give the same questions, and NQ opens', async () => {
    const read = (name, rows) => collect(questions(`${DATA}/qa/${name}`, { expect: { rows } }))
    expect(await read('xquad.en.json', 1190)).toEqual(await read('xquad-en-rows.jsonl.gz', 1190))
    expect((await read('nq-open-dev.jsonl', 3610))[0]).toMatchObject({
      answer: ' 14 December 1972 UTC',
      answers: ['14 December 1972 UTC', 'December 1972'],
    })
  })
})

test('a nested file is numbered by question, and an unanswerable one is skipped and located', async ({ task }) => {
  const qas = [
    { question: 'Who?', answers: [{ text: 'Ada' }] },
    { question: 'Why?', answers: [] },
  ]
  const file = fileWith('a.json', { version: 2, data: [{ title: 'T', paragraphs: [{ context: 'Ada did.', qas }] }] })
  for (const options of [{}, { field: 'data' }]) {
    await expect(questions(file, options)).toHaveAnswerRecallAbove(0.9)
    expect(codesOf(task)).toEqual({ 'row-skipped': 1 })
    expect(lastReport(task)).toMatchObject({ notes: [], findings: [{ cases: [{ location: { file, row: 1 } }] }] })
  }
})

test('the path names the task', async () => {
  const file = fileWith('squad1.1/squad1.1_QA_dev.json', [{ question: 'Q', answer: 'A' }])
  expect(await collect(questions(file))).toMatchObject([{ task: 'squad1.1' }])
})

test('columns can be named, and the others are kept', async () => {
  const row = { query: 'Who?', label: 'Ada', answers: ['Bo'], docs: ['x', 'y'], title: 'T', id: 4 }
  expect(await first(row, { question: 'query', answer: 'label', context: 'docs' })).toMatchObject({
    question: 'Who?',
    answer: ' Ada',
    neighbors: ['title: T, source: x', 'title: T, source: y'],
    id: 4,
  })
})

test.for([
  [null, ' None'],
  [0.00001, ' 1e-05'],
  [{ a: ["it's", false] }, ` {'a': ["it's", False]}`],
])('the answer %j is as Python prints it', async ([answer, printed]) => {
  expect((await first({ answer })).answer).toBe(printed)
})

test.for([
  [{}, {}, 'no column "answer"'],
  [{ question: 3, answer: 'A' }, {}, 'holds a number where text should be'],
  [{ answer: 'A' }, { neighborSource: 'retrieved' }, 'no column "ctxs"'],
  [{ answer: 'A', ctxs: [{ title: 'T' }] }, { neighborSource: 'retrieved' }, 'where text should be'],
  [{ answer: 'A' }, { context: 'passage' }, 'no column "passage"'],
  [{ answer: 'A' }, { context: 'passage', neighborSource: 'bert' }, 'Give only one'],
  [{}, { longform: true, inferenceOnly: true }, 'reads no answer'],
] as const)('%j with %j is refused', async ([row, options, message]) => {
  expect(await failure(first(row, options))).toContain(message)
})
