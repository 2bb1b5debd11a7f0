import { describe, expect, test } from 'vitest'
import { chatTemplate, dataset, preferencePairs, tokenize } from 'vitest-llm-data'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { collect } from '../support/index.ts'
import { saved, tokenizer } from '../support/pipeline.ts'
import { assistant, found, user } from '../support/preferences.ts'
import { checksOf, runSuite } from '../support/run-suite.ts'

const pairOf = (ask, chosen, rejected, other = ask) => ({
  chosen: [user(ask), assistant(chosen)],
  rejected: [user(other), assistant(rejected)],
})
const PAIRS = [
  pairOf('When does the ferry leave?', 'It leaves at nine in the morning.', 'It leaves when it is ready to.'),
  pairOf('Where is the pier?', 'The pier is behind the church', 'The pier is behind the church or the mill'),
  pairOf('Is there a bus to the harbour?', 'Yes, one goes every hour.', 'Why would anyone want a bus?'),
  pairOf('What does a ticket cost?', 'Four pounds for an adult.', 'More than you can afford.'),
]
const ANSWERS = PAIRS.flatMap(({ chosen, rejected }) => [
  { messages: chosen, label: true },
  { messages: rejected, label: false },
])

/** For each pair its chosen and its rejected side, as a prompt and an answer. */
async function encode(pairs, maxLength = Infinity) {
  const examples = await collect(tokenize(preferencePairs(pairs), { tokenizer, format: chatTemplate({ maxLength }) }))
  return (examples as never as Record<string, { ids: number[] } & number>[]).map(({ chosen, rejected, promptLength }) =>
    [chosen!, rejected!].map(({ ids }) => ({ ids, prompt: ids.slice(0, promptLength), own: ids.slice(promptLength) })),
  )
}
const all = (ids, value) => ids.map(() => value)
function padded(rows, fill = 0) {
  const width = Math.max(...rows.map(({ length }) => length))
  return rows.map((row) => [...row, ...Array(width - row.length).fill(fill)])
}
const tensors = (sides, name = (field) => field) => ({
  [name('input_ids')]: padded(sides.map(({ ids }) => ids)),
  [name('attention_mask')]: padded(sides.map(({ ids }) => all(ids, 1))),
})
const labelsOf = (sides) =>
  padded(
    sides.map(({ prompt, own }) => [...all(prompt, -100), ...own]),
    -100,
  )
const side = (pairs, i) => pairs.map((pair) => pair[i])

const REWARD = {
  batch: (pairs) => [tensors([...side(pairs, 0), ...side(pairs, 1)])],
  'prepared rows': (pairs) =>
    pairs.map(([chosen, rejected]) => ({ chosen_ids: chosen.ids, rejected_ids: rejected.ids })),
  'older batch': (pairs) => [
    {
      ...tensors(side(pairs, 0), (field) => `${field}_chosen`),
      ...tensors(side(pairs, 1), (field) => `${field}_rejected`),
      return_loss: true,
    },
  ],
  'older rows': (pairs) =>
    pairs.map(([chosen, rejected]) => ({ input_ids_chosen: chosen.ids, input_ids_rejected: rejected.ids })),
}
const rotated = (rows) => rows.map((row, i) => ({ ids: [...row.prompt, ...rows.at(i - 1).own] }))
const KTO = {
  batch: (rows) => [
    {
      ...tensors(rows),
      completion_mask: padded(rows.map(({ prompt, own }) => [...all(prompt, 0), ...all(own, 1)])),
      ...tensors(rotated(rows), (field) => `KL_${field}`),
      label: rows.map(({ label }) => label),
    },
  ],
  'prepared rows': (rows) =>
    rows.map(({ prompt, own, label }, i) => ({
      prompt_ids: prompt,
      completion_ids: own,
      KL_completion_ids: rows.at(i - 1).own,
      label,
    })),
  'older batch': (rows) => [
    {
      ...tensors(
        rows.map(({ prompt }) => ({ ids: prompt })),
        (field) => `prompt_${field}`,
      ),
      ...tensors(rows, (field) => `completion_${field}`),
      completion_labels: labelsOf(rows),
      ...tensors(rotated(rows), (field) => `KL_completion_${field}`),
      label: rows.map(({ label }) => label),
    },
  ],
  "LLaMA-Factory's batch": (rows) => [
    { ...tensors(rows), labels: labelsOf(rows), kto_tags: rows.map(({ label }) => label) },
  ],
}
const unpaired = (pairs) => pairs.flatMap((pair) => pair.map((each, i) => ({ ...each, label: i === 0 })))

async function failed(data, loader, more = {}) {
  const checks = await checksOf(preferenceSuite({ data, tokenizer, loader, print: false, ...more }))
  return checks.filter((check) => !/ (passed|skipped)$/.test(check))
}

