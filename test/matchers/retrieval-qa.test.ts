import { describe, expect, test } from 'vitest'
import { loadTokenizer, questions, retrievalQa } from 'vitest-llm-data'
import { retrievalQaSuite } from '../../dist/src/suites/retrieval-qa.js'
import { collect, DATA, errorCodesOf, failure, has, lastReport, python, SAMPLE } from '../support/index.ts'
import { runSuite } from '../support/run-suite.ts'

test.for([
  ['The Eiffel Tower', 'near an eiffel  tower.', true],
  ['U.S.', 'in the US', true],
  ['1000', 'some 1,000 men', true],
  ['Carolina', 'Carolina’s side', true],
  ['1918', '(1914–1918)', true],
  ['서울', '수도는 서울이다', true],
  ['北京', '首都是北京。', true],
  ['1972', '于1972年', true],
  ['A', 'vitamin A', true],
  ['%', 'the % sign', true],
  ['one', 'someone', false],
  ['5', 'about 3.5 miles', false],
  ['東京', '京東', false],
  ['ก', 'กิน', false],
  ['The', 'anything', false],
  ['', 'anything', false],
  ['source', 'anything', false],
  ['title', 'anything', false],
] as const)('%j in %j: %s', async ([answer, context, found], { task }) => {
  await expect(questions([{ question: 'Q', answer, context }])).toHaveAnswerRecallAbove(0, { warn: ['answer-recall'] })
  expect(lastReport(task).metrics.found).toBe(Number(found))
})

test('k counts neighbors, the ratio is strict, and groups have their own', async ({ task }) => {
  const data = questions(`${SAMPLE}/qa/questions.jsonl`, { neighborSource: 'retrieved' })
  await expect(data).toHaveAnswerRecallAbove(0.99, { k: 2 })
  await expect(data).not.toHaveAnswerRecallAbove(5 / 6, { groupBy: 'topic' })
  const { findings, groups } = lastReport(task)
  expect(findings).toMatchObject([
    { code: 'answer-recall', cases: [{ location: { line: 5 }, note: 'it would take k: 2' }] },
  ])
  expect(groups.groups).toContainEqual({ name: 'village', figures: { questions: 2, found: 1, recall: 0.5 } })
  expect(await failure(expect(data.filter(() => false)).not.toHaveAnswerRecallAbove(0))).toContain('nothing to check')
})

describe.skipIf(!has.shared)('on XQuAD', () => {
  const xquad = questions(`${DATA}/qa/xquad.en.json`)

  test('gold passages hold their answers, and one that is swapped is located', async ({ task }) => {
    await expect(xquad).toHaveAnswerRecallAbove(0.995)
    let row = 0
    const swapped = xquad.take(10).map((each) => (row++ === 7 ? { ...each, neighbors: ['Nothing.'] } : each))
    await expect(swapped).not.toHaveAnswerRecallAbove(0.9)
    expect(errorCodesOf(task)).toEqual(['answer-recall'])
    expect(lastReport(task).findings[0].cases).toMatchObject([{ location: { row: 7 } }])
  })

  test.skipIf(!has.python)('the neighbor statistics are those of Python', async ({ task }) => {
    const folder = `${DATA}/tokenizers/gpt2`
    const tokenizer = await loadTokenizer(folder)
    await expect(xquad.take(300)).toHaveAnswerRecallAbove(0.9, { tokenizer })
    const expected = await python(
      `from tokenizers import ByteLevelBPETokenizer as Bpe, Tokenizer
import os
folder = data["folder"]
whole = folder + "/tokenizer.json"
gpt2 = Tokenizer.from_file(whole) if os.path.exists(whole) else Bpe(folder + "/vocab.json", folder + "/merges.txt")
sizes = sorted((len(gpt2.encode(text).ids) for text in data["texts"]), reverse=True)
over = sum(size > 128 for size in sizes)
result = dict(count=len(sizes), longest=sizes[0], over128=over, shareOver128=over / len(sizes), tenLongest=sizes[:10])`,
      { folder, texts: await collect(xquad.take(300).map(({ neighbors }) => neighbors[0])) },
    )
    expect(lastReport(task).metrics.neighbors).toEqual(expected)
  })
})

test('in the preset, each fault fails its own check', async () => {
  const checks = await runSuite(
    retrievalQaSuite({
      data: questions(`${SAMPLE}/qa/questions.jsonl`, { neighborSource: 'retrieved' }),
      tokenizer: `${SAMPLE}/tokenizer`,
      format: retrievalQa({ task: 'nq', maxLength: 64 }),
      checks: { recall: { above: 0.9 } },
    }),
  )
  expect(
    checks.map(({ name, state, reports }) => {
      const errors = reports.flatMap(({ findings }) => findings).filter(({ severity }) => severity === 'error')
      return [name, state, ...errors.map(({ code }) => code).sort()].join(' ')
    }),
  ).toEqual([
    'text passed',
    'content passed',
    'offsets skipped',
    'budget failed answer-cut-from-context negative-context-budget',
    'survival failed prompt-truncated truncated-ending',
    'mask passed',
    'neighbors passed',
    'recall failed answer-recall',
  ])
})
