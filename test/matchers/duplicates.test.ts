import { describe, expect, test } from 'vitest'
import { conversations, corpus, dataset } from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import {
  codesOf,
  collect,
  DATA,
  errorCodesOf,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
} from '../support/index.ts'

/** Made-up words, which differ for each seed. */
function prose(seed, words = 60) {
  const random = seededRandom(seed)
  return Array.from({ length: words }, () => Math.floor(random() * 1e7).toString(36)).join(' ')
}

const RIVER =
  'The river rose in the night, and by morning the lower fields were under water. The farmers drove their cattle up the hill and waited there for the rain to stop.'

describe('exact duplicates', () => {
  test('the message names both rows, across files', async () => {
    const folder = folderWith({
      'a.jsonl': jsonLines([{ id: 1, prompt: 'Name a colour.', answer: 'Red' }]),
      'b.jsonl': jsonLines([
        { id: 2, prompt: 'Name a colour.', answer: 'Blue' },
        { answer: 'Red', prompt: 'Name a colour.', id: 3 },
      ]),
    })
    expect(await failure(expect(dataset(folder)).toHaveNoDuplicates())).toMatchInlineSnapshot(`
      "expect(rows).toHaveNoDuplicates()

      Expected: no row repeats
      Measured: 1 repeat in 3 rows (33.3%)
      Read:     3 rows from <tmp>
      Note:     Rows were compared without "id". To compare those too, list the columns in by.

      error duplicate: 1 row the same as an earlier one
        at <tmp>/b.jsonl:2: the same as <tmp>/a.jsonl:1
          both: "Red", "Name a colour."
        Cause: A source was added twice, shards overlap, or a join multiplied rows. A model memorises what repeats.
        Fix:   Keep the first of each. If some are repeated on purpose, give their share: tolerate: { duplicate: 0.01 }."
    `)
  })

  test.for([
    ['one prompt with different answers', { prompt: 'Hi', answer: 'a' }, { prompt: 'Hi', answer: 'b' }],
    [
      'one context with different questions',
      { context: RIVER, question: 'Who?' },
      { context: RIVER, question: 'Why?' },
    ],
    ['a number and its digits', { a: 1 }, { a: '1' }],
    ['text that moves between fields', { a: ['xy', 'z'] }, { a: ['x', 'yz'] }],
    ['values that swap columns', { a: 'x', b: 'y' }, { a: 'y', b: 'x' }],
    ['ids that are all there is to tell rows apart', { id: 1, label: 0 }, { id: 2, label: 0 }],
    ['the id of something else', { user_id: 1, text: 'ok' }, { user_id: 2, text: 'ok' }],
    ['bytes', { image: Uint8Array.of(1, 2) }, { image: Uint8Array.of(1, 3) }],
    ['dates', { at: new Date(1) }, { at: new Date(2) }],
  ])('quiet on %s', async ([, ...rows]) => {
    await expect(rows).toHaveNoDuplicates({ strict: true })
  })

  test('nested key order, a missing null and the width of an integer do not matter', async ({ task }) => {
    await expect([{ turns: [{ a: 1, b: 'x' }], note: null }, { turns: [{ b: 'x', a: 1n }] }]).not.toHaveNoDuplicates()
    expect(codesOf(task)).toEqual({ duplicate: 1 })
  })

  test('by takes a column, columns or a function, and leaves out nulls', async ({ task }) => {
    const rows = [
      { id: 1, text: 'a', url: null },
      { id: 2, text: 'a', url: null },
      { id: 3, text: 'A', url: 'x' },
    ]
    await expect(rows).toHaveNoDuplicates({ by: ['id', 'text'] })
    await expect(rows).toHaveNoDuplicates({ by: 'url' })
    expect(lastReport(task).notes).toEqual(['Left out, as null: 2 rows.'])
    await expect(rows).not.toHaveNoDuplicates({ by: 'text' })
    expect(codesOf(task)).toEqual({ duplicate: 1 })
    await expect(rows).not.toHaveNoDuplicates({ by: (row) => row.text.toLowerCase() })
    expect(codesOf(task)).toEqual({ duplicate: 2 })
  })

  test('in a corpus a short repeat is a warning', async ({ task }) => {
    const play = corpus(fileWith('play.txt', 'ROMEO:\nWho is there?\n\nROMEO:\n'))
    await expect(play).toHaveNoDuplicates()
    expect(await failure(expect(play).toHaveNoDuplicates({ strict: true }))).toMatchInlineSnapshot(`
      "expect(rows).toHaveNoDuplicates()

      Expected: no document repeats
      Measured: 1 repeat in 3 documents (33.3%)
      Read:     3 documents from <tmp>/play.txt
      Note:     With strict, a warning fails the test.

      warning short-duplicate: 1 document of under 100 characters, seen before
        at <tmp>/play.txt:4: the same as <tmp>/play.txt:1
          both: "ROMEO:"
        Cause: Headings, names and stock phrases repeat in sound text, above all when it is read line by line.
        Fix:   If that is what they are, allow: ['short-duplicate']. To make them errors, set minCharacters: 0."
    `)
    await expect(play).not.toHaveNoDuplicates({ minCharacters: 6 })
    expect(codesOf(task)).toEqual({ duplicate: 1 })
    await expect(['x'.repeat(99), 'x'.repeat(99), 'y'.repeat(100), 'y'.repeat(100)]).not.toHaveNoDuplicates()
    expect(codesOf(task)).toEqual({ duplicate: 1, 'short-duplicate': 1 })
  })

  test('among 100,000 rows, exactly the repeats are found, with their first rows', async ({ task }) => {
    await expect(
      Array.from({ length: 100_000 }, (_, i) => ({ n: i < 99_000 ? i : i - 50_000 })),
    ).not.toHaveNoDuplicates()
    expect(errorCodesOf(task)).toEqual(['duplicate'])
    expect(lastReport(task).findings).toMatchObject([
      { count: 1000, cases: [{ note: 'the same as row 49000' }, {}, {}] },
    ])
  })
})

