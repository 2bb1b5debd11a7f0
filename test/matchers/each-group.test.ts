import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import {
  chatTemplate,
  conversations,
  corpus,
  dataset,
  defineCheck,
  loadTokenizer,
  predictions,
  questions,
} from 'vitest-llm-data'
import { toHaveCleanText } from '../../dist/src/checks/clean-text/check.js'
import { toHaveFertilityBelow } from '../../dist/src/checks/compactness/check.js'
import { toBeWellFormedConversations } from '../../dist/src/checks/conversations/check.js'
import { toHaveNoDuplicates } from '../../dist/src/checks/duplicates/check.js'
import { toRoundTrip } from '../../dist/src/checks/round-trip/check.js'
import { invoke } from '../../dist/src/run/check.js'
import { chatSuite } from '../../dist/src/suites/chat.js'
import { datasetSuite } from '../../dist/src/suites/dataset.js'
import {
  codesOf,
  errorCodesOf,
  failure,
  fileWith,
  folderWith,
  jsonLines,
  lastReport,
  SAMPLE,
} from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'
import { threeWays } from '../support/three-ways.ts'

const GROUPED = { groupBy: 'language' } as const
const EACH = { groupBy: 'language', eachGroup: true } as const

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
/** 190 rows of `en`, and every twentieth of `ko`: the lines 20, 40 and so on. `i` counts within a language. */
const mixed = (en, ko) =>
  times(200, (i) => (i % 20 === 19 ? { ...ko((i - 19) / 20), language: 'ko' } : { ...en(i), language: 'en' }))
const texts = (en, ko) =>
  mixed(
    (i) => ({ text: en(i) }),
    (i) => ({ text: ko(i) }),
  )
const fileOf = (rows) => fileWith('rows.jsonl', jsonLines(rows))
const onlyFinding = (task) => {
  expect(lastReport(task).findings).toHaveLength(1)
  return lastReport(task).findings[0]
}
const linesOf = ({ cases }) => cases.map(({ location }) => location.line)

/** A token for each byte. */
const bytes = () =>
  loadTokenizer({ encode: (text) => [...Buffer.from(text)], decode: (ids) => Buffer.from(ids).toString() })
/** A token for each ASCII character. Any other is `lost`. */
const ascii = (lost: number[], options = {}) =>
  loadTokenizer(
    {
      encode: (text) => Array.from(text, (each: string) => (each < '\x80' ? each.charCodeAt(0) : lost)).flat(),
      decode: (ids) => String.fromCharCode(...ids),
    },
    options,
  )

