import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'
import {
  codesOf,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  folderWith,
  has,
  lastReport,
  SAMPLE,
} from '../support/index.ts'

const severities = (task) => Object.fromEntries(lastReport(task).findings.map(({ code, severity }) => [code, severity]))

test("the embedding is the given one, or else the model's", async ({ task }) => {
  const json = readFileSync(`${SAMPLE}/tokenizer/tokenizer.json`)
  const folder = folderWith({
    'tokenizer.json': json,
    'config.json': { vocab_size: 9, text_config: { vocab_size: 1400 } },
  })
  await expect(await loadTokenizer(folder)).toHaveSoundVocabulary({ strict: true })
  const padded = await loadTokenizer(folder, { addTokens: ['[PAD]'] })
  await expect(padded).not.toHaveSoundVocabulary()
  expect(codesOf(task)).toEqual({ 'id-beyond-embedding': 1 })
  await expect(padded).toHaveSoundVocabulary({ embeddingSize: 1401, strict: true })
})

test('an added token with the id of another is found, though the engine would move it', async ({ task }) => {
  const clashing = await loadTokenizer(
    editedTokenizer((file) => file.added_tokens.push({ ...file.added_tokens[0], content: '<tool>', id: 300 })),
  )
  await expect(clashing).not.toHaveSoundVocabulary()
  expect(codesOf(task)).toEqual({ 'duplicate-token-id': 1 })
})

test.for([
  ['ĉ', 'error'],
  ['ó', 'error'],
  ['Ą', 'warning'],
  ['ÿ', undefined],
])('a byte-level vocabulary without %s: %s', async ([byte, severity], { task }) => {
  const lacking = await loadTokenizer(editedTokenizer(({ model }) => delete model.vocab[byte!]))
  await (severity === 'error' ? expect(lacking).not : expect(lacking)).toHaveSoundVocabulary()
  expect(severities(task)['byte-not-covered']).toBe(severity)
})

test('an object has no files to audit', async () => {
  expect(await failure(expect({ encode: () => [1], decode: () => '' }).not.toHaveSoundVocabulary())).toContain(
    "reads the tokenizer's files",
  )
})

test.for([
  [[1, 3], 0.25],
  [[2, 4, 6], 2 / 9],
] as const)('languages that cost %j have a Gini coefficient of %f', async ([costs, gini], { task }) => {
  const byCharacter = { encode: (text) => Buffer.from(text), decode: () => '' }
  const languages = Object.fromEntries(costs.map((cost) => [`l${cost}`, 'a'.repeat(cost)]))
  await expect(byCharacter).not.toHaveLanguageParityBelow(3, languages)
  expect(errorCodesOf(task)).toEqual(['language-parity'])
  expect(lastReport(task).metrics.gini).toBeCloseTo(gini, 12)
  await expect(byCharacter).toHaveLanguageParityBelow(3.001, languages)
  await expect(byCharacter).toHaveLanguageParityBelow(1, languages, { reference: `l${costs.at(-1)}` })
  expect(await failure(expect(byCharacter).toHaveLanguageParityBelow(2, languages, { reference: 'en' }))).toContain(
    'reference must be one of',
  )
  expect(await failure(expect(byCharacter).toHaveLanguageParityBelow(2, { en: 'a' }))).toContain(
    'two languages or more',
  )
})

test('corpora that cannot be parallel fail', async ({ task }) => {
  await expect(await loadTokenizer(`${SAMPLE}/tokenizer`)).not.toHaveLanguageParityBelow(2, {
    en: corpus(`${SAMPLE}/en.jsonl`),
    ko: corpus(`${SAMPLE}/ko.jsonl`),
  })
  expect(codesOf(task)).toEqual({ 'not-parallel': 1 })
})

describe.skipIf(!has.slow)('real tokenizers', () => {
  const load = (name) => loadTokenizer(`${DATA}/tokenizers/${name}`)

  // Land and Bartolo, "Fishing for Magikarp" (2024).
  test.for([
    ['gpt2', 0, 216],
    ['gpt-neox', 221, 369],
    ['mistral-v0.1', 0, 0],
  ] as const)(
    '%s has the published %i unreachable and %i partial tokens',
    async ([name, unreachableTokens, partialUtf8Tokens], { task }) => {
      await expect(await load(name)).toHaveSoundVocabulary()
      expect(lastReport(task).metrics).toMatchObject({ unreachableTokens, partialUtf8Tokens })
      expect(new Set(lastReport(task).metrics.unreachableIds).size).toBe(unreachableTokens)
    },
  )

  test.for([
    ['smollm2', ['byte-not-covered', 'pad-is-eos', 'tokenizer-class-differs']],
    ['polyglot-ko', []],
    ['kobart', []],
    ['bert-base-cased', ['unreachable-token']],
    ['all-minilm', ['baked-in-padding', 'baked-in-truncation', 'unreachable-token']],
    ['xlnet', ['unreachable-token']],
  ] as const)('%s has no error, and the warnings %j', async ([name, warnings], { task }) => {
    await expect(await load(name)).toHaveSoundVocabulary()
    expect(Object.keys(codesOf(task)).sort()).toEqual(warnings)
  })

  test.each(['mistral-v0.1/tokenizer.model', 'kcbert/vocab.txt', 'cl100k_base/cl100k_base.tiktoken'])(
    '%s has no error',
    async (name) => {
      await expect(await load(name)).toHaveSoundVocabulary()
    },
  )

  test('parity on the Universal Declaration of Human Rights', async ({ task }) => {
    const udhr = (...names) =>
      Object.fromEntries(names.map((name) => [name, corpus(`${DATA}/text/parallel/udhr/${name}.txt`)]))
    const mistral = await load('mistral-v0.1')
    await expect(mistral).toHaveLanguageParityBelow(2, udhr('de', 'en', 'fr', 'es'), { strict: true })
    await expect(mistral).not.toHaveLanguageParityBelow(2, udhr('de', 'en', 'my'))
    expect(codesOf(task)).toEqual({ 'language-parity': 1 })
    await expect(await load('bert-base-cased')).not.toHaveLanguageParityBelow(2, udhr('en', 'ko'))
    expect(codesOf(task)).toEqual({ 'flattered-by-unknown-tokens': 1 })
  })
})
