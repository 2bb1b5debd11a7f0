import { describe, expect, test } from 'vitest'
import { dataset } from 'vitest-llm-data'
import { tripletsSuite } from '../../dist/src/suites/triplets.js'
import { DATA, failure, fileWith, has, jsonLines } from '../support/index.ts'
import { checksOf, runSuite } from '../support/run-suite.ts'

const [QUERY, GOOD, BAD, WORSE] = [
  'where is the old café',
  'The Café stands on Weir Straße.',
  'Goats eat thistles.',
  'Rain fell.',
]
const OTHER = ['who keeps the light', 'Ada keeps the light.', 'Bells ring at dusk.', 'Cod swim deep.']
const passage = (text) => ({ docid: '1', title: 'Notes', text })
const FORMS = {
  FlagEmbedding: ([query, good, ...bad]) => ({ query, pos: [good], neg: bad }),
  'sentence-transformers': ([anchor, positive, negative_1, negative_2]) => ({
    anchor,
    positive,
    negative_1,
    negative_2,
  }),
  Tevatron: ([query, good, ...bad]) => ({
    query_id: 'q',
    query,
    positive_passages: [passage(good)],
    negative_passages: bad.map(passage),
  }),
  DPR: ([question, good, ...bad]) => ({
    question,
    answers: ['x'],
    positive_ctxs: [passage(good)],
    negative_ctxs: [],
    hard_negative_ctxs: bad.map(passage),
  }),
} satisfies Record<string, (texts) => object>

/** Each fault of a suite, as `code row: note`. */
async function faultsOf(data, options = {}, withNotes = false) {
  const results = await runSuite(tripletsSuite({ data, ...options }))
  return results.flatMap(({ reports }) =>
    reports.flatMap(({ findings }) =>
      findings.flatMap(({ code, severity, cases }) =>
        cases.map(
          ({ location, note }) =>
            `${severity === 'error' ? '' : 'warning '}${code} ${location.line ?? location.row}${withNotes ? `: ${note}` : ''}`,
        ),
      ),
    ),
  )
}
const csvOf = (rows) => {
  const cell = (value) => `"${(typeof value === 'string' ? value : JSON.stringify(value)).replaceAll('"', '""')}"`
  return [Object.keys(rows[0]), ...rows.map(Object.values)].map((line) => `${line.map(cell).join()}\r\n`).join('')
}

describe.for(Object.entries(FORMS))("in %s's form", ([name, form]) => {
  test.for<[string, string[], string?]>([
    ['a sound row', [QUERY, GOOD, BAD, WORSE]],
    ['a text that differs in a sign', [QUERY, 'Written in C++', 'Written in C', WORSE]],
    ['the same pair with other negatives', [OTHER[0]!, OTHER[1]!, BAD, WORSE]],
    ["another query's positive as a negative", [QUERY, GOOD, OTHER[1]!, WORSE]],
    ['the positive as a negative', [QUERY, GOOD, BAD, GOOD], 'positive-among-negatives'],
    [
      'in another case, spacing and form',
      [QUERY, GOOD, BAD, ' THE CAFE\u0301  stands\u00a0on\u200b weir STRASSE .\n'],
      'positive-among-negatives',
    ],
    [
      "an earlier row's positive as a negative",
      [OTHER[0]!.toUpperCase(), GOOD, OTHER[1]!, BAD],
      'positive-among-negatives',
    ],
    ["an earlier row's negative as the positive", [OTHER[0]!, OTHER[2]!, GOOD, BAD], 'positive-among-negatives'],
    ['a negative twice', [QUERY, GOOD, BAD, BAD.toLowerCase()], 'repeated-text'],
    ['the query as a negative', [QUERY, GOOD, BAD, QUERY], 'repeated-text'],
    ['the query as the positive', [QUERY, QUERY, BAD, WORSE], 'repeated-text'],
    ['a row again, its negatives reordered', [OTHER[0]!, OTHER[1]!, OTHER[3]!, OTHER[2]!], 'duplicate'],
    ['a blank query', [' ', GOOD, BAD, WORSE], 'empty-text'],
    ['a blank positive', [QUERY, '', BAD, WORSE], 'empty-text'],
    ['a blank negative', [QUERY, GOOD, BAD, '\u200b'], 'empty-text'],
    ['damage', [QUERY, GOOD, 'a\0b', WORSE], 'nul-character'],
  ])('%s', async ([, texts, code]) => {
    const rows = [OTHER, texts].map(form)
    expect(await faultsOf(rows), name).toEqual(code ? [`${code} 1`] : [])
    if (code !== 'nul-character')
      expect(await faultsOf(dataset(fileWith('a.csv', csvOf(rows))))).toEqual(code ? [`${code} 3`] : [])
  })
})

