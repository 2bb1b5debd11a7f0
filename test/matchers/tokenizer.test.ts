import { appendFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import {
  codesOf,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  fileWith,
  has,
  lastReport,
  SAMPLE,
} from '../support/index.ts'

/** One token for each character, and a count of the calls. */
function byCharacter() {
  const counter = {
    calls: 0,
    encode: (text) => (counter.calls++, Array.from(text as string, (character) => character.codePointAt(0)!)),
    decode: (ids) => String.fromCodePoint(...ids),
  }
  return counter
}

test('below is strict, and within includes both ends', async ({ task }) => {
  await expect(byCharacter()).not.toHaveFertilityBelow(2.5, 'ab cd')
  expect(errorCodesOf(task)).toEqual(['fertility'])
  await expect(byCharacter()).toHaveFertilityBelow(2.5001, 'ab cd')
  await expect(byCharacter()).toHaveCharactersPerTokenWithin([1, 1], 'ab cd')
})

test('floors include their value, and only given floors are judged', async ({ task }) => {
  const lowering = { ...byCharacter(), decode: (ids) => String.fromCodePoint(...ids).toLowerCase() }
  const text = ['Ébcd', 'efgh']
  await expect(lowering).toRoundTrip(text, { minExactRatio: 0.5, minCharacterFidelity: 7 / 8, minByteFidelity: 8 / 9 })
  await expect(lowering).not.toRoundTrip(text, { minExactRatio: 0.51 })
  expect(errorCodesOf(task)).toEqual(['round-trip'])
  await expect(lowering).not.toRoundTrip(text, { minCharacterFidelity: 0.88 })
  expect(errorCodesOf(task)).toEqual(['round-trip'])
  await expect(lowering).not.toRoundTrip(text, { minByteFidelity: 0.89 })
  expect(errorCodesOf(task)).toEqual(['round-trip'])
})

test('a custom tokenizer that loses text must name its unknown id for that check to mean anything', async ({
  task,
}) => {
  await expect(byCharacter()).toHaveNoUnknownTokens('abcd', { strict: true })
  await expect({ ...byCharacter(), decode: () => 'a?cd' }).not.toHaveNoUnknownTokens('abcd')
  expect(codesOf(task)).toEqual({ 'unknown-id-not-set': 1 })
  const named = await loadTokenizer(byCharacter(), { unk: '?' })
  await expect(named).toHaveNoUnknownTokens('a?cd', { maxRatio: 0.25, strict: true })
  await expect(named).not.toHaveNoUnknownTokens('a?cd', { maxRatio: 0.24 })
  expect(errorCodesOf(task)).toEqual(['unknown-token'])
})

test('groupBy gives the figures of each group, also after a pass without it', async ({ task }) => {
  const tokenizer = await loadTokenizer(byCharacter())
  const text = corpus(fileWith('a.csv', 'lang,text\nen,ab cd\nko,abcdef\nen,a\n'))
  await expect(tokenizer).toHaveFertilityBelow(9, text)
  await expect(tokenizer).toHaveFertilityBelow(9, text, { groupBy: 'lang' })
  expect(lastReport(task).groups.groups).toEqual([
    { name: 'en', figures: { documents: 2, fertility: 2 } },
    { name: 'ko', figures: { documents: 1, fertility: 6 } },
  ])
  await expect(tokenizer).toRoundTrip(text)
  expect(lastReport(task).groups).toBeUndefined()
  expect(await failure(expect(tokenizer).toRoundTrip(text, { groupBy: 'language' }))).toContain('no column "language"')
})

describe('determinism', () => {
  const long = corpus(() =>
    Array.from({ length: 3000 }, (_, i) => ({ text: `The ferry leaves the island at seven in the morning, ${i}` })),
  )

  test('BPE dropout is found, and throws in a measurement', async ({ task }) => {
    const dropping = await loadTokenizer(editedTokenizer((file) => (file.model.dropout = 0.3)))
    await expect(dropping).not.toEncodeDeterministically(long)
    expect(lastReport(task)).toMatchObject({ checked: 3000, findings: [{ code: 'non-deterministic' }] })
    expect(await failure(measureTokenizer(dropping, long, { repeats: 2 }))).toContain('is non-deterministic')
  })

  test('also where it changes nothing, as in a text of one letter', async () => {
    const dropping = await loadTokenizer(editedTokenizer((file) => (file.model.dropout = 0.01)))
    expect(await failure(expect(dropping).toEncodeDeterministically('q'))).toContain('sets a dropout of 0.01')
    expect(await failure(measureTokenizer(dropping, 'q', { repeats: 2 }))).toContain('is non-deterministic')
  })

  test('a file without dropout is repeated on a stated first part, or with repeats on all', async ({ task }) => {
    const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    await expect(tokenizer).toEncodeDeterministically(long)
    expect(lastReport(task).checked).toBeLessThan(3000)
    expect(lastReport(task).notes[0]).toContain('only a first part')
    await expect(tokenizer).toEncodeDeterministically(long, { repeats: 2 })
    expect(lastReport(task)).toMatchObject({ checked: 3000, notes: [] })
  })

  test('a custom tokenizer is caught on its last document', async ({ task }) => {
    let calls = 0
    await expect({
      encode: (text) => [text.endsWith(' 2999') ? calls++ : 1],
      decode: () => '',
    }).not.toEncodeDeterministically(long)
    expect(errorCodesOf(task)).toEqual(['non-deterministic'])
    expect(lastReport(task).findings[0].cases[0].location).toEqual({ row: 2999, position: 0 })
  })
})

describe('the shared pass', () => {
  test('serves every matcher, also side by side, until the file changes', async ({ task }) => {
    const counter = byCharacter()
    const tokenizer = await loadTokenizer(counter)
    const file = fileWith('a.txt', 'one\ntwo\n')
    const text = corpus(file)
    await Promise.all([
      expect(tokenizer).toHaveFertilityBelow(9, text),
      expect(tokenizer).toRoundTrip(text, { minByteFidelity: 1 }),
    ])
    await expect(tokenizer).toHaveCharactersPerTokenWithin([1, 1], text)
    await expect(tokenizer).toHaveNoUnknownTokens(text, { allow: ['unknown-id-not-set'] })
    await measureTokenizer(tokenizer, text)
    expect(counter.calls).toBe(2)

    await expect(tokenizer).toEncodeDeterministically(text)
    await expect(tokenizer).toEncodeDeterministically(text)
    expect(counter.calls).toBe(2 + 6 + 6)

    appendFileSync(file, 'a-word-of-very-many-characters\n')
    await expect(tokenizer).not.toHaveFertilityBelow(9, text)
    expect(errorCodesOf(task)).toEqual(['fertility'])
  })

  test("keeps nothing of users' iterables, or of a pass that failed", async ({ task }) => {
    const counter = byCharacter()
    let broken = true
    const tokenizer = await loadTokenizer({
      ...counter,
      encode: (text) => (broken ? Promise.reject(new Error('down')) : counter.encode(text)),
    })
    const text = corpus(fileWith('a.txt', 'one\n'))
    expect(await failure(expect(tokenizer).toRoundTrip(text))).toContain('<tmp>/a.txt:1: The tokenizer custom failed')
    broken = false
    await expect(tokenizer).toRoundTrip(text)

    const rows = [{ text: 'ab' }]
    const live = corpus(rows)
    await expect(tokenizer).toHaveFertilityBelow(3, live)
    rows[0]!.text = 'abcd'
    await expect(tokenizer).not.toHaveFertilityBelow(3, live)
    expect(errorCodesOf(task)).toEqual(['fertility'])
  })
})

describe.skipIf(!has.slow)('on real tokenizers and text', () => {
  const loaded = {}
  const load = (name) => (loaded[name] ??= loadTokenizer(`${DATA}/tokenizers/${name}`))
  const web = corpus(`${DATA}/text/en/c4-sample.jsonl.gz`)
  const korean = corpus(`${DATA}/text/ko-counted/wikipedia.jsonl.gz`)

  test.each(['gpt2', 'smollm2', 'mistral-v0.1'])('%s raises no alarm on web text', async (name) => {
    const tokenizer = await load(name)
    const strict = { strict: true, allow: name === 'smollm2' ? ['tokenizer-class-differs'] : [] }
    await expect(tokenizer).toRoundTrip(web, strict)
    await expect(tokenizer).toHaveFertilityBelow(1.5, web, strict)
    await expect(tokenizer).toHaveCharactersPerTokenWithin([4, 5], web, strict)
    await expect(tokenizer).toHaveNoUnknownTokens(web, strict)
    await expect(tokenizer).toEncodeDeterministically(web, strict)
    await expect(tokenizer).toSustainThroughput(1, { on: web.take(20), ...strict })
  })

  test.for([
    ['gpt-neox', 'cafe\u0301', 'Unicode normalisation'],
    ['xlnet', 'ﬁne café', 'Unicode normalisation'],
    ['all-minilm', 'Hello', 'case'],
    ['bert-base-cased', "it's", 'whitespace'],
    ['bert-base-cased', 'a\nb', 'whitespace'],
    ['bert-base-cased', 'a 한국어', 'unknown token'],
    ['mistral-v0.1', ' a', 'whitespace at the ends'],
    ['mistral-v0.1', 'a▁b', 'dropped or replaced character'],
    ['xlnet', 'a<sep>b', 'special-token text'],
    ['smollm2', 'a\u0004b', 'dropped or replaced character'],
  ])('%s changes %j by %s', async ([name, text, cause], { task }) => {
    await expect(await load(name)).not.toRoundTrip([text!])
    expect(errorCodesOf(task)).toEqual([cause === 'whitespace at the ends' ? 'round-trip-whitespace' : 'round-trip'])
    expect(lastReport(task).metrics.changedByCause).toEqual({ [cause!]: 1 })
  })

  test("BERT's fertility on Korean wins, and is marked as flattered", async ({ task }) => {
    const against = { bert: `${DATA}/tokenizers/bert-base-cased` }
    const message = await failure(expect(await load('polyglot-ko')).toRankFirst({ against, on: { korean } }))
    expect(message).toContain('bert (flattered)')
    expect(codesOf(task)).toEqual({ 'not-first': 1, 'flattered-by-unknown-tokens': 1 })
    await expect(await load('polyglot-ko')).toRankFirst({ against, on: { korean }, by: ['ebpb', 'byteFidelity'] })
  })
})
