import { describe, expect, test } from 'vitest'
import { chatTemplate, collate, dataset, loadTokenizer, markerChat, preferencePairs, tokenize } from 'vitest-llm-data'
import { describePreferenceData } from 'vitest-llm-data/presets'
import { collect, DATA, failure, fileWith, has, lastReport, SAMPLE } from '../support/index.ts'
import { assistant, found, user } from '../support/preferences.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)

describe.skipIf(!has.shared)('on real data', async () => {
  if (!has.shared) return test.skip('needs ../shared')
  const path = `${DATA}/preference/oasst-pairs-messages.jsonl`
  const rows = await collect(dataset<Record<string, { role: string; content: string }[]>>(path))
  const gpt2 = await loadTokenizer(`${DATA}/tokenizers/gpt2`)
  const examples = (data, options = {}) =>
    tokenize(preferencePairs(data), { tokenizer: gpt2, format: markerChat({ repeatPrompt: false, ...options }) })

  test.for(['oasst-pairs.jsonl', 'oasst-pairs-messages.jsonl', 'stack-exchange-paired.json'])(
    '%s is sound: raw, tokenized and collated',
    async (name, context) => {
      const data = `${DATA}/preference/${name}`
      const whole = examples(data, { maxLength: 8192 })
      for (const subject of [preferencePairs(data), whole, collate(whole)])
        expect(await found(context, subject)).toEqual({})
    },
  )

  test('the trainer writes the prompt twice in every row', async (context) => {
    const repeated = examples(path, { repeatPrompt: true })
    expect(await found(context, repeated)).toMatchObject({ 'prompt-duplicated': { count: 99, line: 1 } })
    expect(await found(context, collate(repeated))).toMatchObject({
      'prompt-duplicated': { count: 99, batch: 0, row: 0, position: 18 },
    })
    expect(await found(context, examples(path))).toEqual({})
  })

  test('a cut leaves the sides equal, or removes the marker', async (context) => {
    // By the vectors, 6 of the first 12 rows lose the marker at this length, the first of them row 1.
    const cut = examples(rows.slice(0, 12), { repeatPrompt: true, maxLength: 48 })
    for (const subject of [cut, collate(cut)]) {
      const faults = await found(context, subject)
      expect(faults['prompt-length-wrong']).toMatchObject({ count: 6, row: 1, position: 0 })
      expect(faults['identical-after-truncation'].count).toBeGreaterThanOrEqual(6)
      expect(Object.keys(faults).sort()).toEqual([
        'identical-after-truncation',
        'prompt-duplicated',
        'prompt-length-wrong',
      ])
    }
  })

  test.for<[string, (row) => object]>([
    ['identical-pair', (row) => ({ ...row, rejected: row.chosen })],
    ['empty-side', (row) => ({ ...row, rejected: [row.rejected[0], assistant(' ')] })],
    ['prompt-mismatch', (row) => ({ ...row, rejected: rows[0]!.rejected })],
    ['contradictory-pair', () => ({ ...rows[1], chosen: rows[1]!.rejected, rejected: rows[1]!.chosen })],
  ])('%s is found at its row, at every stage', async ([code, plant], context) => {
    const data = rows.slice(0, 8).with(5, plant(rows[5]) as never)
    for (const subject of [preferencePairs(data), examples(data), collate(examples(data))])
      expect(await found(context, subject)).toEqual({ [code]: expect.objectContaining({ count: 1, row: 5 }) })
  })

  test.for([-9, 1])('a prompt length that is off by %d', async (by, context) => {
    const made = await collect(examples(rows.slice(0, 4)))
    const position = (made[2]!.promptLength += by)
    expect(await found(context, made)).toEqual({ 'prompt-length-wrong': { count: 1, row: 2, position } })
    const batch = (await collect(collate(examples(rows.slice(0, 4)))))[0] as { prompt_lens: number[] }
    batch.prompt_lens[2]! += by
    expect(await found(context, batch, { assistantId: 50_258 })).toEqual({
      'prompt-length-wrong': { count: 1, batch: 0, row: 2, position },
    })
  })

  test('skipped rows and dropped roles are seen', async (context) => {
    const data = [
      rows[0],
      { ...rows[1], chosen: [{ role: 'system', content: 'Be brief.' }, ...rows[1]!.chosen!] },
      { ...rows[2], rejected: [] },
    ]
    expect(await found(context, examples(data))).toEqual({
      'role-dropped': { count: 1, row: 1 },
      'row-skipped': { count: 1, row: 2 },
    })
  })

  test('length bias needs 50 pairs', async (context) => {
    const sorted = rows.map(({ prompt, ...sides }) => {
      const [rejected, chosen] = [sides.chosen, sides.rejected].sort(
        (a, b) => a![1]!.content.length - b![1]!.content.length,
      )
      return { prompt, chosen, rejected }
    })
    expect(await found(context, sorted.slice(0, 50))).toEqual({ 'length-bias': { count: 1 } })
    expect(await found(context, sorted.slice(0, 49))).toEqual({})
  })
})