describe('near duplicates', () => {
  const near = { similarity: 0.8, strict: true }

  test('the message gives the real similarity', async () => {
    const texts = [RIVER, prose(1), RIVER.replace('stop', 'end').toUpperCase()]
    await expect(texts).toHaveNoDuplicates({ strict: true })
    expect(await failure(expect(texts).toHaveNoDuplicates(near))).toMatchInlineSnapshot(`
      "expect(rows).toHaveNoDuplicates()

      Expected: no document repeats, or has a similarity of 0.8 or more with another
      Measured: 1 repeat in 3 documents (33.3%)
      Read:     3 documents from an array

      error near-duplicate: 1 document nearly the same as an earlier one
        at row 2: similarity 0.933 with row 0
          this:    "THE RIVER ROSE IN THE NIGHT, AND BY MORNING THE LOWER FIELDS WERE UNDER "…
          earlier: "The river rose in the night, and by morning the lower fields were under "…
        Cause: One text was collected twice, with small edits or other formatting, or was filled in from a template.
        Fix:   Keep one of each. If these are different examples, raise similarity."
    `)
  })

  test('the limit is on the real similarity, and includes it', async ({ task }) => {
    // 90 runs of three words each, of which 80 are shared: 80 / 100.
    const pairs = Array.from({ length: 100 }, (_, i) =>
      [1000, 2000].map((end) => `${prose(i, 82)} ${prose(end + i, 10)}`),
    ).flat()
    await expect(pairs).toHaveNoDuplicates({ similarity: 0.801 })
    await expect(pairs).not.toHaveNoDuplicates({ similarity: 0.8 })
    expect(codesOf(task)).toEqual({ 'near-duplicate': 100 })
  })

  test('a long shared context, system prompt or prompt makes no rows alike', async ({ task }) => {
    const long = prose(0, 1000)
    const rows = (make) => Array.from({ length: 50 }, (_, i) => make(prose(i + 1, 8)))
    await expect(rows((question) => ({ context: long, question }))).toHaveNoDuplicates(near)
    await expect(rows((answer) => ({ prompt: long, answer }))).toHaveNoDuplicates(near)
    const chat = (content) => ({
      messages: [
        { role: 'system', content: long },
        { role: 'user', content },
      ],
    })
    await expect(rows(chat)).toHaveNoDuplicates(near)
    await expect([chat(RIVER), chat(`${RIVER} Why?`)]).not.toHaveNoDuplicates(near)
    expect(errorCodesOf(task)).toEqual(['near-duplicate'])
    await expect([0, 1].map((label) => ({ text: long, label }))).toHaveNoDuplicates(near)
  })

  test.for([
    ['Chinese', 0x4e00, 2000],
    ['Korean', 0xac00, 2000],
    ['Thai', 0x0e01, 40],
  ] as const)('%s needs no spaces', async ([, first, letters], { task }) => {
    const random = seededRandom(1)
    const make = () => Array.from({ length: 400 }, () => String.fromCharCode(first + random() * letters)).join('')
    const text = make()
    await expect([text, make(), text.slice(0, 200) + text.slice(203).replace(/.{7}/g, '$& ')]).not.toHaveNoDuplicates(
      near,
    )
    expect(codesOf(task)).toEqual({ 'near-duplicate': 1 })
  })

  test('20,000 variants of one text are all found', async ({ task }) => {
    await expect(Array.from({ length: 20_000 }, (_, i) => `${RIVER} ${i}`)).not.toHaveNoDuplicates(near)
    expect(codesOf(task)).toEqual({ 'near-duplicate': 19_999 })
  })

  test('groups count rows by code', async ({ task }) => {
    const rows = [RIVER, RIVER, `${RIVER}!`, prose(1)].map((text, i) => ({ text, source: i === 0 ? 'book' : 'web' }))
    await expect(corpus(rows)).not.toHaveNoDuplicates({ ...near, groupBy: 'source' })
    expect(errorCodesOf(task)).toEqual(['duplicate', 'near-duplicate'])
    expect(lastReport(task).groups.groups).toEqual([
      { name: 'web', figures: { rows: 3, duplicate: 1, 'near-duplicate': 1 } },
      { name: 'book', figures: { rows: 1 } },
    ])
  })

  test('a source must give the same rows twice', async () => {
    const once = () => [{ text: RIVER }].values()
    await expect(once()).toHaveNoDuplicates()
    expect(await failure(expect(once()).toHaveNoDuplicates(near))).toContain('similarity reads the rows twice')
    expect(await failure(expect(dataset(once())).toHaveNoDuplicates(near))).toContain('can be read only once')
    const texts = [RIVER, `${RIVER}!`]
    expect(await failure(expect(() => texts.reverse()).toHaveNoDuplicates(near))).toContain('others the second time')
  })
})

