import { corpus, loadTokenizer } from 'vitest-llm-data'
import { DATA } from '../test/support/index.ts'
import { plant, quiet } from './harness.ts'
import * as real from './real-text.ts'
import { early, earlyFiles, folderOf, LOSSLESS, tokensIn, whole, WITH_UNKNOWN } from './real-tokenizers.ts'

const { below, ENGLISH, fileOf, insertInto, rotate, sample, someDocuments, spoilOne, sum, write, xquad } = real

const plainEnglish = (dice) =>
  sample(
    dice,
    real.documentsOf(dice.pick(ENGLISH.slice(2, 4))).filter((text) => /^[ -~]+$/.test(text)),
    60,
  )
const wordsIn = (texts) => sum(texts.map((text) => text.split(/\s+/).length))
const charactersIn = (texts) => sum(texts.map((text) => Array.from(text).length))

plant('round-trip', 'one document that the tokenizer cannot give back', async (dice) => {
  const [name, lost] = rotate(dice, [
    ['gpt-neox', ['e\u0301', '\u212b', '\u1112\u1161\u11ab']],
    ['mistral-v0.1', ['▁']],
    ['smollm2', ['\u0004', '\u0013']],
    ['gpt2', ['\ud83d']],
  ])
  const tokenizer = await whole(name)
  const { file, at } = spoilOne(dice, someDocuments(dice), (text) => insertInto(dice, text, dice.pick(lost)))
  return { check: () => dice.expect(tokenizer).toRoundTrip(corpus(file)), at }
})

plant('round-trip-whitespace', 'a leading space that the decoder strips', async (dice) => {
  const tokenizer = await whole('mistral-v0.1')
  const { file, at } = spoilOne(dice, someDocuments(dice), (text) => ` ${text}`)
  return { check: () => dice.expect(tokenizer).toRoundTrip(corpus(file)), at }
})

quiet('lossless tokenizers on 18 corpora', async (dice) => {
  const [tokenizer, text] = [await whole(rotate(dice, LOSSLESS)), corpus(fileOf(someDocuments(dice)))]
  await dice.expect(tokenizer).toRoundTrip(text)
  await dice.expect(tokenizer).toHaveNoUnknownTokens(text)
  await dice.expect(tokenizer).toEncodeDeterministically(text)
})

quiet('losses within the floors', async (dice) => {
  const { file } = spoilOne(dice, someDocuments(dice, real.CORPORA, 40), (text) => `${text}e\u0301`)
  await dice
    .expect(await whole('gpt-neox'))
    .toRoundTrip(corpus(file), { minExactRatio: 39 / 40, minByteFidelity: 0.99 })
})

plant('fertility', 'a file in another language among English ones', async (dice) => {
  const [tokenizer, sound] = [await whole(rotate(dice, LOSSLESS)), someDocuments(dice, ENGLISH)]
  const limit = (1.02 * (await tokensIn(tokenizer, sound))) / wordsIn(sound)
  const file = fileOf(someDocuments(dice, ['th', 'hi', 'el'].map(xquad), 3))
  return {
    check: () => dice.expect(tokenizer).toHaveFertilityBelow(limit, corpus([fileOf(sound), file])),
    at: { file },
  }
})

plant('characters-per-token', 'a tokenizer that lost most of its merges', async (dice) => {
  const [name, texts] = [rotate(dice, LOSSLESS), someDocuments(dice, ENGLISH)]
  const usual = charactersIn(texts) / (await tokensIn(await whole(name), texts))
  const tokenizer = await early(name)
  return { check: () => dice.expect(tokenizer).toHaveCharactersPerTokenWithin([usual * 0.95, usual * 1.05], texts) }
})

quiet('limits a thousandth from our own count', async (dice) => {
  const [tokenizer, texts] = [await whole(rotate(dice, LOSSLESS)), someDocuments(dice)]
  const tokens = await tokensIn(tokenizer, texts)
  const length = charactersIn(texts) / tokens
  await dice.expect(tokenizer).toHaveFertilityBelow((1.001 * tokens) / wordsIn(texts), texts)
  await dice.expect(tokenizer).toHaveCharactersPerTokenWithin([length * 0.999, length * 1.001], texts)
})

plant('flattered-by-unknown-tokens', 'an English vocabulary on Korean', async (dice) => {
  const [tokenizer, texts] = [await whole(rotate(dice, ['bert-base-cased', 'xlnet'])), someDocuments(dice, real.KOREAN)]
  return { check: () => dice.expect(tokenizer).toHaveFertilityBelow(10, texts) }
})

plant('unknown-token', 'one character that the vocabulary lacks', async (dice) => {
  const [tokenizer, character] = [await whole(rotate(dice, WITH_UNKNOWN)), dice.pick(['🦜', '𓀀', 'ᚠ', '鑫'])]
  const { file, at } = spoilOne(dice, plainEnglish(dice), (text) => insertInto(dice, text, character))
  return { check: () => dice.expect(tokenizer).toHaveNoUnknownTokens(corpus(file)), at, mentions: character }
})