test('what only looks like a fault stays quiet', async (context) => {
  const prompt = 'Where does the ferry stop in winter?'
  const data = [
    { prompt, chosen: 'At the pier.', rejected: 'at the pier.' },
    { prompt, chosen: 'At the quay.', rejected: 'At the  quay.' },
    { prompt, chosen: `${prompt} At the pier.`, rejected: 'Nowhere at all.' },
    { prompt: 'Good morning', chosen: 'Good morning to you.', rejected: 'Good morning, is it?' },
    { prompt, chosen: [user(prompt), assistant('Here.')], rejected: [assistant('There.')] },
    {
      chosen: [user(prompt), assistant('Pardon?'), user(prompt), assistant('At the pier.')],
      rejected: [user(prompt), assistant('Nowhere.')],
    },
  ]
  const examples = tokenize(data, { tokenizer, format: markerChat({ repeatPrompt: false }) })
  for (const subject of [data, examples, collate(examples)]) expect(await found(context, subject)).toEqual({})
  const call = { role: 'assistant', tool_calls: [{ function: { name: 'timetable' } }] }
  expect(await found(context, [{ prompt, chosen: [call], rejected: 'No idea.' }])).toEqual({})
})

test('texts with an implicit prompt', async (context) => {
  const data = [
    { chosen: 'The sky is blue', rejected: 'The sky is blue and green' },
    { chosen: 'Human: Hi\n\nAssistant: Hello.', rejected: 'Human: Hi\n\nAssistant: ' },
    { query: 'Hi', chosen: 'Hello.', rejected: 'No.' },
  ]
  expect(await found(context, data)).toEqual({
    'empty-side': { count: 1, row: 1 },
    'prompt-mismatch': { count: 1, row: 2 },
  })
})

test('a prompt that spells the assistant marker moves the prompt length', async (context) => {
  const data = [{ prompt: 'What does <|assistant|> mean in this log?', chosen: 'A marker.', rejected: 'Nothing.' }]
  expect(Object.keys(await found(context, tokenize(data, { tokenizer, format: markerChat() })))).toEqual([
    'prompt-length-wrong',
  ])
})

describe("TRL's layouts", () => {
  // 3 opens a user turn, 4 an assistant turn, and 2 ends either.
  const prompt = [3, 20, 21, 22, 23, 2, 4]
  const sound = { prompt: [3, 30, 2, 4], chosen: [40, 41, 2], rejected: [42, 2] }
  const padded = (rows, left = false) => {
    const width = Math.max(...rows.map(({ length }) => length))
    return rows.map((row) => {
      const filling = Array.from({ length: width - row.length }, () => 0)
      return left ? [...filling, ...row] : [...row, ...filling]
    })
  }
  const all = (value) => (ids) => ids.map(() => value)
  const layouts = (pairs) => {
    const whole = ['chosen', 'rejected'].flatMap((side) => pairs.map((pair) => [pair.prompt, pair[side]]))
    const named = (suffix) =>
      pairs.map((pair) => Object.fromEntries(Object.entries(pair).map(([key, ids]) => [key + suffix, ids])))
    const old = Object.keys(sound).flatMap((key) => {
      const rows = pairs.map((pair) => pair[key])
      return [
        [`${key}_input_ids`, padded(rows, key === 'prompt')],
        [`${key}_attention_mask`, padded(rows.map(all(1)), key === 'prompt')],
      ]
    })
    const batch = {
      input_ids: padded(whole.map((parts) => parts.flat())),
      attention_mask: padded(whole.map((parts) => all(1)(parts.flat()))),
      completion_mask: padded(whole.map(([asked, answer]) => [...all(0)(asked), ...all(1)(answer)])),
    }
    return [named('_ids'), named('_input_ids'), Object.fromEntries(old), batch]
  }

  test.for<[string, object]>([
    ['', { prompt, chosen: [20, 21, 22, 23, 50, 2], rejected: [20, 21, 22, 23, 51, 2] }],
    ['identical-pair', { prompt, chosen: [50, 2], rejected: [50, 2] }],
    ['empty-side', { prompt, chosen: [50, 2], rejected: [2] }],
    ['prompt-duplicated', { prompt, chosen: [...prompt.slice(1), 50, 2], rejected: [...prompt.slice(1), 51, 2] }],
    ['prompt-length-wrong', { prompt: [], chosen: [50, 2], rejected: [51, 2] }],
    ['contradictory-pair', { ...sound, chosen: sound.rejected, rejected: sound.chosen }],
  ])('%j', async ([code, pair], context) => {
    for (const subject of layouts([sound, pair]))
      expect(await found(context, subject)).toEqual(
        code ? { [code]: expect.objectContaining({ count: 1, row: 1 }) } : {},
      )
  })

  test('5 6 7 8 and 5 6 7 9, cut to three', async (context) => {
    const row = { prompt_ids: [5], chosen_ids: [6, 7, 8], rejected_ids: [6, 7, 9] }
    expect(await found(context, [row], { maxLength: 4 })).toEqual({})
    expect(await found(context, [row], { maxLength: 3 })).toEqual({
      'identical-after-truncation': { count: 1, row: 0 },
    })
  })

  test('a batch whose halves are out of step, or whose masks disagree', async (context) => {
    const batch = layouts([sound, { ...sound, prompt: [3, 31, 2, 4] }])[3]
    batch.input_ids[3][1] = 30
    batch.completion_mask[2][3] = 1
    expect(await found(context, batch)).toEqual({
      'prompt-length-wrong': { count: 1, batch: 0, row: 0, position: 3 },
      'prompt-mismatch': { count: 1, batch: 0, row: 1, position: 1 },
    })
  })
})

