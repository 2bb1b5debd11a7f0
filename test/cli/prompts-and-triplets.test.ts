import { readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { folderWith, jsonLines, SAMPLE } from '../support/index.ts'
import { cli, errorCodes, installedIn, runGenerated, TOKENIZER } from './support.ts'

const user = (content) => [{ role: 'user', content }]
const reply = (content) => [{ role: 'assistant', content }]
const times = (count, make) =>
  Array.from({ length: count }, (_, i) => make(`How much is ${i} plus ${i * 7} in all?`, String(i * 8), i))
const verl = (ask, truth, index) => ({
  prompt: user(ask),
  reward_model: { style: 'rule', ground_truth: truth },
  extra_info: { index },
})
const triplet = (query, truth) => ({ query, pos: [`It makes ${truth}.`], neg: ['Goats eat thistles.', 'Rain fell.'] })
const asked = (start) => (question, truth) => ({
  question,
  context: `It is ${truth}.`,
  answers: { text: [truth], answer_start: [start] },
})
const check = (rows, ...flags) => cli(folderWith({ 'a.jsonl': jsonLines(rows) }), 'check', 'a.jsonl', ...flags)

describe('check recognises', () => {
  test.for<[string, Function, string]>([
    ["verl's rows", verl, 'Prompt set'],
    ['messages with a ground truth', (ask, ground_truth) => ({ messages: user(ask), ground_truth }), 'Prompt set'],
    ['a prompt of messages with an answer', (ask, answer) => ({ prompt: user(ask), answer }), 'Prompt set'],
    ['a plain prompt with a solution', (prompt, solution) => ({ prompt, solution }), 'Prompt set'],
    ['prompts alone', (ask) => ({ prompt: user(ask) }), 'Prompt set'],
    ['plain prompts alone', (prompt, _, id) => ({ id, prompt }), 'Prompt set'],
    ['a prompt with its completion', (ask, truth) => ({ prompt: user(ask), completion: reply(truth) }), 'Chat data'],
    ['a plain prompt with its answer', (prompt, answer) => ({ prompt, answer }), 'Chat data'],
    [
      'a chat with a solution beside it',
      (ask, solution) => ({ messages: [...user(ask), ...reply(solution)], solution }),
      'Chat data',
    ],
    [
      'a chat with a copy of its prompt',
      (prompt, solution) => ({ prompt, messages: [...user(prompt), ...reply(solution)], solution }),
      'Chat data',
    ],
    ["FlagEmbedding's rows", triplet, 'Triplets'],
    ['pairs', (anchor, truth) => ({ anchor, positive: `It makes ${truth}.` }), 'Triplets'],
    [
      "DPR's rows",
      (question, text) => ({ question, answers: [text], positive_ctxs: [{ title: 'Sums', text }] }),
      'Triplets',
    ],
    ['counts of votes', (question, _, i) => ({ question, positive: i, negative: i }), 'Dataset'],
  ])('%s', async ([, make, heading]) => {
    const { status, output } = await check(times(4, make))
    expect([output.split(':')[0], errorCodes(output), status]).toEqual([heading, [], 0])
  })

  test('what flags name', async () => {
    const rows = times(4, (ask, truth) => ({
      task: { ask, truth: truth === '8' ? '' : truth },
      near: 'Rain fell.',
      far: 'RAIN fell.',
    }))
    expect(errorCodes((await check(rows, '--prompt', 'task.ask', '--ground-truth', 'task.truth')).output)).toEqual([
      'empty-text',
    ])
    const named = ['--query', 'task.ask', '--positive', 'near', '--negative', 'far']
    expect(errorCodes((await check(rows, ...named)).output)).toEqual(['positive-among-negatives'])
    expect(
      (
        await check(
          times(4, (ask) => ({ messages: user(ask) })),
          '--as',
          'prompts',
        )
      ).status,
    ).toBe(0)
  })
})

describe('a chat file that has lost its answers does not pass', () => {
  const completed = (ask, truth) => ({ prompt: user(ask), completion: reply(truth) })
  test.for<[string, object[]]>([
    ['as messages', times(4, (ask) => ({ messages: user(ask), source: 'sums', label: 'easy' }))],
    ['with null completions', times(4, (ask) => ({ prompt: user(ask), completion: null }))],
    ['in its first forty rows', times(44, (ask, truth, i) => (i < 40 ? { prompt: user(ask) } : completed(ask, truth)))],
  ])('%s', async ([, rows]) => {
    const { status, output } = await check(rows)
    expect(status).not.toBe(0)
    expect(output).not.toContain('Prompt set')
  })

  test.for([completed, verl])('in one file of a folder', async (make) => {
    const rows = times(8, make)
    const bare = rows.slice(4).map((row) => ({ ...row, completion: undefined, reward_model: undefined }))
    const folder = folderWith({ 'data/a.jsonl': jsonLines(bare), 'data/b.jsonl': jsonLines(rows.slice(0, 4)) })
    expect((await cli(folder, 'check', 'data')).status).not.toBe(0)
  })
})

describe.for<[string, Function, (row) => object, string]>([
  ['prompts', verl, (row) => ({ ...row, reward_model: { ground_truth: '99' } }), 'conflicting-answers'],
  ['triplets', triplet, (row) => ({ ...row, pos: ['Cod swim deep.'], neg: row.pos }), 'positive-among-negatives'],
])('for %s', ([, make, contradict, code]) => {
  const rows = times(6, make)

  test('--keep drops the later of two rows, and a baseline knows it', async () => {
    const folder = folderWith({ 'a.jsonl': jsonLines([...rows, contradict(rows[0])]) })
    expect(errorCodes((await cli(folder, 'check', 'a.jsonl', '--keep', 'kept')).output)).toEqual([code])
    expect(readFileSync(`${folder}/kept/a.jsonl`, 'utf8')).toBe(jsonLines(rows))
    await cli(folder, 'check', 'a.jsonl', '--baseline', 'known.jsonl', '-u')
    writeFileSync(`${folder}/a.jsonl`, jsonLines([contradict(rows[0]), ...rows]))
    expect((await cli(folder, 'check', 'a.jsonl', '--baseline', 'known.jsonl')).status).toBe(0)
    writeFileSync(`${folder}/a.jsonl`, jsonLines([...rows, contradict(rows[0]), contradict(rows[1])]))
    expect((await cli(folder, 'check', 'a.jsonl', '--baseline', 'known.jsonl')).status).toBe(1)
  })

  test('--held-out and another split show a leak', async () => {
    const again = times(3, (ask, truth) => make(ask, truth, 99)).slice(2)
    const folder = folderWith({
      'data/train.jsonl': jsonLines(rows),
      'data/test.jsonl': jsonLines(again),
      'bare.jsonl': jsonLines([{ question: 'How much is 2 plus 14 in all?', answer: '16' }]),
      'apart.jsonl': jsonLines([{ question: 'Who keeps the harbour light?', answer: 'Ada' }]),
    })
    for (const args of [['data'], ['data/train.jsonl', '--held-out', 'bare.jsonl']]) {
      const { output } = await cli(folder, 'check', ...args)
      expect(output).toMatch(/error contamination: 1 row[^]*train\.jsonl:3\b/)
    }
    expect((await cli(folder, 'check', 'data/train.jsonl', '--held-out', 'apart.jsonl')).status).toBe(0)
  })
})

test('check finds a wrong offset, with or without a tokenizer', async () => {
  for (const paths of [[], [TOKENIZER]]) {
    expect(errorCodes((await check(times(4, asked(6)), ...paths)).output)).toEqual([])
    expect(errorCodes((await check(times(4, asked(7)), ...paths)).output)).toEqual(['answer-offset'])
  }
})

test('the tests that init writes pass on sound data, and fail on faults', { timeout: 120_000 }, async () => {
  const chat = [TOKENIZER, 'chat.jinja', '--add-tokens', '<|turn|>,<|end|>', '--eos', '<|end|>']
  const cases = {
    prompts: [times(4, verl), [...chat, '--max-length', '200'], []],
    long: [times(4, verl), [...chat, '--max-length', '5'], ['prompt-truncated']],
    untemplated: [times(4, verl), [TOKENIZER], []],
    triplets: [times(4, triplet), [], []],
    swapped: [times(4, (anchor, truth) => ({ positive: `It makes ${truth}.`, anchor })), [], ['column-order']],
    offsets: [times(4, asked(6)), [], []],
    moved: [times(4, asked(7)), [], ['answer-offset']],
  }
  const folder = installedIn({ 'chat.jinja': readFileSync(`${SAMPLE}/chat/template.jinja`) })
  for (const [name, [rows, flags]] of Object.entries(cases)) {
    writeFileSync(`${folder}/${name}.jsonl`, jsonLines(rows))
    expect((await cli(folder, 'init', `${name}.jsonl`, '--name', name, ...flags!)).status).toBe(0)
  }
  const { files } = await runGenerated(folder)
  for (const [name, [, , codes]] of Object.entries(cases))
    expect([name, files[name].status, errorCodes(files[name].failures)]).toEqual([
      name,
      codes!.length > 0 ? 'failed' : 'passed',
      codes,
    ])
  expect(files.prompts.checks).toEqual(expect.arrayContaining(['template', 'length', 'groundTruth', 'size']))
})