describe('on a tokenizer', () => {
  // In bytes 5 for 2 words, and 13 or 19 for 2.
  const text = corpus(
    fileOf(
      texts(
        () => 'to be',
        (i) => (i === 4 ? '가나다 라마바' : '가나 다라'),
      ),
    ),
  )

  test('fertility names the group, its figure and size, and its costliest documents', async ({ task }) => {
    await expect(await bytes()).toHaveFertilityBelow(3, text, GROUPED)
    await expect(await bytes()).toHaveFertilityBelow(6.9, text, EACH)
    await expect(await bytes()).not.toHaveFertilityBelow(6.8, text, EACH)
    const found = onlyFinding(task)
    expect(found.summary).toBe('not below 6.8 tokens per word in 1 of 2 groups by language: "ko" (6.8, 10 documents)')
    expect(linesOf(found)).toEqual([100, 20, 40])
    expect(found.cases[0]).toMatchObject({
      note: 'in "ko", 19 tokens for 2 words',
      evidence: { text: '"가나다 라마바"' },
    })
  })

  test('where the whole fails too, it says both, and shows a case of each group', async ({ task }) => {
    await expect(await bytes()).not.toHaveFertilityBelow(2, text, EACH)
    expect(onlyFinding(task).summary).toMatch(
      /^2.715 tokens .* "en" \(2.5, 190 documents\), "ko" \(6.8, 10 documents\)$/,
    )
    expect(linesOf(onlyFinding(task))).toEqual([1, 2, 100, 20])
  })

  test('characters per token, at both ends', async ({ task }) => {
    await expect(await bytes()).toHaveCharactersPerTokenWithin([0.9, 1], text, GROUPED)
    await expect(await bytes()).toHaveCharactersPerTokenWithin([0.38, 1], text, EACH)
    await expect(await bytes()).not.toHaveCharactersPerTokenWithin([0.9, 0.99], text, EACH)
    expect(lastReport(task).findings.map(({ summary }) => summary)).toEqual([
      expect.stringMatching(/^under 0.9 .*: "ko" \(0.382, 10 documents\)$/),
      expect.stringMatching(/^over 0.99 .*: "en" \(1, 190 documents\)$/),
    ])
  })

  test.for([
    ['minExactRatio', 0.9, 'exactDocumentRatio 0,'],
    ['minByteFidelity', 0.8, 'byteFidelity 0.0735,'],
    ['minCharacterFidelity', 0.9, 'characterFidelity 0.192,'],
  ] as const)('the floor %s', async ([floor, value, figure], { task }) => {
    const tokenizer = await ascii([63])
    await expect(tokenizer).toRoundTrip(text, { ...GROUPED, [floor]: value })
    await expect(tokenizer).toRoundTrip(text, { ...EACH, [floor]: 0 })
    await expect(tokenizer).not.toRoundTrip(text, { ...EACH, [floor]: value })
    expect(onlyFinding(task)).toMatchObject({ code: 'round-trip', count: 10 })
    expect(onlyFinding(task).summary).toContain(`"ko" (${figure} 10 documents)`)
  })

  test('unknown tokens, by their share of tokens or of documents', async ({ task }) => {
    const tokenizer = await ascii([0], { unk: 0 })
    for (const limit of [{ maxRatio: 0.1 }, { tolerate: { 'unknown-token': 0.1 } }]) {
      await expect(tokenizer).toHaveNoUnknownTokens(text, { ...GROUPED, ...limit })
      await expect(tokenizer).not.toHaveNoUnknownTokens(text, { ...EACH, ...limit })
      expect(linesOf(onlyFinding(task))).toEqual([20, 40, 60])
    }
    await expect(tokenizer).toHaveNoUnknownTokens(text, { ...EACH, maxRatio: 0.81 })
  })

  test('unknown tokens that flatter one group', async ({ task }) => {
    const long = corpus(
      texts(
        () => 'to be or not to be, that is it',
        () => '가나',
      ),
    )
    await expect(await ascii([0], { unk: 0 })).toHaveFertilityBelow(4, long, GROUPED)
    await expect(await ascii([0], { unk: 0 })).not.toHaveFertilityBelow(4, long, EACH)
    expect(errorCodesOf(task)).toEqual(['flattered-by-unknown-tokens'])
  })

  test('a group without words or tokens does not pass for compact, unless it has neither', async ({ task }) => {
    const beside = (other) => corpus([...times(9, () => ({ text: 'to be', language: 'en' })), other])
    await expect(await ascii([])).not.toHaveFertilityBelow(3, beside({ text: '가나', language: 'ko' }), EACH)
    expect(onlyFinding(task).summary).toContain('"ko" (0 tokens for 1 word, 1 document)')
    await expect(await bytes()).not.toHaveFertilityBelow(3, beside({ text: '  ' }), EACH)
    expect(onlyFinding(task).summary).toContain('"(none)" (2 tokens for 0 words, 1 document)')
    await expect(await bytes()).toHaveFertilityBelow(3, beside({ text: '' }), EACH)
    expect(lastReport(task).notes.join()).toContain('without a figure to judge: 1 group')
  })

  test('groups beyond those of the table are named too, and redact numbers them', async () => {
    const many = corpus(times(30, (i) => ({ text: 'long', language: `tongue${i}` })))
    const message = await failure(expect(await bytes()).toHaveFertilityBelow(2, many, EACH))
    expect(message.match(/"tongue\d+" \(4, 1 document\)/g)).toHaveLength(30)
    const redacted = await failure(expect(await bytes()).toHaveFertilityBelow(2, many, { ...EACH, redact: true }))
    expect(redacted).toContain('group 29 (4, 1 document)')
    expect(redacted).not.toMatch(/tongue|"long"/)
  })
})

