import { describe, expect, test } from 'vitest'
import { conversations, dataset, predictions, preferencePairs } from 'vitest-llm-data'
import { codesOf, collect, lastReport } from '../support/index.ts'

const ASKED = 'What is the capital of Peru?'
const SAID = 'It is Lima.'
const TURNS = [
  { role: 'user', content: ASKED },
  { role: 'assistant', content: SAID },
]

const notesOf = (task) => lastReport(task).findings.flatMap(({ cases }) => cases.map(({ note }) => note))

describe('a column that must have text', () => {
  const REQUIRED: [string, object][] = [
    ['query', { response: SAID }],
    ['query', { prompt: 'Find the passage that answers this.', pos: [SAID] }],
    ['problem', { solution: SAID }],
    ['Problem', { Answer: SAID }],
    ['raw_content', { url: 'https://example.org' }],
    ['preferred_output', { non_preferred_output: SAID }],
    ['non_preferred_output', { preferred_output: SAID }],
    ['preferred_completion', { non_preferred_completion: SAID }],
    ['non_preferred_completion', { preferred_completion: SAID }],
    ['chosen_response', { rejected_response: SAID }],
    ['rejected_response', { chosen_response: SAID }],
    ['response_j', { response_k: SAID }],
    ['response_k', { response_j: SAID }],
  ]

  test.for(REQUIRED)('%s passes with text, and fails blank, null or absent', async ([name, rest], { task }) => {
    const sound = { [name]: ASKED, ...rest }
    await expect([sound, sound]).toHaveCleanText()
    for (const cell of [' ', null]) {
      await expect([sound, { ...sound, [name]: cell }]).not.toHaveCleanText()
      expect(codesOf(task)).toEqual({ 'empty-text': 1 })
      expect(notesOf(task)).toEqual([`in ${name.toLowerCase()}`])
    }
    await expect([sound, sound, rest]).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'empty-text': 1 })
    expect(notesOf(task)).toEqual([`it has no ${name.toLowerCase()}`])
  })

  test('a row without the conversation of the others fails', async ({ task }) => {
    const sound = { id: 'a', conversation: TURNS }
    await expect([sound, sound]).toHaveCleanText()
    await expect([sound, { id: 'b', conversation: null }]).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'empty-text': 1 })
    expect(notesOf(task)).toEqual(['it has no messages'])
  })

  test('a number among the queries of conversations fails', async ({ task }) => {
    const sound = { query: ASKED, response: SAID }
    await expect(conversations([sound, { ...sound, query: '7' }])).toHaveCleanText()
    await expect(conversations([sound, sound, { ...sound, query: 7 }])).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'mixed-column-types': 1 })
  })

  test('whole rows may call their prompt by different names, and half a row fails', async ({ task }) => {
    const rows = ['question', 'problem', 'query'].map((name) => ({ [name]: ASKED, answer: SAID }))
    await expect(rows).toHaveCleanText()
    await expect([...rows, { problem: ASKED }]).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'empty-text': 1 })
    expect(notesOf(task)).toEqual(['it has no answer'])
  })

  test('a row with only a query fails among documents', async ({ task }) => {
    await expect([{ text: SAID }, { text: ASKED }, { query: ASKED }]).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'empty-text': 1 })
    expect(notesOf(task)).toEqual(['it has no text'])
  })
})

describe('a column that sound data leaves empty', () => {
  test.for(['input', 'system', 'title', 'context', 'solution'])('%s may be blank, null or absent', async (name) => {
    const bare = { problem: ASKED, answer: SAID }
    const full = { ...bare, [name]: 'Some words.' }
    await expect([full, full, { ...bare, [name]: '' }, { ...bare, [name]: null }, bare]).toHaveCleanText()
  })

  test.for<[string, object]>([
    ['query', { text: SAID }],
    ['problem', { messages: TURNS }],
  ])('so may %s beside %j, which a row with it still needs', async ([name, bare], { task }) => {
    const full = { ...bare, [name]: 'Some words.' }
    await expect([full, full, { ...bare, [name]: '' }, bare]).toHaveCleanText()
    await expect([full, full, { [name]: 'Some words.' }]).not.toHaveCleanText()
    expect(codesOf(task)).toEqual({ 'empty-text': 1 })
  })
})

test('an address tells rows apart as their problem, and not under a name that is unknown', async ({ task }) => {
  const rows = (name) => dataset([1, 2].map((n) => ({ [name]: `https://example.org/${n}`, solution: SAID })))
  await expect(rows('problem')).toHaveNoDuplicates()
  await expect(rows('origin')).not.toHaveNoDuplicates()
  expect(codesOf(task)).toEqual({ duplicate: 1 })
})

test('each reader takes the column that it prefers', async () => {
  const row = { query: 'query', question: 'question', prompt: 'prompt', instruction: 'instruction' }
  const answers = { answer: 'answer', response: 'response', completion: 'completion', output: 'output' }
  expect(await collect(conversations([{ ...row, ...answers }]))).toMatchObject([
    { messages: [{ content: 'instruction' }, { content: 'output' }] },
  ])
  expect(await collect(preferencePairs([{ ...row, response_j: 'j', response_k: 'k' }]))).toMatchObject([
    { prompt: 'prompt', chosen: 'j', rejected: 'k' },
  ])
  expect(await collect(predictions([{ ...row, ...answers }]))).toMatchObject([
    { input: 'prompt', prediction: 'response', target: 'answer' },
  ])
})
