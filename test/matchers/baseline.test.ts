import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import {
  chatTemplate,
  collate,
  conversations,
  corpus,
  dataset,
  defineCheck,
  loadTokenizer,
  preferencePairs,
  questions,
  tokenize,
} from 'vitest-llm-data'
import {
  editedTokenizer,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
  python,
  SAMPLE,
  shuffled,
} from '../support/index.ts'

const newBaseline = () => resolve(folderWith(), 'known.jsonl')
const file = (rows, name = 'rows.jsonl') => fileWith(name, jsonLines(rows))
const turns = (ask, answer) => ({
  messages: [
    { role: 'user', content: ask },
    { role: 'assistant', content: answer },
  ],
})

let runs = 0

/** One run of the test: each is an attempt of its own, so that a matcher's first call is its first again. */
async function runOf(task, check, { update = false } = {}) {
  const mode = vi.spyOn(expect.getState().snapshotState, 'snapshotUpdateState', 'get')
  mode.mockReturnValue(update ? 'all' : 'new')
  task.result.repeatCount = ++runs
  try {
    const message = await check().then(
      () => undefined,
      (error) => error.message,
    )
    const { findings = [], metrics } = task.meta.llmData?.at(-1) ?? {}
    const shown = findings.flatMap(({ code, cases }) =>
      cases.map(({ location }) => `${code} ${location.line ?? location.row}`),
    )
    return { message, passes: message === undefined, shown, findings, figures: metrics?.baseline }
  } finally {
    task.result.repeatCount = 0
    mode.mockRestore()
  }
}

test('with eachGroup, only the new rows count against a group', async ({ task }) => {
  const options = { baseline: newBaseline(), groupBy: 'kind', eachGroup: true, tolerate: { 'nul-character': 0.15 } }
  const rowsWith = (bad) =>
    Array.from({ length: 100 }, (_, id) => ({
      text: `Row ${id}${id < bad ? '\0' : ''}`,
      kind: id < 10 ? 'few' : 'many',
    }))
  const on = (bad, how?) => runOf(task, () => expect(dataset(file(rowsWith(bad)))).toHaveCleanText(options), how)
  await on(5, { update: true })
  expect((await on(6)).passes).toBe(true)
  const { message, shown } = await on(7)
  expect(message).toContain('"few" (20%, 2 of 10 rows)')
  expect(shown).toEqual(['nul-character 6', 'nul-character 7'])
})

describe('300 known bad rows in 3,000', () => {
  const sound = (id) => ({ id, text: `This is row ${id}.` })
  const bad = (id) => ({ id, text: id % 20 === 0 ? '' : `Row ${id} has a \0 in it.` })
  const ROWS = Array.from({ length: 3000 }, (_, id) => (id % 10 === 0 ? bad(id) : sound(id)))

  async function accepted(task) {
    const baseline = newBaseline()
    const on = (source, how?) => runOf(task, () => expect(dataset(source)).toHaveCleanText({ baseline }), how)
    expect((await on(file(ROWS), { update: true })).figures).toEqual({ known: 0, new: 300, mended: 0 })
    return { on, stored: () => readFileSync(baseline, 'utf8') }
  }

  test('pass when they are sorted, resharded and renamed, and the file stays the same', async ({ task }) => {
    const { on, stored } = await accepted(task)
    const before = stored()
    const rows = shuffled(ROWS, 1).map(({ id, text }) => ({ text, id, source: null }))
    const shards = folderWith({
      'b.jsonl.gz': gzipSync(jsonLines(rows.slice(0, 700))),
      'c.json': JSON.stringify(rows.slice(700, 2000)),
      'd.jsonl': jsonLines(rows.slice(2000)).replaceAll('\n', '\r\n'),
    })
    expect(await on(shards)).toMatchObject({ passes: true, figures: { known: 300, new: 0, mended: 0 } })
    await on(shards, { update: true })
    expect(stored()).toBe(before)
    expect(before.trimEnd().split('\n')).toHaveLength(302)
    expect(before).not.toMatch(/Row \d|rows\.jsonl/)
  })

  test.runIf(has.python)('pass as Parquet that pandas wrote, with its index', async ({ task }) => {
    const { on } = await accepted(task)
    const path = `${folderWith()}/rows.parquet`
    await python('import pandas\npandas.DataFrame(data[0]).sort_values("text").to_parquet(data[1])\nresult = 0', [
      ROWS,
      path,
    ])
    expect(await on(path)).toMatchObject({ passes: true, figures: { known: 300 } })
  })

  test('one new bad row fails, and is the only one shown', async ({ task }) => {
    const { on, stored } = await accepted(task)
    const before = stored()
    const { message, shown, findings } = await on(file(ROWS.with(2501, bad(2501))))
    expect(shown).toEqual(['nul-character 2502'])
    expect(findings[0].count).toBe(1)
    expect(message).toMatch(
      /151 rows with a NUL character; 1 is new\n.*:2502, character 15: in text\n +text: "Row 2501/,
    )
    expect(stored()).toBe(before)
  })

  test('mending 50 while breaking 50 fails, and -u then prunes', async ({ task }) => {
    const { on, stored } = await accepted(task)
    const swapped = file(ROWS.map((row, id) => (id >= 500 ? row : id % 10 === 1 ? { id, text: '' } : sound(id))))
    const { message, findings, figures } = await on(swapped)
    expect(findings).toMatchObject([{ code: 'empty-text', count: 50 }])
    expect(figures).toEqual({ known: 250, new: 50, mended: 50 })
    expect(message).toContain('Mended or gone: 50, which -u prunes.')
    await on(file(ROWS.slice(500)), { update: true })
    expect(stored().trimEnd().split('\n')).toHaveLength(252)
    expect((await on(file(ROWS))).figures).toEqual({ known: 250, new: 50, mended: 0 })
  })
})

