// Whatever is read in parts must give what it gives in order: every finding, case, place, figure and view.
import { threadsFor } from '../../dist/src/run/parts/threads.js'
import { gzipSync } from 'node:zlib'
import { Worker } from 'node:worker_threads'
import { describe, expect, test, vi } from 'vitest'
import * as api from 'vitest-llm-data'
import { z } from 'zod'
import { CHECKS } from '../../dist/matchers/all.js'
import { runChecks } from '../../dist/src/suites/start.js'
import { chatSuite } from '../../dist/src/suites/chat.js'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { preferenceSuite } from '../../dist/src/suites/preference.js'
import { promptSetSuite } from '../../dist/src/suites/prompt-set.js'
import { tripletsSuite } from '../../dist/src/suites/triplets.js'
import { failure, fileWith, folderWith, has, jsonLines, lastReport, python, SAMPLE } from '../support/index.ts'
import { FROM_CACHE, seenOf, threeWays } from '../support/three-ways.ts'
import { faultyChats, faultyPairs, faultyPrompts, faultyTable, faultyTriplets, inFiles } from './data.ts'

const { chatTemplate, conversations, corpus, dataset, preferencePairs } = api
const tokenizer = await api.loadTokenizer(`${SAMPLE}/tokenizer`, { chatTemplate: `${SAMPLE}/chat/template.jinja` })

const call = (name, subject, ...given) => ({ check: CHECKS.find((check) => check.name === name), subject, given })
const countsOf = ({ findings }) => Object.fromEntries(findings.map(({ code, count }) => [code, count]))

/** Returns what all three ways have given. */
async function sameInAll(make, { inParts = true, ...host } = {}) {
  const { inOrder, onThreads, fromCache, wasCached } = await threeWays(make, host)
  expect(onThreads).toEqual(inOrder)
  expect(fromCache).toEqual(inOrder)
  if (!inOrder.thrown) expect(wasCached).toBe(inParts)
  return inOrder
}

async function outcomesOf(suite) {
  const started = await runChecks(suite, { views: [] })
  return (await Promise.all([...started.values()].map(({ outcomes }) => outcomes))).flat()
}

describe('a preset gives the same on any number of threads', () => {
  const format = chatTemplate({ maxLength: 100 })
  const schema = z.object({ question: z.string() })
  test.for([
    [
      'chats',
      faultyChats,
      (source, options) => chatSuite({ data: conversations(source), tokenizer, format, ...options }),
      { 'role-order': 6, 'nul-character': 3, 'conflicting-answers': 4, 'truncated-ending': 12 },
    ],
    [
      'pairs',
      faultyPairs,
      (source, options) => preferenceSuite({ data: preferencePairs(source), tokenizer, ...options }),
      { 'identical-pair': 5, 'contradictory-pair': 4 },
    ],
    [
      'a table',
      faultyTable,
      (source, options) => datasetSuite({ data: dataset(source), schema, checks: { size: { rows: 300 } }, ...options }),
      { duplicate: 5, 'empty-text': 3, 'mixed-column-types': 2 },
    ],
    [
      'prompts',
      faultyPrompts,
      (source, options) => promptSetSuite({ data: dataset(source), tokenizer, maxLength: 100, ...options }),
      { 'conflicting-answers': 3, duplicate: 2, 'prompt-truncated': 6 },
    ],
    [
      'triplets',
      faultyTriplets,
      (source, options) => tripletsSuite({ data: dataset(source), ...options }),
      { 'positive-among-negatives': 3 },
    ],
  ] as const)('%s', async ([, rows, suiteOf, planted]) => {
    const [source, cache] = [inFiles(rows), folderWith()]
    const run = async (options) => Promise.all(await outcomesOf(suiteOf(source, { groupBy: 'source', ...options })))
    const inOrder = (await run({ workers: 0 })).map(seenOf)
    expect(Object.assign({}, ...inOrder.map(countsOf))).toMatchObject(planted)
    for (const workers of [1, 3])
      expect((await run({ workers, cache: workers === 3 && cache })).map(seenOf)).toEqual(inOrder)

    const cached = await run({ workers: 2, cache })
    expect(cached.map(seenOf)).toEqual(inOrder)
    const uncached = cached.filter(({ report }) => !report.notes.some((note) => FROM_CACHE.test(note)))
    expect(uncached.map(({ shown }) => shown[1])).toEqual(rows === faultyTable ? ['toMatchRowSchema(schema)'] : [])
  })
})

