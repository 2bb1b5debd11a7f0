import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { corpus, dataset } from 'vitest-llm-data'
import { toPassGopherRules } from '../../dist/src/checks/gopher/check.js'
import { createContext } from '../../dist/src/core/context.js'
import { eachPlace } from '../../dist/src/core/places.js'
import { invoke, runCheck } from '../../dist/src/run/check.js'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import { collect, DATA, failure, folderWith, has, jsonLines, lastReport, python } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'

const word = (i) => `w${i.toString(26).replaceAll(/\d/g, (digit) => 'qrstuvwxyz'[digit]!)}rd`
const words = (count, from = 0) => Array.from({ length: count }, (_, i) => word(from + i)).join(' ')
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const PROSE = `the ${words(100)} and`
const spread = (count, phrase) => `${PROSE} ${times(count, (i) => `${phrase} ${word(500 + i)}`).join(' ')}`
const repeatedRun = (length, count, filler) => `${words(filler, 1000)} ${spread(count, words(length, 200))}`

/** Each rule, datatrove's name for it, and a document that breaks it first. */
const BROKEN = [
  ['minWords', 'gopher_short_doc', `the ${words(47)} and . . .`],
  ['maxWords', 'gopher_long_doc', `${PROSE} ${'word '.repeat(100_000)}`],
  ['minWordLength', 'gopher_below_avg_threshold', `${PROSE} ${'a '.repeat(200)}`],
  ['maxWordLength', 'gopher_above_avg_threshold', `${PROSE} ${'x'.repeat(900)}`],
  ['maxHashes', 'gopher_too_many_hashes', spread(15, '#')],
  ['maxEllipses', 'gopher_too_many_ellipsis', spread(15, '...')],
  ['maxBulletLines', 'gopher_too_many_bullets', times(10, (i) => `• the ${words(9, i * 9)} and`).join('\n')],
  ['maxEllipsisLines', 'gopher_too_many_end_ellipsis', `${PROSE}…\nmore`],
  ['minAlphabeticWords', 'gopher_below_alpha_threshold', `${PROSE} ${times(30, (i) => 1000 + i).join(' ')}`],
  ['minStopWords', 'gopher_enough_stop_words', `the ${words(100)} the`],
  ['maxRepeatedParagraphs', 'dup_para_frac', `${PROSE}\n\nmenu\n\nmenu`],
  ['maxRepeatedParagraphText', 'dup_para_char_frac', [PROSE, 'one', 'two', PROSE].join('\n\n')],
  ['maxRepeatedLines', 'dup_line_frac', `${PROSE}\nmenu\nmenu`],
  ['maxRepeatedLineText', 'dup_line_char_frac', [PROSE, 'one', 'two', PROSE].join('\n')],
  ['maxTop2Gram', 'top_2_gram', spread(20, 'cheap shoes')],
  ['maxTop3Gram', 'top_3_gram', spread(9, 'cheap shoes online')],
  ['maxTop4Gram', 'top_4_gram', spread(5, 'buy red shoes everywhere')],
  ['maxRepeated5Grams', 'duplicated_5_n_grams', `${PROSE} ${words(40)}`],
  ['maxRepeated6Grams', 'duplicated_6_n_grams', repeatedRun(6, 5, 0)],
  ['maxRepeated7Grams', 'duplicated_7_n_grams', repeatedRun(7, 4, 0)],
  ['maxRepeated8Grams', 'duplicated_8_n_grams', repeatedRun(8, 4, 15)],
  ['maxRepeated9Grams', 'duplicated_9_n_grams', repeatedRun(9, 4, 45)],
  ['maxRepeated10Grams', 'duplicated_10_n_grams', repeatedRun(10, 4, 80)],
] as const

/** For each text, the note of its line in faults.jsonl. */
async function notesOn(texts: string[], options = {}) {
  const rows = texts.map((text) => ({ text }))
  const { lists } = await runCheck(invoke(toPassGopherRules, rows, options), createContext())
  const notes = new Map(lists.flatMap(({ places }) => [...eachPlace(places)].map(({ row, note }) => [row, note])))
  return texts.map((_, row) => notes.get(row))
}
const rulesOf = async (texts, options = {}) => (await notesOn(texts, options)).map((note) => note?.split(':')[0])

test('each rule rejects its document, and none rejects prose', async () => {
  expect(await rulesOf([PROSE, ...BROKEN.map((each) => each[2])])).toEqual([undefined, ...BROKEN.map(([rule]) => rule)])
})

test('a row is named with its figure, and a limit can be changed or turned off', async () => {
  const short = [BROKEN[0][2]]
  expect(await notesOn(short)).toEqual(['minWords: 49, where the limit is 50'])
  for (const minWords of [49, false]) expect(await notesOn(short, { minWords })).toEqual([undefined])
})