describe('shares of rows', () => {
  const spoilt = (count, spoil) =>
    texts(
      (i) => (i < 3 ? spoil(`Row ${i}.`) : `Row ${i}.`),
      (i) => (i < count ? spoil(`줄 ${i}.`) : `줄 ${i}.`),
    )
  const withNul = (text) => `${text}\0`
  const tolerate = { 'nul-character': 0.2 }

  test('tolerate holds for each group, and the cases are from the one that is over it', async ({ task }) => {
    await expect(dataset(spoilt(2, withNul))).toHaveCleanText({ ...EACH, tolerate })
    const rows = dataset(fileOf(spoilt(3, withNul)))
    await expect(rows).toHaveCleanText({ ...GROUPED, tolerate })
    await expect(rows).toHaveCleanText({ ...EACH, tolerate, allow: ['nul-character'] })
    await expect(rows).toHaveCleanText({ ...EACH, tolerate, warn: ['nul-character'] })
    await expect(rows).not.toHaveCleanText({ ...EACH, tolerate })
    const found = onlyFinding(task)
    expect(found.summary).toContain('over the tolerated 20% in 1 of 2 groups by language: "ko" (30%, 3 of 10 rows)')
    expect(linesOf(found)).toEqual([20, 40, 60])
    expect(found.cases[0].evidence.text).toContain('줄 0')
  })

  test("so does a warning's ceiling, from 3 rows on", async ({ task }) => {
    const damaged = (count) => dataset(spoilt(count, (text) => `${text}\ufffd`))
    await expect(damaged(3)).toHaveCleanText(GROUPED)
    await expect(damaged(2)).toHaveCleanText(EACH)
    await expect(damaged(3)).toHaveCleanText({ ...EACH, warn: ['replacement-character'] })
    await expect(damaged(3)).not.toHaveCleanText(EACH)
    expect(errorCodesOf(task)).toEqual(['replacement-character'])
  })

  test('repeats, overlaps, late faults and your own codes', async ({ task }) => {
    const rows = texts(
      (i) => `Row ${i}.`,
      (i) => `줄 ${i % 5}.`,
    )
    const own = defineCheck({
      name: 'is Latin',
      faults: { 'not-latin': { cause: 'It is another script.', fix: 'Drop it.' } },
      visit: ({ text }: { text: string }, flag) => (text.includes('줄') ? flag('not-latin') : undefined),
    })
    const lacking = dataset(rows.map((row) => (row.language === 'ko' ? { language: 'ko' } : row)))
    const calls = {
      duplicate: (options) => expect(dataset(rows)).toHaveNoDuplicates(options),
      contamination: (options) =>
        expect(dataset(rows)).toBeDisjointFrom([{ text: '줄 1.' }], { by: 'text', ...options }),
      'not-latin': (options) => expect(dataset(rows)).toPassCheck(own, options),
      'empty-text': (options) => expect(lacking).toHaveCleanText(options),
    }
    for (const [code, call] of Object.entries(calls)) {
      const limit = { tolerate: { [code]: 0.1 } }
      await call({ ...GROUPED, ...limit })
      expect(await failure(call({ ...EACH, ...limit }))).toMatch(/in 1 of 2 groups by language: "ko"/)
      expect(onlyFinding(task).cases.every(({ location }) => location.row % 20 === 19)).toBe(true)
    }
  })

  test('a group whose rows the reader leaves out is not lost', async ({ task }) => {
    const rows = mixed(
      (i) => ({ prompt: `Say ${i}.`, response: `${i}` }),
      (i) => ({ prompt: `${i}?`, response: null }),
    )
    await expect(conversations(rows)).toBeWellFormedConversations(GROUPED)
    await expect(conversations(rows)).not.toBeWellFormedConversations(EACH)
    expect(onlyFinding(task).summary).toContain('"ko" (100%, 10 of 10 rows)')
    const chat = { data: conversations(rows), checks: { text: { eachGroup: false } } }
    expect(await checksOf(chatSuite({ ...chat, ...EACH }))).toEqual(
      expect.arrayContaining(['conversations failed row-skipped', 'text passed row-skipped']),
    )
  })

  test('truncated rows, in a preset', async () => {
    const rows = mixed(
      (i) => ({ prompt: `Say ${i}.`, response: `It is ${i}.` }),
      (i) => ({ prompt: `${i}?`, response: times(40, (n) => `줄 ${n}.`).join(' ') }),
    )
    const options = {
      data: conversations(rows),
      tokenizer: `${SAMPLE}/tokenizer`,
      format: chatTemplate({ template: readFileSync(`${SAMPLE}/chat/template.jinja`, 'utf8'), maxLength: 100 }),
      tolerate: { 'truncated-ending': 0.05 },
    }
    expect(await checksOf(chatSuite({ ...options, ...GROUPED }))).toContain('truncation passed')
    expect(await checksOf(chatSuite({ ...options, ...EACH }))).toContain('truncation failed truncated-ending')
  })

  test('a preset hands it to its checks', async () => {
    const options = { data: dataset(spoilt(3, withNul)), tolerate }
    expect(await checksOf(datasetSuite({ ...options, ...GROUPED }))).toContain('text passed')
    expect(await checksOf(datasetSuite({ ...options, ...EACH }))).toContain('text failed nul-character')
    const tuned = { ...options, ...GROUPED, checks: { text: { eachGroup: true } } }
    expect(await checksOf(datasetSuite(tuned))).toContain('text failed nul-character')
  })
})