describe('one file is divided, and each fault keeps its line', () => {
  const rows = Array.from({ length: 200 }, (_, i) => ({ text: i % 50 === 49 ? `a\0 ${i}` : `한 row, ${i}` }))
  const lines = rows.map((row) => JSON.stringify(row))
  const texts = rows.map(({ text }) => text)
  const at = (step, first = 0) => [50, 100, 150, 200].map((line) => first + line * step - (step - 1))
  test.for([
    ['plain', 'a.jsonl', lines.join('\n'), at(1)],
    ['CRLF and a byte order mark', 'a.jsonl', `\ufeff${lines.join('\r\n')}\r\n`, at(1)],
    ['blank lines', 'a.jsonl', `\n${lines.join('\n \n')}\n\n`, at(2, 1)],
    ['a lone CR among line feeds', 'a.jsonl', lines.join('\r\r\n'), at(2)],
    [
      'files that were joined with their marks',
      'a.json',
      lines.map((line, i) => (i % 2 ? line : `\ufeff${line}`)).join('\n'),
      at(1),
    ],
    ['lines of text', 'a.txt', texts.join('\n'), at(1)],
    ['UTF-16', 'a.jsonl', Buffer.from(`\ufeff${lines.join('\n')}`, 'utf16le'), at(1)],
    ['gzip', 'a.jsonl.gz', gzipSync(lines.join('\n')), at(1)],
    ['an array', 'a.json', `[${lines.join(',\n')}]`, at(1)],
    ['objects of several lines', 'a.json', rows.map((row) => JSON.stringify(row, null, 1)).join('\n'), at(3)],
    ['CSV', 'a.csv', `text,n\n${texts.map((text) => `"${text}",1`).join('\n')}`, at(1, 1)],
  ] as const)('%s', async ([, name, content, faulty]) => {
    const file = fileWith(name, content)
    const { checked, places } = await sameInAll(() => call('toHaveCleanText', dataset(file)))
    expect([checked, places[0][1].map(({ line }) => line)]).toEqual([200, faulty])
  })

  test('one object of columns is no line of JSON', async () => {
    const file = fileWith('a.json', { text: texts })
    expect((await sameInAll(() => call('toHaveCleanText', dataset(file)))).checked).toBe(200)
  })

  test.runIf(has.python).for([1000, 70, 9])('Parquet with up to %i rows in a group', async (size) => {
    const file = `${folderWith()}/a.parquet`
    const table = [...rows, rows[3]].map((row, i) => ({ ...row, tags: Array(i % 3).fill('a') }))
    await python(
      `import pyarrow as pa, pyarrow.parquet as pq
result = pq.write_table(pa.Table.from_pylist(data["table"]), data["file"], row_group_size=data["size"])`,
      { table, file, size },
    )
    const { checked, places } = await sameInAll(() => call('toHaveCleanText', dataset(file)))
    expect([checked, places[0][1].map(({ row }) => row)]).toEqual([201, [49, 99, 149, 199]])
    const { findings } = await sameInAll(() => call('toHaveNoDuplicates', dataset(file), { by: 'text' }))
    expect(findings[0].cases).toEqual([
      { location: { file, row: 200 }, note: `the same as ${file}, row 3`, evidence: { both: '"한 row, 3"' } },
    ])
  })
})