test('the share of each rule, in turn and alone, over files and by group', async ({ task }) => {
  const rows = (source, ...texts) => jsonLines(texts.map((content) => ({ content, source })))
  const folder = folderWith({ 'a.jsonl': rows('a', PROSE, words(40), PROSE), 'b.jsonl': rows('b', words(60), null) })
  const data = dataset(`${folder}/*.jsonl`)
  await expect(data).not.toPassGopherRules({ groupBy: 'source' })
  const { metrics, groups, tables } = lastReport(task)
  expect(metrics).toMatchObject({
    rejected: 3,
    rules: { minWords: { rejects: 0.4, alone: 0.4 }, minStopWords: { rejects: 0.2, alone: 0.6 } },
  })
  expect(tables[0].rows).toContainEqual(['minStopWords', '2', '20%', '60%'])
  expect(groups.groups[1].figures).toEqual({ rows: 2, minWords: 1, minStopWords: 1, 'low-quality': 2, share: 1 })
  await expect(data).toPassGopherRules({ tolerate: { 'low-quality': 0.6 } })
  await expect(data).not.toPassGopherRules({ tolerate: { 'low-quality': 0.59 } })
})

test('line ends from Windows change nothing', async () => {
  expect(await rulesOf([times(8, (i) => `the ${words(20, i * 20)} and`).join('\r\n\r\n')])).toEqual([undefined])
})

test.for<[object, object, string]>([
  [{ body: PROSE }, {}, 'This row has no column "text"'],
  [{ text: 7 }, {}, 'The column "text" holds no text'],
  [{ text: PROSE }, { maxBulletLines: 90 }, 'maxBulletLines must be a number from 0 to 1 or false'],
  [{ text: PROSE }, Object.fromEntries(BROKEN.map(([rule]) => [rule, false])), 'every rule is turned off'],
])('misuse and unfit input throw: %#', async ([row, options, message]) => {
  expect(await failure(expect([row]).not.toPassGopherRules(options))).toContain(message)
})

test.for<[object, string | undefined]>([
  [{}, undefined],
  [{ gopher: true }, 'gopher failed low-quality'],
  [{ gopher: { minWords: 49 } }, 'gopher passed'],
  [{ gopher: { tolerate: { 'low-quality': 0.5 } } }, 'gopher passed'],
  [{ checks: { gopher: {} } }, 'gopher failed low-quality'],
  [{ gopher: { minWords: 49 }, checks: { gopher: false } }, undefined],
])('in describeDataset: %j', async ([options, result]) => {
  const results = await checksOf(datasetSuite({ data: [PROSE, BROKEN[0][2]], ...options }))
  expect(results.find((each) => each.startsWith('gopher'))).toBe(result)
})

test.skipIf(!has.shared)('prose in other languages is not rejected for that, unless stop words are given', async () => {
  const folder = `${DATA}/text/parallel/udhr`
  const texts = readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`, 'utf8').slice(0, 2500))
  const quality = Object.fromEntries(BROKEN.slice(10).map(([rule]) => [rule, false]))
  expect((await rulesOf(texts, quality)).filter(Boolean)).toEqual([])
  const passed = await rulesOf(texts, { ...quality, stopWords: ['und', 'nicht', 'das'] })
  expect(readdirSync(folder).filter((_, i) => !passed[i])).toEqual(['de.txt'])
})

describe.skipIf(!has.python || !has.slow)('against datatrove', () => {
  const DATATROVE = `
sys.modules['torch'] = None
from datatrove.data import Document
from datatrove.pipeline.filters import GopherQualityFilter, GopherRepetitionFilter
filters = [GopherQualityFilter(), GopherRepetitionFilter()]
verdicts = [[each.filter(Document(text, '')) for each in filters] for text in data]
result = [[None if verdict is True else verdict[1] for verdict in both] for both in verdicts]`
  const ruleFor = (reason) => BROKEN.find((each) => each[1] === reason)?.[0]
  const without = (rules) => Object.fromEntries(rules.map(([rule]) => [rule, false]))

  test('the same rule rejects each planted document, and 95% of real ones', async () => {
    const read = (name) => collect(corpus(`${DATA}/text/en/${name}.jsonl.gz`).take(300))
    const sets = [BROKEN.map((each) => each[2]), await read('c4-sample'), await read('federalist-papers')]
    const reasons = await python(DATATROVE, sets.flat())
    for (const [i, texts] of sets.entries()) {
      const theirs = reasons.splice(0, texts.length).map((both) => both.map(ruleFor))
      const agreement = async (options, pick) =>
        (await rulesOf(texts, options)).filter((rule, row) => rule === pick(theirs[row])).length / texts.length
      const least = i === 0 ? 1 : 0.95
      expect(await agreement({}, ([quality, repetition]) => quality ?? repetition)).toBeGreaterThanOrEqual(least)
      expect(await agreement(without(BROKEN.slice(10)), ([quality]) => quality)).toBeGreaterThanOrEqual(least)
      expect(await agreement(without(BROKEN.slice(0, 10)), (both) => both[1])).toBeGreaterThanOrEqual(least)
    }
  })
})