quiet('plain English in English vocabularies', async (dice) => {
  await dice.expect(await whole(rotate(dice, WITH_UNKNOWN))).toHaveNoUnknownTokens(plainEnglish(dice))
})

plant('unknown-id-not-set', 'a wrapper that hides the unknown token', async (dice) => {
  const inner = await whole(rotate(dice, WITH_UNKNOWN))
  const wrapper = { encode: (text) => inner.encode(text), decode: (ids) => inner.decode(ids) }
  return { check: () => dice.expect(wrapper).toHaveNoUnknownTokens(someDocuments(dice, real.KOREAN, 10)) }
})

plant('non-deterministic', 'BPE dropout left on', async (dice) => {
  const files = earlyFiles(rotate(dice, LOSSLESS))
  files.definition.model.dropout = dice.pick([0.01, 0.05, 0.1])
  const tokenizer = await loadTokenizer(folderOf(files))
  return { check: () => dice.expect(tokenizer).toEncodeDeterministically(someDocuments(dice, ENGLISH)) }
})

plant('snapshot-mismatch', 'a new normalizer that changes one document', async (dice) => {
  const name = rotate(dice, LOSSLESS)
  const { file, at } = spoilOne(dice, plainEnglish(dice), (text) => insertInto(dice, text, dice.pick(['ﬁ', '²', '…'])))
  const snapshot = `../${write({})}/ids.jsonl`
  await dice.expect(await early(name)).toMatchTokenSnapshot(corpus(file), snapshot)
  const files = earlyFiles(name)
  files.definition.normalizer = { type: 'NFKC' }
  const tokenizer = await loadTokenizer(folderOf(files))
  return { check: () => dice.expect(tokenizer).toMatchTokenSnapshot(corpus(file), snapshot), at }
})

quiet('a snapshot that is read back', async (dice) => {
  const [tokenizer, texts] = [await whole(rotate(dice, LOSSLESS)), someDocuments(dice)]
  const snapshot = `../${write({})}/ids.jsonl`
  await dice.expect(tokenizer).toMatchTokenSnapshot(texts, snapshot)
  await dice.expect(tokenizer).toMatchTokenSnapshot(texts, snapshot)
})

function parallel(dice, languages) {
  const from = below(dice, 220)
  const part = (language) => real.rowsIn(`text/${xquad(language)}`).slice(from, from + 20)
  return Object.fromEntries(['en', ...languages].map((language) => [language, part(language).map(({ text }) => text)]))
}

async function greatestRatio(tokenizer, texts) {
  const counts = await Promise.all(Object.values(texts).map((each) => tokensIn(tokenizer, each)))
  return Math.max(...counts) / counts[0]
}

plant('language-parity', 'one language that the vocabulary neglects', async (dice) => {
  const [tokenizer, costly] = [await whole(rotate(dice, LOSSLESS)), dice.pick(['th', 'hi', 'el'])]
  const texts = parallel(dice, ['de', 'es', costly])
  const limit = 1.05 * (await greatestRatio(tokenizer, { en: texts.en, de: texts.de, es: texts.es }))
  return { check: () => dice.expect(tokenizer).toHaveLanguageParityBelow(limit, texts), mentions: `limit: ${costly}` }
})

plant('not-parallel', 'one language whose file is cut off', async (dice) => {
  const [tokenizer, cut] = [await whole(rotate(dice, LOSSLESS)), dice.pick(real.LANGUAGES)]
  const texts = parallel(dice, [cut])
  texts[cut].length = 1 + below(dice, 9)
  return { check: () => dice.expect(tokenizer).toHaveLanguageParityBelow(50, texts), mentions: `but ${cut}` }
})

quiet('parallel text within the limit', async (dice) => {
  const [tokenizer, texts] = [await whole(rotate(dice, LOSSLESS)), parallel(dice, sample(dice, real.LANGUAGES, 2))]
  await dice.expect(tokenizer).toHaveLanguageParityBelow(1.001 * (await greatestRatio(tokenizer, texts)), texts)
})

const PUBLISHED = [...LOSSLESS, ...WITH_UNKNOWN, 'kobart', 'mistral-v0.1/tokenizer.model', 'cl100k_base']

quiet(
  'the vocabularies of published tokenizers, whole',
  async (dice) => {
    const tokenizer = await loadTokenizer(`${DATA}/tokenizers/${rotate(dice, PUBLISHED)}`)
    await dice.expect(tokenizer).toHaveSoundVocabulary({ embeddingSize: tokenizer.vocabularySize + below(dice, 128) })
  },
  { seeds: PUBLISHED.length },
)
