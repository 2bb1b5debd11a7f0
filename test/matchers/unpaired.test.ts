import { describe, expect, test } from 'vitest'
import { chatTemplate, dataset, preferencePairs, promptCompletion, tokenize } from 'vitest-llm-data'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { collect, DATA, failure, fileWith, has, lastReport, python } from '../support/index.ts'
import { saved, tokenizer } from '../support/pipeline.ts'
import { assistant, found, user } from '../support/preferences.ts'
import { checksOf } from '../support/run-suite.ts'

const ROUNDS = [
  ['When does the ferry leave?', 'At nine.', true],
  ['When does the ferry leave?', 'Ask someone else.', false],
  ['Where is the pier?', 'Behind the church.', true],
  ['Is there a bus?', 'Ask someone else.', false],
] as const
const SHAPES = {
  messages: (ask, answer, label) => ({ messages: [user(ask), assistant(answer)], label }),
  text: (prompt, completion, label) => ({ prompt, completion, label }),
  'prompt and completion': (ask, answer, label) => ({ prompt: [user(ask)], completion: [assistant(answer)], label }),
  alpaca: (instruction, output, kto_tag) => ({ instruction, input: '', output, kto_tag }),
  sharegpt: (ask, answer, kto_tag) => ({
    conversations: [
      { from: 'human', value: ask },
      { from: 'gpt', value: answer },
    ],
    kto_tag,
  }),
}
const csv = (labels) =>
  fileWith('train.csv', `prompt,completion,label\r\n${labels.map((label, i) => `Why ${i}?,So.,${label}\r\n`).join('')}`)
const failing = async (options) =>
  (await checksOf(preferenceSuite({ print: false, ...options }))).filter((check) => !check.endsWith(' passed'))

describe.for(Object.keys(SHAPES))('rows of %s', (name) => {
  const shape = SHAPES[name]
  const rows = ROUNDS.map((round) => shape(...round))

  test('are sound, and get every check that applies', async () => {
    const skipped = name === 'text' ? ['conversations skipped'] : []
    const format = name === 'text' ? promptCompletion({ maxLength: 99 }) : chatTemplate({ maxLength: 99 })
    for (const data of [dataset(saved(rows)), preferencePairs(saved(rows))])
      expect(await failing({ data, tokenizer, format })).toEqual(skipped)
  })

  test.for<[string, unknown[]]>([
    ['invalid-label', ['Why?', 'So.', 'False']],
    ['invalid-label', ['Why?', 'So.', null]],
    ['invalid-label', ['Why?', 'So.', undefined]],
    ['invalid-label', ['Why?', 'So.', -1]],
    ['empty-side', ['Why?', '', false]],
    ['empty-side', ['Why?', null, true]],
    ['contradictory-label', ['Where is the pier?', 'Behind the church.', 0]],
  ])('%s: %j', async ([code, round], context) => {
    const file = saved([...rows, shape(...round)])
    const format = name === 'text' ? promptCompletion() : chatTemplate()
    const examples = round[1] === null ? [] : [tokenize(preferencePairs(file), { tokenizer, format })]
    for (const subject of [dataset(file), preferencePairs(file), ...examples])
      expect(await found(context, subject)).toEqual({ [code]: { count: 1, file, line: 5 } })
  })

  test.for([true, false])('that are all %s are of one class', async (label, context) => {
    const alike = ROUNDS.map(([ask, answer]) => shape(ask, answer, label))
    expect(await found(context, alike)).toEqual({ 'one-class': { count: 1 } })
  })
})

const CSV_LABELS = {
  sound: ['True,False', 'true,FALSE', '1,0', '1.0,0.0'].map((labels) => labels.split(',')),
  invalid: ['True,False,0', 'True,False, False', 'True,False,', 'True,False,no'].map((labels) => labels.split(',')),
}

test('labels in a CSV file', async (context) => {
  for (const labels of CSV_LABELS.sound) {
    expect(await found(context, dataset(csv(labels)))).toEqual({})
    expect(await collect(preferencePairs(csv(labels)))).toMatchObject([{ label: true }, { label: false }])
  }
  for (const labels of CSV_LABELS.invalid)
    for (const read of [dataset, preferencePairs])
      expect(await found(context, read(csv(labels)))).toMatchObject({ 'invalid-label': { count: 1, line: 4 } })
})

test.skipIf(!has.slow)('load_dataset gives booleans or numbers for just the sound ones of those', async () => {
  const code = `import datasets, tempfile
with tempfile.TemporaryDirectory() as cache:
    loaded = [datasets.Dataset.from_csv(path, cache_dir=cache)["label"] for path in data]
    result = [all(label in (0, 1) for label in labels) for labels in loaded]`
  const files = [...CSV_LABELS.sound, ...CSV_LABELS.invalid].map(csv)
  expect(await python(code, files, { HF_HUB_OFFLINE: '1' })).toEqual([...Array(4).fill(true), ...Array(4).fill(false)])
})

test('one answer may be right about one picture or question, and wrong about another', async (context) => {
  const rows = [
    { ...SHAPES.messages('A wren?', 'Yes.', true), images: ['wren.png'] },
    { ...SHAPES.messages('A wren?', 'Yes.', false), images: ['crow.png'] },
    SHAPES.messages('A crow?', 'Yes.', true),
  ]
  for (const subject of [rows, tokenize(rows, { tokenizer, format: chatTemplate() })])
    expect(await found(context, subject)).toEqual({})
})

test('a conversation that ends with the user has no answer to judge', async (context) => {
  const rows = ROUNDS.map((round) => SHAPES.messages(...round))
  rows[1]!.messages.push(user('And then?'))
  expect(await found(context, rows)).toEqual({ 'empty-side': { count: 1, row: 1 } })
})

test('the other checks of the preset see the rows', async () => {
  const rows = [...ROUNDS.map((round) => SHAPES.messages(...round)), SHAPES.messages('Why?', 'So.\0', true)]
  rows[0]!.messages[0]!.role = 'person'
  expect(await failing({ data: rows })).toEqual(['text failed nul-character', 'conversations failed unknown-role'])
})

test('answers of both labels that the limit makes the same', async () => {
  const opening = 'The ferry leaves the pier behind the church at nine. '.repeat(5)
  const data = [SHAPES.text('When?', ` ${opening}Enjoy it.`, true), SHAPES.text('When?', ` ${opening}Go away.`, false)]
  expect(await failing({ data, tokenizer, format: promptCompletion({ maxLength: 30 }) })).toEqual([
    'conversations skipped',
    'tokenized failed identical-after-truncation',
    'truncation failed truncated-ending',
  ])
})

test('plain text needs no format', async () => {
  const pair = { prompt: 'When?', chosen: ' At nine.', rejected: ' Never.' }
  for (const data of [[pair], ROUNDS.map((round) => SHAPES.text(...round))])
    expect(await checksOf(preferenceSuite({ data, tokenizer, print: false }))).toContain('tokenized passed')
})

test('a label beside a pair is one more column, and a pair among answers is refused', async (context) => {
  const pair = { prompt: 'When?', chosen: 'At nine.', rejected: 'Never.', label: 'travel' }
  expect(await found(context, [pair])).toEqual({})
  expect(await failure(found(context, [SHAPES.text(...ROUNDS[0]), pair]))).toContain('This row is a pair')
})

test.skipIf(!has.shared)('real rows, in which Python counts 38 labels that are true', async (context) => {
  expect(await found(context, dataset(`${DATA}/shapes/kto.jsonl`))).toEqual({})
  expect(lastReport(context.task).metrics).toMatchObject({ desirable: 38, undesirable: 22 })
})