test('a list that is empty, null or left out is a fault where others have one', async () => {
  const sound = FORMS.FlagEmbedding(OTHER)
  for (const lacking of [{ pos: [] }, { neg: [] }, { neg: null }, { neg: undefined }, { pos: undefined }]) {
    const file = fileWith('a.jsonl', jsonLines([{ query: QUERY, pos: [GOOD], neg: [BAD], ...lacking }, sound]))
    expect(await faultsOf(dataset(file))).toEqual(['empty-text 1'])
  }
  expect(await faultsOf([{ query: QUERY, pos: [GOOD] }])).toEqual([])
  expect(await faultsOf([{ anchor: QUERY, positive: GOOD }])).toEqual([])
})

test('a text where other rows have a list is a fault, and a list as text is looked into', async () => {
  const lists = [OTHER, [QUERY, GOOD, BAD]].map(FORMS.FlagEmbedding)
  expect(await faultsOf([...lists, { query: 'why', pos: GOOD, neg: [BAD] }])).toEqual(['mixed-column-types 2'])
  expect(await faultsOf([{ query: QUERY, pos: JSON.stringify([GOOD]), neg: JSON.stringify([BAD, GOOD]) }])).toEqual([
    'positive-among-negatives 0',
  ])
})

test('a title tells two passages apart, and its absence does not', async () => {
  const row = (other) => [{ query: QUERY, pos: [{ title: 'Inn', text: GOOD }], neg: [other] }]
  expect(await faultsOf(row({ title: 'Mill', text: GOOD }))).toEqual([])
  for (const other of [GOOD, `Inn ${GOOD}`, { title: null, text: GOOD }])
    expect(await faultsOf(row(other), {}, true)).toEqual(['positive-among-negatives 0: neg[0] equals pos[0]'])
})

test('another instruction makes another query', async () => {
  const rows = [
    { query: QUERY, pos: [GOOD], neg: [BAD], prompt: 'Find the answer.' },
    { query: QUERY, pos: [BAD], neg: [GOOD], prompt: 'Find what is beside the point.' },
  ]
  expect(await faultsOf(rows)).toEqual([])
})

