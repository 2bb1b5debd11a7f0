import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { collate, dataset, defineFormat, loadTokenizer, promptCompletion, tokenize } from 'vitest-llm-data'
import {
  codesOf,
  collect,
  DATA,
  errorCodesOf,
  failure,
  fileWith,
  has,
  jsonLines,
  lastReport,
  python,
  SAMPLE,
} from '../support/index.ts'

// A digit is a token; 9 is EOS, and 0 is padding.
const digits = await loadTokenizer(
  { encode: (text) => Array.from(text, Number), decode: (ids) => ids.join('') },
  { eos: 9, pad: 0 },
)
const own = (options = {}) =>
  defineFormat<{ q: string; a?: string }>(
    ({ q, a }) => (a ? [q, { text: a, train: true }, { ids: [9], train: true }] : null),
    options,
  )
const ROWS = [{ q: '12', a: '34' }, { q: '5' }, { q: '6', a: '7' }]
const examples = (options = {}, rows = ROWS) => tokenize(rows, { tokenizer: digits, format: own(options) })

describe('defineFormat and collate', () => {
  test('refuse a part with both text and ids, though one is unusable', async () => {
    for (const part of [
      { text: '1', ids: [undefined] },
      { text: null, ids: [1] },
    ]) {
      const made = tokenize([{}], { tokenizer: digits, format: defineFormat(() => [part as never]) })
      expect(await failure(collect(made))).toContain("row 0: The format's function returned a part")
    }
  })

  test.each([
    ['cannot be read', '{"q": "1", "a'],
    ['the format refuses', '{"q": 1, "a": "2"}'],
  ])('a row that %s does no harm past a take', async (_, line) => {
    const rows = dataset(fileWith('a.jsonl', `${jsonLines(ROWS)}${line}\n`))
    const made = tokenize(rows, { tokenizer: digits, format: own() })
    expect(await collect(made.take(3))).toHaveLength(3)
    expect(await failure(collect(made))).toContain('a.jsonl:4')
  })

  test('make ids, masks, parts and padded batches', async () => {
    const [first, skipped] = await collect(examples())
    expect(first).toEqual({
      ids: [1, 2, 3, 4, 9],
      lossMask: [0, 0, 1, 1, 1],
      text: '12349',
      parts: [
        { name: 'prompt', start: 0, end: 2 },
        { name: 'answer', start: 2, end: 4 },
        { name: 'stop', start: 4, end: 5 },
      ],
    })
    expect(skipped).toMatchObject({ ids: [], skipped: expect.any(String) })
    expect(await collect(collate(examples(), { side: 'left' }))).toEqual([
      {
        input_ids: [
          [1, 2, 3, 4, 9],
          [0, 0, 6, 7, 9],
        ],
        attention_mask: [
          [1, 1, 1, 1, 1],
          [0, 0, 1, 1, 1],
        ],
        labels: [
          [-100, -100, 3, 4, 9],
          [-100, -100, -100, 7, 9],
        ],
      },
    ])
  })

  test('a skipped row is counted and located by every check', async ({ task }) => {
    for (const check of [
      () => expect(examples()).toHaveSoundLossMask(),
      () => expect(collate(examples())).toHaveShiftConsistency(),
    ]) {
      await check()
      expect(lastReport(task).findings).toMatchObject([
        { code: 'row-skipped', count: 1, cases: [{ location: { row: 1 } }] },
      ])
    }
    expect(await failure(expect(examples({}, [{ q: '1' }])).not.toSurviveTruncation())).toContain('nothing to check')
  })

  test('a format that never stops, or trains on its prompt, is found', async ({ task }) => {
    const made = (parts) => tokenize([{}], { tokenizer: digits, format: defineFormat(() => parts) })
    await expect(made(['1', { text: '23', train: true }])).not.toHaveSoundLossMask()
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 1 })
    await expect(made(['1', { text: '23', train: true }, '9'])).not.toHaveSoundLossMask()
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 1 })
    await expect(
      collate(
        made([
          { text: '1234', name: 'prompt', train: true },
          { text: '29', train: true },
        ]),
      ),
    ).not.toHaveSoundLossMask()
    expect(codesOf(task)).toEqual({ 'prompt-in-loss': 1 })
    expect(await failure(collect(made([{ text: undefined }])))).toContain(
      "row 0: The format's function returned a part (number 0)",
    )
  })
})

test('a trained part of any name is an answer, and whitespace may follow its stop token', async ({ task }) => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const made = (parts, options = {}) =>
    tokenize([{}], { tokenizer, format: defineFormat(() => ['Q:', ...parts], options) })
  await expect(made([{ text: ' yes<|endoftext|>\n', train: true }])).toHaveSoundLossMask()
  await expect(
    made([
      { text: ' yes', train: true },
      { ids: [1], name: 'stop' },
      { text: '\n', train: true },
    ]),
  ).toHaveSoundLossMask()
  const response = { text: ' the ferry leaves the island at seven', train: true, name: 'response' }
  await expect(made([response, { text: '', name: 'stop' }])).not.toHaveSoundLossMask()
  expect(errorCodesOf(task)).toEqual(['stop-token-not-trained'])
  await expect(made([response], { maxLength: 5 })).not.toSurviveTruncation()
  expect(errorCodesOf(task)).toEqual(['truncated-ending'])
})