test.for<[unknown, object, string]>([
  [[], {}, 'nothing to check'],
  ['pairs.jsonl', {}, 'expected rows'],
  [[{ text: 'a' }], {}, 'no column "chosen"'],
  [[{ chosen: 'a b', rejected: 'a c' }], { maxLength: 5 }, 'these pairs are text'],
  [{ input_ids: [[1], [2]] }, {}, 'in no layout'],
  [{ input_ids: [[1]], completion_mask: [[1]] }, {}, 'an even number of rows'],
  [{ chosen_ids: [[1]], rejected_ids: [[2], [3]], prompt_lens: [1] }, {}, 'has 2 rows'],
  [tokenize([{ chosen: 'a b', rejected: 'a c' }], { tokenizer, format: markerChat() }), {}, 'repeatPrompt: false'],
])('what cannot be checked throws: %#', async ([subject, options, message]) => {
  expect(await failure(expect(subject as object).toBeValidPreferencePairs(options))).toContain(message)
})

describePreferenceData({
  name: 'the preset on raw pairs',
  data: dataset(`${SAMPLE}/preference/pairs.jsonl`),
  print: false,
})

test.for<[object, string]>([
  [{ data: 'pairs.jsonl' }, 'expected rows'],
  [{ data: [{}], format: markerChat() }, 'needs the option tokenizer'],
  [{ data: [{}], checks: { tokenized: {} } }, 'needs the option tokenizer'],
])('misuse of the preset throws: %#', ([options, message]) => {
  expect(() => describePreferenceData(options as never)).toThrow(message)
})

test.each(['reasoning_content', 'reasoning', 'thinking'])('sides that differ only in %s are not identical', (key) => {
  const side = (thought) => [{ role: 'assistant', content: 'Four.', [key]: thought }]
  return expect([
    { prompt: 'Two and two?', chosen: side('I add.'), rejected: side('I guess.') },
  ]).toBeValidPreferencePairs()
})

test('a stored row that holds a whole batch is named as that batch', async ({ task }) => {
  const stored = (last) => ({
    input_ids: [
      [5, 6],
      [5, 7],
      [5, 8],
      [5, last],
    ],
    completion_mask: Array(4).fill([0, 1]),
  })
  await expect(dataset(fileWith('a.json', [stored(9), stored(7)]))).not.toBeValidPreferencePairs()
  expect(lastReport(task).findings).toMatchObject([
    { code: 'identical-pair', cases: [{ location: { batch: 1, row: 1 } }] },
  ])
})

test('a prompt of plain text is not written before sides that each begin with their own', async ({ task }) => {
  const template = '{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}'
  const row = { prompt: 'Why?', chosen: [user('Why?'), assistant('So.')], rejected: [user('How?'), assistant('Thus.')] }
  const examples = tokenize([row], { tokenizer, format: chatTemplate({ template }) })
  expect(await collect(examples)).toMatchObject([{ rejected: { text: 'user: How?\nassistant: Thus.\n' } }])
  await expect(examples).not.toBeValidPreferencePairs()
  expect(lastReport(task).findings).toMatchObject([{ code: 'prompt-mismatch' }])
})