describe('scores', () => {
  const scored = (texts, pos_scores, neg_scores) => ({ ...FORMS.FlagEmbedding(texts), pos_scores, neg_scores })

  test.for([
    [[1], [0, -3.5], undefined],
    [[1], [2, 3], undefined],
    [[1], [0], 'neg_scores has 1 score for 2 texts'],
    [[1, 1], [0, 0], 'pos_scores has 2 scores for 1 text'],
    [[1], null, 'neg_scores has 0 scores for 2 texts'],
    [undefined, undefined, 'pos_scores has 0 scores for 1 text'],
    [[NaN], [0, 0], 'pos_scores[0] is no finite number'],
    [[1], [0, null], 'neg_scores[1] is no finite number'],
    [[1], ['0.5', 0], 'neg_scores[0] is no finite number'],
    [[1], [0, -Infinity], 'neg_scores[1] is no finite number'],
  ])('%j and %j: %s', async ([above, below, note]) => {
    const rows = [scored(OTHER, [9], [1, 2]), scored([QUERY, GOOD, BAD, WORSE], above, below)]
    expect(await faultsOf(rows, {}, true)).toEqual(note ? [`score-mismatch 1: ${note as string}`] : [])
  })

  test('are reversed only if nearly all rows say so', async () => {
    const rows = (reversed) =>
      Array.from({ length: 20 }, (_, i) => scored([`query ${i}`, GOOD, BAD, WORSE], [i < reversed ? 0 : 9], [1, 2]))
    expect(await faultsOf(rows(12))).toEqual([])
    expect(await faultsOf(rows(19))).toContain('score-mismatch 0')
  })

  test('a label has a score for each text, or a margin for each negative', async () => {
    const labelled = (label) => faultsOf([{ ...FORMS['sentence-transformers'](OTHER), label }])
    for (const label of [[3, 2, 1], [1, 2], 0.5]) expect(await labelled(label)).toEqual([])
    for (const label of [[1], [1, NaN]]) expect(await labelled(label)).toEqual(['score-mismatch 0'])
  })
})

test.for([
  ['anchor positive negative', undefined],
  ['score anchor positive dataset_name', undefined],
  ['query answer', undefined],
  ['anchor positive negative_2 negative_1', undefined],
  ['id anchor positive negative', 'column-order 0'],
  ['anchor negative positive', 'column-order 0'],
  ['positive anchor', 'column-order 0'],
  ['anchor positive source negative', 'column-order 0'],
  ['anchor positive negative source', 'warning column-order 0'],
])('the columns %s: %s', async ([names, fault]) => {
  const row = Object.fromEntries(names!.split(' ').map((name) => [name, name === 'score' ? 1 : `a ${name}`]))
  expect(await faultsOf([row])).toEqual(fault ? [fault] : [])
})

test("lists are read by name, and pandas' index is a column", async () => {
  expect(await faultsOf([{ id: 1, neg: [BAD], pos: [GOOD], query: QUERY }])).toEqual([])
  expect(await faultsOf(dataset(fileWith('a.csv', `,anchor,positive\n0,${QUERY},${GOOD}\n`)))).toEqual([
    'column-order 2',
  ])
})

test('columns can be named, also by a path, and rows of another kind throw', async () => {
  const data = [{ ask: QUERY, found: { good: [GOOD], bad: [BAD], worse: [GOOD] } }]
  const named = { query: 'ask', positive: 'found.good' }
  expect(await faultsOf(data, { ...named, negative: 'found.bad' })).toEqual([])
  expect(await faultsOf(data, { ...named, negative: ['found.bad', 'found.worse'] })).toEqual([
    'positive-among-negatives 0',
  ])
  expect(await failure(faultsOf(data, { ...named, negative: 'found.bda' }))).toContain('no column "found.bda"')
  expect(await failure(expect([{ text: GOOD }]).not.toBeSoundTriplets())).toContain('no column "query"')
})

test('a held-out query is a leak, and a shared passage is none', async () => {
  const data = [OTHER, [QUERY, GOOD, BAD, WORSE]].map(FORMS.FlagEmbedding)
  expect(await faultsOf(data, { heldOut: [FORMS.DPR(['what stands by the weir', GOOD, BAD, OTHER[1]])] })).toEqual([])
  for (const row of [FORMS.DPR([QUERY, BAD, GOOD]), { _id: '7', text: 'Where is the old café?' }])
    expect(await faultsOf(data, { heldOut: [row] })).toEqual(['contamination 1'])
})

test.skipIf(!has.shared)("FlagEmbedding's own example is sound", async () =>
  expect(await checksOf(tripletsSuite({ data: dataset(`${DATA}/shapes/triplets.jsonl`) }))).toSatisfy((lines) =>
    lines.every((line) => line.endsWith(' passed')),
  ),
)