describe('other figures', () => {
  test('a mean score', async ({ task }) => {
    const scored = (score) => ({ input: 'Q', prediction: 'A', score })
    const rows = predictions(
      fileOf(
        mixed(
          (i) => scored(i === 0 ? 0 : 1),
          (i) => scored(i === 7 ? 0.1 : 0.6),
        ),
      ),
    )
    await expect(rows).toScoreAbove(0.9, GROUPED)
    await expect(rows).toScoreAbove(0.54, EACH)
    await expect(rows).not.toScoreAbove(0.55, EACH)
    expect(onlyFinding(task).summary).toContain('"ko" (0.55, 10 rows)')
    expect(linesOf(onlyFinding(task))[0]).toBe(160)
  })

  test('recall', async ({ task }) => {
    const asked = (found) => ({ question: 'Where?', answers: ['Seoul'], context: found ? 'In Seoul.' : 'Nowhere.' })
    const rows = questions(
      mixed(
        (i) => asked(i > 3),
        (i) => asked(i > 3),
      ),
    )
    await expect(rows).toHaveAnswerRecallAbove(0.9, GROUPED)
    await expect(rows).toHaveAnswerRecallAbove(0.59, EACH)
    await expect(rows).not.toHaveAnswerRecallAbove(0.6, EACH)
    expect(onlyFinding(task).summary).toContain('"ko" (0.6, 10 rows)')
    expect(onlyFinding(task).cases.map(({ location }) => location.row)).toEqual([19, 39, 59])
  })

  test('a bias for length', async ({ task }) => {
    const pairs = times(120, (i) => {
      const [chosen, rejected] = i % 2 ? ['Yes, it is so.', 'No.'] : ['No.', 'Yes, it is so.']
      return { prompt: `Is it ${i}?`, chosen, rejected, language: i % 2 ? 'long' : 'short' }
    })
    await expect(pairs).toBeValidPreferencePairs({ ...GROUPED, strict: true })
    await expect(pairs).toBeValidPreferencePairs(EACH)
    expect(codesOf(task)).toEqual({ 'length-bias': 1 })
    expect(onlyFinding(task).summary).toContain('"long" (100%, 60 rows)')
  })

  test('scores of triplets that are reversed in one source', async ({ task }) => {
    const triplet = (above, below) => (i) => ({
      query: `Query ${above} ${i}`,
      pos: [`Right ${i}`],
      neg: [`Wrong ${i}`],
      pos_scores: [above],
      neg_scores: [below],
    })
    const rows = mixed(triplet(9, 1), triplet(1, 9))
    await expect(rows).toBeSoundTriplets(GROUPED)
    await expect(rows).not.toBeSoundTriplets(EACH)
    expect(codesOf(task)).toEqual({ 'score-mismatch': 10 })
  })

  test('a size says that it is of the whole', async ({ task }) => {
    await expect(mixed(Object, Object)).toHaveDatasetSize({ rows: 200, ...EACH })
    expect(lastReport(task).notes).toEqual([expect.stringContaining('count the whole')])
  })
})

test('without groupBy it is misuse, also under .not and in a preset', async () => {
  const misuse = { name: 'UsageError', message: expect.stringContaining('eachGroup needs groupBy') }
  await expect(expect(['text']).not.toHaveCleanText({ eachGroup: true })).rejects.toMatchObject(misuse)
  expect(() => datasetSuite({ data: [{ text: 'a' }], eachGroup: true })).toThrow('eachGroup needs groupBy')
})

describe('in order, on threads and from the cache', () => {
  const rows = mixed(
    (i) => ({ text: `Row ${i}.${i < 4 ? '\0' : ''}`, prompt: `Say ${i}.`, response: 'Yes.' }),
    (i) => ({ text: `Été ${'줄'.repeat(i % 4)}\0`, prompt: `${i}?`, response: i % 2 ? null : '네' }),
  )
  const files = Object.fromEntries(times(4, (i) => [`${i}.jsonl`, jsonLines(rows.slice(50 * i, 50 * i + 50))]))
  const path = `${folderWith(files)}/*.jsonl`
  const uncased = () => loadTokenizer(`${SAMPLE}/uncased`)

  test.for([
    ['fertility', async () => invoke(toHaveFertilityBelow, await uncased(), 1, corpus(path), EACH)],
    ['a floor', async () => invoke(toRoundTrip, await uncased(), corpus(path), { ...EACH, minByteFidelity: 0.5 })],
    ['flags', () => invoke(toHaveCleanText, dataset(path), { ...EACH, tolerate: { 'nul-character': 0.1 } })],
    ['repeats', () => invoke(toHaveNoDuplicates, dataset(path), { ...EACH, by: 'text', tolerate: { duplicate: 0.1 } })],
    ['skipped rows', () => invoke(toBeWellFormedConversations, conversations(path), EACH)],
  ] as const)('%s', async ([, make]) => {
    const { inOrder, onThreads, fromCache, wasCached } = await threeWays(make)
    expect(inOrder.findings.at(-1).summary).toMatch(/groups by language: .*"ko"/)
    expect([onThreads, fromCache, wasCached]).toEqual([inOrder, inOrder, true])
  })
})