describe('what only the whole source shows', () => {
  const chats = jsonLines(faultyChats.slice(0, 60))
  const wellFormed = (files, options = {}) => {
    const source = `${folderWith(files)}/*.jsonl`
    return () => call('toBeWellFormedConversations', conversations(source, options))
  }

  test('an empty file, one of another kind and a missing one are found', async () => {
    const name = (i) => `part-0000${i}-of-00005.jsonl`
    const files = { [name(0)]: chats, [name(1)]: '', [name(2)]: '{"error": "Too many requests"}\n', [name(4)]: chats }
    expect(countsOf(await sameInAll(wellFormed(files)))).toMatchObject({
      'empty-file': 1,
      'foreign-file': 1,
      'missing-file': 1,
    })
  })

  test('rows are counted against expect', async () => {
    expect(
      (await sameInAll(wellFormed({ 'a.jsonl': chats, 'b.jsonl': chats }, { expect: { rows: 120 } }))).checked,
    ).toBe(120)
    const { thrown } = await sameInAll(wellFormed({ 'a.jsonl': chats }, { expect: { rows: 120 } }))
    expect(thrown).toContain('holds 60 rows, but expect.rows is 120')
  })

  test('broken lines in several parts are all named', async () => {
    const { thrown } = await sameInAll(wellFormed({ 'a.jsonl': `${chats}{"a":\n${chats}`, 'b.jsonl': `${chats}{]\n` }))
    expect(thrown).toMatch(/a\.jsonl:61: [^]*In all, 2 lines are broken[^]*b\.jsonl:61/)
  })

  test('a row of another shape throws, or is a fault for the command', async () => {
    const make = wellFormed({ 'a.jsonl': `${chats}{"x": 1}\n${chats}` })
    expect((await sameInAll(make)).thrown).toContain('a.jsonl:61: This row is not a conversation')
    expect(countsOf(await sameInAll(make, { flagsMisfits: true }))).toMatchObject({ schema: 1 })
  })

  test('a named column that only the last rows have is no mistake', async () => {
    const make = wellFormed(
      { 'a.jsonl': chats + jsonLines([{ ...faultyChats[1], rules: 'Be brief.' }]) },
      { system: 'rules' },
    )
    expect((await sameInAll(make, { inParts: false })).checked).toBe(61)
  })

  test('chained rows find their parents', async () => {
    const rounds = Array.from({ length: 80 }, (_, id) => ({
      id,
      parent_id: id < 40 ? null : id - 40,
      prompt: `Q ${id}`,
      answer: 'A',
    }))
    expect((await sameInAll(wellFormed({ 'a.jsonl': jsonLines(rounds) }), { inParts: false })).checked).toBe(40)
  })

  test('a file of pairs after one of labelled answers throws', async () => {
    const labelled = jsonLines([true, false].map((label) => ({ prompt: 'Q', completion: `A ${label}`, label })))
    const folder = folderWith({ 'a.jsonl': labelled, 'b.jsonl': jsonLines(faultyPairs.slice(0, 2)) })
    const { thrown } = await sameInAll(() => call('toBeValidPreferencePairs', preferencePairs(`${folder}/*`)))
    expect(thrown).toContain('b.jsonl:1: This row is a pair, but those before it are single answers')
  })

  test('media files are looked for in every run', async () => {
    const row = {
      images: ['cat.png'],
      messages: [
        { role: 'user', content: '<image>Who?' },
        { role: 'assistant', content: 'A cat.' },
      ],
    }
    const seen = await sameInAll(wellFormed({ 'a.jsonl': jsonLines([row]) }), { inParts: false })
    expect(countsOf(seen)).toEqual({ 'media-missing': 1 })
  })

  test('tokens are counted by group, and the statistics of a tokenizer add up', async () => {
    const source = inFiles(faultyTable)
    const size = { unit: 'token', tokenizer, groupBy: 'source', shares: { s0: [0.3, 0.4] } }
    expect((await sameInAll(() => call('toHaveDatasetSize', dataset(source), size))).pass).toBe(true)
    const text = () => corpus(source, { text: 'source' })
    expect((await sameInAll(() => call('toHaveFertilityBelow', tokenizer, 1, text()))).checked).toBe(300)
  })
})

test('a small input starts no thread, and neither does one with a function of yours', async ({ task }) => {
  const sent = vi.spyOn(Worker.prototype, 'postMessage')
  const source = inFiles(faultyChats)
  await expect(conversations(source)).not.toHaveCleanText({ cache: folderWith() })
  await expect(conversations(source).filter(Boolean)).not.toHaveCleanText({ workers: 2 })
  expect([lastReport(task).checked, sent.mock.calls.length]).toEqual([300, 0])
  await expect(conversations(source)).not.toHaveCleanText({ workers: 2 })
  expect(sent.mock.calls.length).toBeGreaterThan(3)
  sent.mockRestore()
})

test('by default, threads start only for work that outlasts their warming up', () => {
  expect([1, 5, 6, 600].map((seconds) => threadsFor(seconds, 2))).toEqual([0, 0, 2, 2])
  expect([1, 3, 10, 600].map((seconds) => threadsFor(seconds, 16))).toEqual([0, 4, 8, 16])
  expect(threadsFor(600, 1)).toBe(0)
})

test('the options are checked', async () => {
  const data = dataset(inFiles(faultyTable))
  expect(await failure(expect(data).toHaveCleanText({ workers: -1 }))).toContain('workers must be')
  expect(await failure(expect(data).toHaveCleanText({ cache: 1 as never }))).toContain('cache must be')
})