test('a row is known only as often as it was there, and only for its code', async ({ task }) => {
  const baseline = newBaseline()
  const on = (rows, options = {}, how?) =>
    runOf(task, () => expect(rows).toHaveCleanText({ baseline, ...options }), how)
  const rows = [{ text: '' }, { text: 'Sound.' }, { text: '' }, { text: 'A \0 and <|endoftext|>' }]
  await on(rows, {}, { update: true })
  expect((await on(rows.toReversed())).passes).toBe(true)
  expect((await on([...rows, { text: '' }])).shown).toEqual(['empty-text 4'])
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  expect((await on(rows, { tokenizer })).shown).toEqual(['control-token-in-content 3'])
})

describe('faults between rows', () => {
  const words = (from, count) => Array.from({ length: count }, (_, i) => `word${from + i}`).join(' ')
  const sound = Array.from({ length: 40 }, (_, i) => ({ id: i, text: words(1000 * (i + 1), 60) }))
  // The second is like the first and the third, which are not like each other.
  const chain = [0, 5, 10].map((from) => ({ id: 100 + from, text: words(from, 60) }))
  const copies = [sound[0], sound[0], sound[1], chain[0]].map((row, i) => ({ ...row, id: 200 + i }))
  const ROWS = [...sound, ...chain, ...copies]
  const repeats = (task, baseline) => (rows, how?) =>
    runOf(task, () => expect(dataset(file(rows))).toHaveNoDuplicates({ similarity: 0.8, baseline }), how)

  test('duplicates are known in any order, whichever of them comes first', async ({ task }) => {
    const on = repeats(task, newBaseline())
    expect((await on(ROWS)).findings.map(({ code, count }) => [code, count])).toEqual([
      ['duplicate', 4],
      ['near-duplicate', 2],
    ])
    for (let seed = 0; seed < 8; seed++) {
      await on(shuffled(ROWS, seed), { update: true })
      for (let other = 10; other < 14; other++) expect((await on(shuffled(ROWS, seed * other))).shown).toEqual([])
    }
  })

  test('one more copy fails and is shown, before its known copies or after them', async ({ task }) => {
    const on = repeats(task, newBaseline())
    await on(ROWS, { update: true })
    const copy = { ...sound[0], id: 300 }
    expect((await on([...ROWS, copy])).shown).toEqual(['duplicate 48'])
    expect((await on([copy, ...ROWS])).shown).toEqual(['duplicate 1'])
    expect((await on([...ROWS, sound[0]])).shown).toEqual(['duplicate 48'])
    expect((await on([{ ...sound[9], id: 300 }, ...ROWS])).shown).toEqual(['duplicate 11'])
  })

  test('so are contradictory pairs and repeated ids', async ({ task }) => {
    const baseline = newBaseline()
    const pairs = [
      { prompt: 'Which?', chosen: 'This.', rejected: 'That.' },
      { prompt: 'Which?', chosen: 'That.', rejected: 'This.' },
    ]
    const linked = [
      { id: 1, parent_id: null, prompt: 'One?', answer: 'Yes.' },
      { id: 1, parent_id: null, prompt: 'Two?', answer: 'No.' },
    ]
    const both = (order) => async () => {
      await expect(preferencePairs(file(order(pairs)))).toBeValidPreferencePairs({ baseline })
      await expect(conversations(file(order(linked)))).toBeWellFormedConversations({ baseline })
    }
    await runOf(task, both(Array.from), { update: true })
    expect(readFileSync(baseline, 'utf8').match(/contradictory-pair|duplicate-row-id/g)).toHaveLength(4)
    expect(
      (
        await runOf(
          task,
          both((rows) => rows.toReversed()),
        )
      ).passes,
    ).toBe(true)
  })
})

