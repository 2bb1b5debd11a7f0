import { describe, expect, test } from 'vitest'
import { dataset, markerChat, preferencePairs } from 'vitest-llm-data'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { collect, DATA, fileWith, has, SAMPLE } from '../support/index.ts'
import { assistant, found, user } from '../support/preferences.ts'
import { checksOf } from '../support/run-suite.ts'

const prompt = 'Where does the ferry stop in winter?'
const pair = { prompt, chosen: 'At the pier.', rejected: 'Nowhere.' }

describe('scores', () => {
  test.for<[string, string]>([
    ['score_chosen', 'score_rejected'],
    ['chosen_score', 'rejected_score'],
    ['chosen-rating', 'rejected-rating'],
    ['chosen_avg_rating', 'rejected_avg_rating'],
    ['chosenReward', 'rejectedReward'],
    ['rejected_rank', 'chosen_rank'],
  ])('%s must not be under %s', async ([high, low], context) => {
    const scores = [
      [10, 9],
      [7, 7],
      [null, 3],
      [-1.5, -1],
    ]
    const rows = scores.map(([a, b]) => ({ ...pair, [high]: a, [low]: b }))
    expect(await found(context, rows)).toEqual({ 'score-mismatch': { count: 1, row: 3 } })
    const lines = scores.map(([a, b]) => `Why?,So.,No.,${a ?? ''},${b}\n`)
    const file = fileWith('a.csv', `prompt,chosen,rejected,${high},${low}\n${lines.join('')}`)
    expect(await found(context, preferencePairs(file))).toEqual({ 'score-mismatch': { count: 1, file, line: 5 } })
  })

  test('a margin must not be negative', async (context) => {
    const rows = [1, 0, '-0,5'].map((margin) => ({ ...pair, margin }))
    expect(await found(context, rows)).toEqual({ 'score-mismatch': { count: 1, row: 2 } })
  })

  test('an aspect, or one measure of two, may favour the rejected side', async (context) => {
    const rows = [
      { ...pair, verbosity_score_chosen: 1, verbosity_score_rejected: 4 },
      { ...pair, chosen_rating: 5, rejected_rating: 2, chosen_reward: 0.1, rejected_reward: 0.2 },
    ]
    expect(await found(context, rows)).toEqual({})
  })
})

describe('a prompt beside sides that hold it', () => {
  const holding = (text) => ({ prompt: text, chosen: `${text} Yes.`, rejected: `${text} No.` })
  const whole = { chosen: [user(prompt), assistant('Here.')], rejected: [user(prompt), assistant('There.')] }
  const others = [1, 2, 3].map((i) => ({ ...pair, prompt: `Why ${i}?` }))

  test('is there twice where both are text, or both messages', async (context) => {
    for (const row of [holding(prompt), { ...whole, prompt: [user(prompt)] }])
      expect(await found(context, [...others, row])).toEqual({ 'prompt-duplicated': { count: 1, row: 3 } })
    expect(await found(context, [{ ...whole, prompt }])).toEqual({})
  })

  test('a short one counts where most rows are written so', async (context) => {
    const short = ['The sky is', 'The sea is', 'Hi'].map(holding)
    expect(await found(context, short)).toEqual({ 'prompt-duplicated': { count: 3, row: 0 } })
    expect(await found(context, [...short, ...others])).toEqual({})
    expect(await found(context, [holding('Hi')])).toEqual({})
  })

  test('so does any before a single answer', async (context) => {
    const answer = (completion, i) => ({ prompt, completion, label: i === 0 })
    const quoting = [`${prompt} Here.`, `${prompt} There.`].map(answer)
    expect(await found(context, quoting)).toEqual({ 'prompt-duplicated': { count: 2, row: 0 } })
    expect(await found(context, quoting.with(0, answer('Here.', 0)))).toEqual({})
    const turns = Object.values(whole).map((side, i) => ({ ...answer(side, i), prompt: [user(prompt)] }))
    expect(await found(context, turns)).toEqual({ 'prompt-duplicated': { count: 2, row: 0 } })
  })

  test('a format that leaves it out decides in the preset', async () => {
    const options = { data: [{ ...whole, prompt: [user(prompt)] }], tokenizer: `${SAMPLE}/tokenizer`, print: false }
    const failed = async (repeatPrompt) =>
      (await checksOf(preferenceSuite({ ...options, format: markerChat({ repeatPrompt }) }))).filter((check) =>
        check.includes('failed'),
      )
    expect(await failed(false)).toEqual([])
    expect(await failed(true)).toEqual(['tokenized failed prompt-duplicated'])
  })
})

describe('sides in the forms of providers', () => {
  test.skipIf(!has.shared)('chosen_messages, whose parts have a value', async (context) => {
    const file = `${DATA}/shapes/chosen-messages.jsonl`
    const rows = await collect(dataset<Record<string, { content: { value: string }[] }[]>>(file))
    const [first] = await collect(preferencePairs(file))
    expect(first!.rejected.at(-1)).toMatchObject(assistant(rows[0]!.rejected_messages!.at(-1)!.content[0]!.value))
    expect(await found(context, dataset(file))).toEqual({})
    rows[2]!.chosen_messages!.at(-1)!.content[0]!.value = ''
    expect(await found(context, rows)).toEqual({ 'empty-side': { count: 1, row: 2 } })
  })

  test("Anthropic's and Bedrock's blocks", async (context) => {
    const call = { type: 'tool_use', id: 'use_1', name: 'timetable', input: {} }
    const asked = user([{ type: 'text', text: prompt }])
    const rows = [
      { chosen: [asked, assistant([call])], rejected: [asked, assistant([{ type: 'text', text: 'No idea.' }])] },
      { prompt: [user([{ text: prompt }])], chosen: [assistant([{ text: 'Here.' }])], rejected: 'Here.' },
    ]
    const [first] = await collect(preferencePairs(rows))
    expect(first!.chosen).toMatchObject([first!.rejected[0]!, { tool_calls: [{ function: { name: 'timetable' } }] }])
    expect(await found(context, rows)).toEqual({ 'identical-pair': { count: 1, row: 1 } })
  })
})
