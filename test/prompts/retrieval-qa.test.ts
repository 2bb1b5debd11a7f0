import { describe, expect, test } from 'vitest'
import { collate, loadTokenizer, questions, retrievalQa, tokenize } from 'vitest-llm-data'
import { codesOf, collect, DATA, failure, has, lastReport, SAMPLE, vectors } from '../support/index.ts'

describe.skipIf(!has.shared)('with GPT-2', async () => {
  const tokenizer = has.shared ? await loadTokenizer(`${DATA}/tokenizers/gpt2`, { eos: 50256 }) : undefined!
  const cases = vectors('retrieval-qa')
  const made = (data, options) => tokenize(data, { tokenizer, format: retrievalQa({ task: 'nq', ...options }) })
  const xquad = questions(`${DATA}/qa/xquad-en-rows.jsonl.gz`)
  const panthers = questions([cases[0]?.row], { neighborSource: 'retrieved' })
  async function judge(task, examples) {
    await expect(examples).toSurviveTruncation({
      warn: [
        'negative-context-budget',
        'prompt-truncated',
        'truncated-ending',
        'replacement-character',
        'answer-cut-from-context',
        'empty-context',
      ],
    })
    return codesOf(task)
  }

  test('the reference vectors match', async () => {
    expect(cases).toHaveLength(76)
    for (const { row, questions: reading, options, expected } of cases) {
      const examples = made(questions([row], reading), options)
      const [example] = await collect(examples)
      const [question] = await collect(questions([row], reading))
      expect(example).toMatchObject({ text: expected.prompt + question!.answer, contextLength: expected.context_len })
      expect(await collect(collate(examples))).toEqual([{ text: [expected.text], answer_mask: [expected.answer_mask] }])
    }
  })

  test('U+FFFD is reported in just the vectors that have it', async ({ task }) => {
    for (const { row, options, expected } of cases.slice(-6)) {
      const codes = await judge(task, made(questions([row]), options))
      expect('replacement-character' in codes).toBe(expected.prompt.includes('\ufffd'))
    }
  })

  test('real rows that fit raise nothing', async ({ task }) => {
    const examples = made(xquad.take(300), { maxLength: 1024 })
    expect(await judge(task, examples)).toEqual({})
    await expect(examples).toHaveSoundLossMask({ strict: true })
  })

  test.for([
    [{ style: 'short', neighborCount: 3, maxLength: 64 }, []],
    [{ style: 'short', neighborCount: 0, maxLength: 17 }, []],
    [{ style: 'short', neighborCount: 0, maxLength: 16 }, ['truncated-ending']],
    [{ neighborCount: 3, maxLength: 64 }, ['negative-context-budget', 'prompt-truncated']],
    [{ neighborCount: 0, maxLength: 64 }, ['prompt-truncated']],
    [{ neighborCount: 2, maxLength: 192, template: 1 }, ['prompt-truncated']],
    [{ neighborCount: 3, maxLength: 88 }, ['answer-cut-from-context', 'truncated-ending']],
    [{ style: 'short', maxLength: 17 }, ['answer-cut-from-context', 'empty-context']],
    [{ task: 'BoolQ', maxLength: 192 }, ['unknown-task']],
  ] as const)('%j gives %j', async ([options, codes], { task }) => {
    expect(Object.keys(await judge(task, made(panthers, options))).sort()).toEqual(codes)
  })

  test('the length that a cut row is said to need keeps it whole', async () => {
    for (const template of [0, 2, 5]) {
      const [cut] = await collect(made(xquad.take(1), { template, maxLength: 60 }))
      const [whole] = await collect(made(xquad.take(1), { template, maxLength: cut!.cut!.neededLength }))
      expect(whole!.cut).toBeUndefined()
    }
  })

  test('NQ has no passages, which matters only where they are used', async ({ task }) => {
    const nq = questions(`${DATA}/qa/nq-open-dev.jsonl`).take(50)
    expect(await judge(task, made(nq, { maxLength: 256 }))).toEqual({ 'empty-context': 50 })
    expect(lastReport(task).findings[0].cases[1].location.line).toBe(2)
    expect(await judge(task, made(nq, { maxLength: 256, neighborCount: 0 }))).toEqual({})
  })
})

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const data = questions(`${SAMPLE}/qa/questions.jsonl`, { neighborSource: 'retrieved' })

test.for([0, 2, 7])('with template %i the parts cover their own text', async (template) => {
  const format = retrievalQa({ task: 'nq', maxLength: 512, template })
  const { ids, parts } = (await collect(tokenize(data.take(1), { tokenizer, format })))[0]!
  const texts = {}
  for (const { name, start, end } of parts) texts[name] = (await tokenizer.decode(ids.slice(start, end))).trim()
  expect(texts).toEqual({
    system: expect.stringMatching(/^System: .* in the context\.$/),
    context: expect.stringMatching(/^title: Ferry, source: The ferry/),
    prompt: expect.stringMatching(/^(User: .*)?When does the ferry run in winter\?\n\nAssistant: The answer is$/),
    answer: 'on Saturdays',
    stop: '<|endoftext|>',
  })
})

test('Retro batches have its fields', async () => {
  const format = retrievalQa({ task: 'nq', maxLength: 400, retro: { neighborCount: 1, retrievedLength: 3 } })
  const [batch] = (await collect(collate(tokenize(data.take(1), { tokenizer, format })))) as [
    Record<'text' | 'answer_mask' | 'neighbor_tokens' | 'context_len', [number[]]>,
  ]
  expect(batch.neighbor_tokens).toEqual([[[[0, 0, 0]], [[0, 0, 0]]]])
  expect(batch.context_len).toEqual([batch.answer_mask[0].indexOf(1)])
  expect(batch.text[0].slice(400)).toEqual([tokenizer.special.pad])
})

test('misuse is refused', async () => {
  const retro = { neighborCount: 2, retrievedLength: 8 }
  expect(() => retrievalQa({ maxLength: 9, template: 8 })).toThrow('from 0 to 7')
  expect(() => retrievalQa({ maxLength: 9, template: 1, retro })).toThrow("only the style 'chat'")
  expect(() => retrievalQa({ maxLength: 9, style: 'chat', retro })).toThrow('cannot go with')
  const read = (rows) => failure(collect(tokenize(rows, { tokenizer, format: retrievalQa({ maxLength: 9 }) })))
  expect(await read([{ question: 'Q', answer: 'A' }])).toContain('questions(source)')
  expect(await read(questions([{ question: 'Q' }], { inferenceOnly: true }))).toContain('without inferenceOnly')
})