describe('every kind of check shows the new row alone, with its evidence', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' })
  const format = chatTemplate({ template: `${SAMPLE}/chat/template.jinja`, maxLength: 40 })
  const lossy = await loadTokenizer(editedTokenizer((definition) => (definition.normalizer = { type: 'Lowercase' })))
  const examples = (path) => tokenize(conversations(path), { tokenizer, format })
  const long = (i) => turns(`Ask ${i}`, `answer ${i} `.repeat(50))
  const leak = (i) => ({ text: Array.from({ length: 20 }, (_, word) => `w${i}x${word}`).join(' ') })
  const own = defineCheck({
    name: 'no shouting',
    faults: { shouting: { cause: 'Capitals.', fix: 'Use fewer.' } },
    visit(row: { text: string }, flag) {
      if (/[A-Z]{3}/.test(row.text)) flag('shouting')
    },
  })
  const asked = (i) => ({ id: `q${i}`, question: `Why \0 ${i}?`, answers: [{ text: 'So' }] })
  const squad = (qas) => fileWith('squad.json', { data: [{ paragraphs: [{ context: 'So.', qas }] }] })
  const CHECKS = {
    'a tokenizer on text': [(i) => ({ text: `Text ${i}` }), (path, o) => expect(lossy).toRoundTrip(corpus(path), o)],
    examples: [long, (path, o) => expect(examples(path)).toSurviveTruncation(o)],
    batches: [
      long,
      (path, o) => expect(collate(examples(path), { batchSize: 4 })).toHaveTokenIdsInRange({ ...o, vocabularySize: 9 }),
    ],
    'batches of a JSON array on one line': [
      long,
      (path, o) => expect(collate(examples(path), { batchSize: 4 })).toHaveTokenIdsInRange({ ...o, vocabularySize: 9 }),
      (rows) => fileWith('rows.json', rows),
    ],
    leaks: [
      leak,
      (path, o) =>
        expect(dataset(path)).toBeDisjointFrom(
          Array.from({ length: 9 }, (_, i) => leak(i)),
          o,
        ),
    ],
    'leaks in memory': [
      leak,
      (rows, o) =>
        expect(rows).toBeDisjointFrom(
          Array.from({ length: 9 }, (_, i) => leak(i)),
          o,
        ),
      Array.from,
    ],
    "SQuAD's nested questions": [asked, (path, o) => expect(questions(path)).toHaveCleanText(o), squad],
    'a check of your own': [(i) => ({ text: `HEY ${i}` }), (path, o) => expect(dataset(path)).toPassCheck(own, o)],
  }

  test.for(Object.keys(CHECKS))('%s', async (name, { task }) => {
    const [rowOf, check, store = file] = CHECKS[name]
    const baseline = newBaseline()
    const known = Array.from({ length: 8 }, (_, i) => rowOf(i))
    const alone = await runOf(task, () => check(store([rowOf(8)]), {}))
    await runOf(task, () => check(store(known), { baseline }), { update: true })
    expect((await runOf(task, () => check(store(known.toReversed()), { baseline }))).message).toBeUndefined()

    const { findings } = await runOf(task, () => check(store([...known, rowOf(8)]), { baseline }))
    const told = ({ code, count, cases }) => [code, count, cases.map(({ evidence }) => evidence)]
    expect(alone.passes).toBe(false)
    expect(findings.map(told)).toEqual(alone.findings.map(told))
  })

  test('after a pass over the same corpus without a baseline', async ({ task }) => {
    const [text, baseline] = [corpus(file([{ text: 'Capital' }])), newBaseline()]
    expect((await runOf(task, () => expect(lossy).toRoundTrip(text))).passes).toBe(false)
    expect((await runOf(task, () => expect(lossy).toRoundTrip(text, { baseline }), { update: true })).passes).toBe(true)
  })
})