describe.for(Object.keys(REWARD))('a reward model: %s', (name) => {
  const layOut = REWARD[name]

  test.for<[string, object]>([
    ['', PAIRS[1]!],
    ['identical-pair', pairOf('Why?', 'So.', 'So.')],
    ['empty-side', pairOf('Why?', 'So.', '')],
    ['prompt-mismatch', pairOf('Why is it late?', 'So.', 'No.', 'Why is it early?')],
    ['prompt-duplicated', { ...PAIRS[1], prompt: PAIRS[1]!.chosen.slice(0, 1) }],
    ['contradictory-pair', { chosen: PAIRS[0]!.rejected, rejected: PAIRS[0]!.chosen }],
  ])('%j', async ([code, pair], context) => {
    expect(await found(context, layOut(await encode([PAIRS[0], pair])), { tokenizer })).toEqual(
      code ? { [code]: expect.objectContaining({ count: 1, row: 1 }) } : {},
    )
  })

  test('is matched to its pairs', async () => {
    const pairs = await encode(PAIRS)
    expect(await failed(PAIRS, layOut(pairs))).toEqual([])
    expect(await failed(PAIRS, layOut(pairs.with(2, pairs[2]!.toReversed())))).toEqual(['source failed row-changed'])
    expect(await failed(PAIRS, layOut(pairs.toSpliced(1, 1)))).toEqual([
      expect.stringMatching(/^source .* row-missing/),
    ])
  })

  test('a cut that is allowed must still leave the sides different', async () => {
    const opening = 'The pier is behind the church. '.repeat(9)
    const pairs = [...PAIRS, pairOf('Where?', `${opening}Enjoy it.`, `${opening}Go away.`)]
    const limit = (await encode(pairs))[4]![0]!.ids.length - 20
    const loader = layOut(await encode(pairs, limit))
    expect(await failed(pairs, loader, { allow: ['row-cut'] })).toContain('batches failed identical-after-truncation')
  })
})

test('a reward model: sides without their prompt, a negative margin, and sides that alternate', async (context) => {
  const batch = {
    input_ids: [
      [5, 6],
      [5, 7],
      [5, 8],
      [9, 7],
    ],
    attention_mask: Array(4).fill([1, 1]),
    margin: [-1, 0],
  }
  expect(await found(context, batch)).toEqual({
    'score-mismatch': { count: 1, batch: 0, row: 0 },
    'prompt-mismatch': { count: 1, batch: 0, row: 1, position: 0 },
  })
  expect(await failed(PAIRS, [tensors((await encode(PAIRS)).flat())])).toEqual([])
})

test('a layout that is not known skips the check of a loader, and is refused as data', async () => {
  const sides = (await encode(PAIRS)).flat()
  const loader = [{ ...tensors(sides), labels: labelsOf(sides) }]
  expect(await checksOf(preferenceSuite({ data: PAIRS, tokenizer, loader, print: false }))).toContain('batches skipped')
  await expect(checksOf(preferenceSuite({ data: loader, print: false }))).rejects.toThrow('in no layout')
})

describe.for(Object.keys(KTO))('KTO: %s', async (name) => {
  const layOut = KTO[name]
  const rows = unpaired(await encode(PAIRS))

  test.for<[string, object]>([
    ['', rows[2]],
    ['invalid-label', { ...rows[2], label: 'False' }],
    ['contradictory-label', { ...rows[0], label: false }],
    ['empty-side', unpaired(await encode([pairOf('Why?', '', 'So.')]))[0]],
    ['prompt-length-wrong', { ...rows[2], prompt: [], own: rows[2].ids }],
  ])('%j', async ([code, row], context) => {
    expect(await found(context, layOut([rows[0], rows[1], row]), { tokenizer })).toEqual(
      code ? { [code]: expect.objectContaining({ count: 1, row: 2 }) } : {},
    )
  })

  test.for([ANSWERS, PAIRS].map((data) => ({ data })))('is matched to answers and to pairs: %#', async ({ data }) => {
    expect(await failed(data, layOut(rows))).toEqual([])
    expect(await failed(data, layOut(rows.with(3, { ...rows[3], label: true })))).toEqual(['source failed row-changed'])
    expect(await failed(data, layOut(rows.toSpliced(3, 1)))).toEqual([expect.stringMatching(/^source .* row-missing/)])
    expect(await failed(data, layOut(rows.map((row) => ({ ...row, label: true }))))).toEqual([
      'batches failed one-class',
      'source failed row-changed',
    ])
  })
})

test("a fault in a loader's batch names the line of its row", async () => {
  const file = saved(ANSWERS)
  const rows = unpaired(await encode(PAIRS))
  const loader = KTO.batch(rows.with(4, { ...rows[4], label: 2 }))
  const checks = await runSuite(preferenceSuite({ data: dataset(file), tokenizer, loader, print: false }))
  expect(checks.find(({ name }) => name === 'batches')!.reports[0]!.findings).toMatchObject([
    { code: 'invalid-label', cases: [{ location: { file, line: 5, batch: 0, row: 4 } }] },
  ])
})

test('sides that have labels of their own hold their prompt already', async (context) => {
  const pairs = await encode(PAIRS)
  const fields = ['chosen', 'rejected'].map((name, i) => ({
    ...tensors(side(pairs, i), (field) => `${name}_${field}`),
    [`${name}_labels`]: labelsOf(side(pairs, i)),
  }))
  const prompts = tensors(
    side(pairs, 0).map(({ prompt }) => ({ ids: prompt })),
    (field) => `prompt_${field}`,
  )
  expect(await found(context, Object.assign(prompts, ...fields), { tokenizer })).toEqual({})
})