test.for([
  [[], {}, 'nothing to check'],
  [[{ a: 'x' }], { by: 'b' }, 'no column "b"'],
  [[{ a: 'x' }], { by: (row) => row.b }, 'returned undefined'],
  [[{ a: null }], { by: 'a' }, 'nothing to compare'],
  [[{ a: 1 }], { similarity: 0.8 }, 'similarity compares text'],
  [[{ a: 'x' }], { similarity: 80 }, 'from 0.3 to 1'],
  [[{ a: 'x' }], { by: [] }, 'by must be'],
  [['some text'], { by: 'a' }, 'by names a column'],
] as const)('%j with %j throws', async ([rows, options, message]) => {
  expect(await failure(expect(rows).not.toHaveNoDuplicates(options))).toContain(message)
})

test('redact leaves no text', async () => {
  const attempt = expect([RIVER, RIVER, `${RIVER}!`]).toHaveNoDuplicates({ similarity: 0.8, redact: true })
  expect(await failure(attempt)).not.toContain('river')
})

test.skipIf(!has.shared)('of 200 near copies planted in real text, 98% are found', async ({ task }) => {
  const random = seededRandom(4)
  const texts = await collect(corpus(`${DATA}/text/en`))
  const originals = await collect(
    corpus(texts.filter((text) => text.length >= 400).map((text) => ({ text }))).sample(200),
  )
  const change = (word) => {
    const [roll, bare] = [random(), word.replace(/\p{P}/gu, '')]
    return roll < 0.2
      ? word.toUpperCase()
      : roll < 0.4
        ? bare
        : roll < 0.5
          ? `${word},`
          : roll < 0.6
            ? `${word}\n `
            : word
  }
  const copies = originals.map((text) => {
    const words = text.split(' ').map(change)
    return words.with(Math.floor(random() * words.length), 'planted').join(' ')
  })
  const rows = [...texts.map((text) => ({ text, kind: 'real' })), ...copies.map((text) => ({ text, kind: 'planted' }))]
  await expect(corpus(rows)).not.toHaveNoDuplicates({ similarity: 0.8, groupBy: 'kind' })
  // The real text has repeats of its own.
  expect(errorCodesOf(task)).toEqual(['duplicate', 'near-duplicate'])
  const { figures } = lastReport(task).groups.groups.find(({ name }) => name === 'planted')
  console.log('near copies', figures)
  expect(figures.rows).toBe(200)
  expect(figures['near-duplicate']).toBeGreaterThanOrEqual(196)
})

test('a repeat is shown in the order of its columns', async ({ task }) => {
  const row = { question: 'Why?', answer: 'So.' }
  await expect([row, row]).not.toHaveNoDuplicates()
  expect(errorCodesOf(task)).toEqual(['duplicate'])
  expect(lastReport(task).findings[0].cases[0].evidence).toEqual({ both: '"Why?", "So."' })
})

test('an undefined value in by is left out, as null is', () =>
  expect([{ a: 'x' }, { a: undefined }, { a: undefined }]).toHaveNoDuplicates({ by: 'a' }))

test('the second reading does not count a skipped row again', async ({ task }) => {
  const rows = ['', 'Yes.'].map((answer) => ({ prompt: 'Rain?', answer }))
  await expect(conversations(rows)).toHaveNoDuplicates({ similarity: 0.8 })
  expect(codesOf(task)).toEqual({ 'row-skipped': 1 })
})