describe('what it cannot do', () => {
  const ROWS = [{ text: '' }, { text: 'Sound.' }]

  test('it is not written without -u', async ({ task }) => {
    const baseline = newBaseline()
    const { message } = await runOf(task, () => expect(ROWS).toHaveCleanText({ baseline }))
    expect(message).toMatch(/known\.jsonl does not exist, so no fault is known\. Run with -u/)
    expect(existsSync(baseline)).toBe(false)
  })

  test('it waives no unread data, and is then left as it is', async ({ task }) => {
    const baseline = newBaseline()
    const on = (source) => runOf(task, () => expect(dataset(source)).toHaveCleanText({ baseline }), { update: true })
    await on(file(ROWS))
    const before = readFileSync(baseline, 'utf8')
    const { message } = await on(folderWith({ 'a.jsonl': jsonLines([ROWS[1]]), 'b.jsonl': '' }))
    expect(message).toMatch(/was left as it is[^]*error empty-file/)
    expect((await on(fileWith('a.jsonl', '{"text": "a"}\n{"text": \n{"text": "b"}\n'))).message).toMatch(/a\.jsonl:2/)
    expect(readFileSync(baseline, 'utf8')).toBe(before)

    writeFileSync(baseline, `${before}{"code":"empty-file","row":"0000000000000000"}\n`)
    const folder = folderWith({ 'a.jsonl': jsonLines(ROWS), 'b.jsonl': '' })
    expect((await runOf(task, () => expect(dataset(folder)).toHaveCleanText({ baseline }))).passes).toBe(false)
  })

  test('faults of the whole, and of batches that come from no row, go on failing', async ({ task }) => {
    const baseline = newBaseline()
    const size = await runOf(task, () => expect(ROWS).toHaveDatasetSize({ rows: 3, baseline }), { update: true })
    expect(size.message).toContain('error dataset-size')
    const check = () => expect([{ input_ids: [[1, 99]] }]).toHaveTokenIdsInRange({ vocabularySize: 9, baseline })
    expect((await runOf(task, check, { update: true })).message).toMatch(
      /No baseline can hold the 1 fault[^]*id-out-of-range/,
    )
  })

  test('-u overwrites no other file, and none of a later release', async ({ task }) => {
    for (const [content, problem] of [
      [jsonLines(ROWS), 'This file is not a baseline.'],
      ['{"snapshot":"baseline","version":2}\n', 'This baseline has version 2'],
    ]) {
      const baseline = resolve(fileWith('known.jsonl', content))
      expect((await runOf(task, () => expect(ROWS).toHaveCleanText({ baseline }), { update: true })).message).toContain(
        problem,
      )
      expect(readFileSync(baseline, 'utf8')).toBe(content)
      expect(readdirSync(dirname(baseline))).toEqual(['known.jsonl'])
    }
  })

  test('a merge conflict is named, and -u mends it; CRLF and a byte order mark change nothing', async ({ task }) => {
    const baseline = newBaseline()
    const on = (how?) => runOf(task, () => expect(ROWS).toHaveCleanText({ baseline }), how)
    await on({ update: true })
    const clean = readFileSync(baseline, 'utf8')
    writeFileSync(baseline, `\ufeff${clean.replaceAll('\n', '\r\n')}`)
    expect((await on()).passes).toBe(true)
    writeFileSync(baseline, `${clean}<<<<<<< HEAD\n`)
    expect((await on()).message).toMatch(/known\.jsonl:4: [^]*write it again with -u/)
    await on({ update: true })
    expect(readFileSync(baseline, 'utf8')).toBe(clean)
  })

  test('it cannot stand under .not', async () => {
    expect(await failure(expect(ROWS).not.toHaveCleanText({ baseline: newBaseline() }))).toContain(
      'cannot be used with .not',
    )
  })
})

test('calls in a loop find their faults when the files change places, but take no others', async ({ task }) => {
  const baseline = newBaseline()
  const [a, b] = [[{ text: '' }, { text: '' }], [{ text: 'B \0' }]]
  const on = (sets, how?) =>
    runOf(
      task,
      async () => {
        for (const rows of sets) await expect(rows).toHaveCleanText({ baseline })
      },
      how,
    )
  await on([a, b], { update: true })
  expect((await on([b, a])).passes).toBe(true)
  expect((await on([a, [...b, { text: '' }]])).shown).toEqual(['empty-text 1'])
})

test('of two types that are as common, the same one is the fault in any order', async ({ task }) => {
  const [baseline, rows] = [
    newBaseline(),
    [
      { text: 'A', id: 1 },
      { text: 'B', id: 'two' },
    ],
  ]
  await runOf(task, () => expect(rows).toHaveCleanText({ baseline }), { update: true })
  expect((await runOf(task, () => expect(rows.toReversed()).toHaveCleanText({ baseline }))).figures).toEqual({
    known: 1,
    new: 0,
    mended: 0,
  })
})

test.concurrent('in a concurrent test, the global expect is refused', async () => {
  expect(await failure(expect([{ text: '' }]).toHaveCleanText({ baseline: newBaseline() }))).toContain(
    "the test's own expect",
  )
})

test('an allowed code is not listed', async ({ task }) => {
  const baseline = newBaseline()
  await runOf(
    task,
    () => expect([{ text: '' }, { text: '\0a' }]).toHaveCleanText({ baseline, allow: ['empty-text'] }),
    { update: true },
  )
  expect(lastReport(task).pass).toBe(true)
  expect(readFileSync(baseline, 'utf8').match(/"code":"[^"]*"/g)).toEqual(['"code":"nul-character"'])
})