describe('toSurviveTruncation', () => {
  test.for([
    [{ maxLength: 5 }, {}],
    [{ maxLength: 4 }, { 'truncated-ending': 1 }],
    [{ maxLength: 2 }, { 'no-trained-tokens': 1 }],
    [{ maxLength: 4, truncate: 'left' }, { 'prompt-truncated': 1 }],
  ] as const)('%j gives %j', async ([options, codes], { task }) => {
    const assertion = expect(examples(options, ROWS.slice(0, 1)))
    await (options.maxLength === 5 ? assertion : assertion.not).toSurviveTruncation()
    expect(codesOf(task)).toEqual(codes)
  })

  test('gives the lengths that would keep 99% and all', async ({ task }) => {
    const rows = Array.from({ length: 200 }, (_, i) => ({ q: '1', a: '2'.repeat(i + 1) }))
    await expect(examples({ maxLength: 100 }, rows)).not.toSurviveTruncation()
    expect(errorCodesOf(task)).toEqual(['truncated-ending'])
    expect(lastReport(task).metrics).toEqual({
      rows: 200,
      cutRows: 102,
      lengths: { p50: 102, p90: 182, p99: 200, max: 202 },
    })
    expect(lastReport(task).findings[0].cases[0].location).toEqual({ row: 98, position: 99 })
  })
})

describe('toMatchExamples', () => {
  const reference = examples({}, [ROWS[0]!, ROWS[2]!])
  const X = -100

  test.each([
    ['padded', collate(reference, { side: 'left', batchSize: 1 })],
    [
      'packed',
      {
        input_ids: [[1, 2, 3, 4, 9, 6, 7, 9]],
        labels: [[X, X, 3, 4, 9, X, 7, 9]],
        position_ids: [[0, 1, 2, 3, 4, 0, 1, 2]],
      },
    ],
    [
      'shifted',
      {
        x: [
          [1, 2, 3, 4],
          [6, 7, 0, 0],
        ],
        y: [
          [X, 3, 4, 9],
          [7, 9, X, X],
        ],
      },
    ],
  ])('%s batches match', (_, batches) => expect(batches).toMatchExamples(reference, { strict: true }))

  test.for([
    [{ batch: 1, position: 1 }, [{ input_ids: [6, 8, 9], labels: [X, 8, 9] }]],
    [{ batch: 1, position: 2 }, [{ input_ids: [6, 7, 9], labels: [X, 7, X] }]],
    [{ batch: 1, position: 1 }, [{ input_ids: [6, 7, 9], labels: [X, 5, 9] }]],
    [{ batch: 1, position: 3 }, [{ input_ids: [6, 7, 9, 0], labels: [X, 7, 9, 0] }]],
    [{ row: 1 }, []],
  ] as const)('a difference is at %j', async ([location, rest], { task }) => {
    await expect([{ input_ids: [1, 2, 3, 4, 9], labels: [X, X, 3, 4, 9] }, ...rest]).not.toMatchExamples(reference)
    expect(lastReport(task).findings).toMatchObject([{ code: 'example-mismatch', count: 1, cases: [{ location }] }])
  })

  test('pairs match a batch with all chosen rows first', async () => {
    const pairs = tokenize(
      [
        { prompt: '1', chosen: '2', rejected: '3' },
        { chosen: '45', rejected: '46' },
      ],
      { tokenizer: digits, format: promptCompletion() },
    )
    await expect({
      input_ids: [
        [1, 2, 9],
        [4, 5, 9],
        [1, 3, 9],
        [4, 6, 9],
      ],
      completion_mask: Array.from({ length: 4 }, () => [0, 1, 1]),
    }).toMatchExamples(pairs)
  })
})

test('a prompt snapshot is compared by text and by mask', async () => {
  const stored = (example) =>
    resolve(fileWith('prompts.jsonl', jsonLines([{ snapshot: 'vitest-llm-data/prompts', version: 1 }, { example }])))
  const one = examples({}, ROWS.slice(0, 1))
  await expect(one).toMatchPromptSnapshot(stored([{ masked: '12' }, { trained: '349' }]))
  expect(await failure(expect(one).toMatchPromptSnapshot(stored([{ masked: '123' }, { trained: '49' }])))).toContain(
    '"123⟦49⟧"',
  )
})

describe('promptCompletion', () => {
  test('a prompt that ends in a space merges with its answer', async ({ task }) => {
    const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    const made = (prompt, completion) => tokenize([{ prompt, completion }], { tokenizer, format: promptCompletion() })
    await expect(made('It is', ' the ferry')).toHaveSoundLossMask({ strict: true })
    await expect(made('It is ', 'the ferry')).not.toHaveSoundLossMask()
    expect(codesOf(task)).toEqual({ 'boundary-token-merge': 1 })
  })

  test.skipIf(!has.shared || !has.python)("gives transformers' ids on real rows, and sound masks", async () => {
    const [folder, file] = [`${DATA}/tokenizers/mistral-v0.1`, `${DATA}/chat/self-instruct-seed.jsonl`]
    const rows = dataset<Record<string, string>>(file).map((row) => ({
      prompt: `${row.instruction}\n`,
      completion: row.output,
    }))
    const made = tokenize(rows, { tokenizer: await loadTokenizer(folder), format: promptCompletion() })
    const theirs = await python(
      `from tokenizers import Tokenizer
t = Tokenizer.from_file(data[0] + "/tokenizer.json")
result = []
for row in data[1]:
    ids, masked = t.encode(row["prompt"] + row["completion"] + "</s>").ids, len(t.encode(row["prompt"]).ids)
    result.append({"input_ids": ids, "completion_mask": [int(i >= masked) for i in range(len(ids))]})`,
      [folder, await collect(rows)],
    )
    expect(theirs).toHaveLength(readFileSync(file, 'utf8').trim().split('\n').length)
    await expect(theirs).toMatchExamples(made, { strict: true })
    await expect(made).toHaveSoundLossMask({ strict: true })
  })
})
