import { vi } from 'vitest'
import { corpus, dataset, loadTokenizer } from 'vitest-llm-data'
import { SAMPLE } from '../test/support/index.ts'
import { ONNX_ENV } from '../test/support/onnx.ts'
import { wordModel } from '../test/support/sentence-model.ts'
import { plant, quiet } from './harness.ts'
import { below, documentsOf, fileOf, rotate, sample, spoilOne, write, xquad } from './real-text.ts'

/** Paragraphs of plain prose: long enough, and with few numbers and marks. */
function someProse(dice) {
  const isPlain = (text) => {
    const words = text.split(/\s+/)
    return words.length >= 150 && text.match(/[^\p{L}\s]/gu).length < 0.15 * words.length
  }
  return sample(dice, documentsOf('en/federalist-papers.jsonl.gz').filter(isPlain), 20)
}

plant('low-quality', 'a stub, a list of tags or prices, a repeated footer, or stuffed keywords', (dice) => {
  const [mentions, spoil] = rotate(dice, [
    ['minWords', (text) => text.slice(0, 120)],
    ['maxRepeatedLines', (text) => `${text}${'\nShare this'.repeat(3)}`],
    ['maxTop2Gram', (text) => `${text}${' cheap watches'.repeat(text.length / 30)}`],
    ['maxHashes', (text) => text.replaceAll(' the ', ' the # # # # ')],
    ['minAlphabeticWords', (text) => `${text}${' 19.99'.repeat(text.length / 15)}`],
  ])
  const { file, at } = spoilOne(dice, someProse(dice), spoil)
  return { check: () => dice.expect(corpus(file)).toPassGopherRules(), at, mentions }
})

quiet("prose under Gopher's rules, also in other languages", async (dice) => {
  const others = documentsOf(xquad(rotate(dice, ['es', 'ru', 'vi', 'el', 'hi']))).filter(
    (text) => text.length > 900 && (text.match(/\d+/g) ?? []).length < 6,
  )
  await dice.expect(corpus(fileOf([...someProse(dice), ...sample(dice, others, 5)]))).toPassGopherRules()
})

plant('dataset-size', 'a mixture that is even in rows, and not in tokens', async (dice) => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const rows = someProse(dice).flatMap((text) => [
    { text, source: 'whole' },
    { text: text.slice(0, 200), source: 'cut' },
  ])
  const wanted = { tokenizer, unit: 'token', groupBy: 'source', shares: { cut: [0.4, 0.6] } } as const
  return { check: () => dice.expect(dataset(fileOf(rows))).toHaveDatasetSize(wanted) }
})

/** Sentences, and a model of their words in which each long word has a synonym: itself with an ending. */
function someSentences(dice) {
  vi.stubEnv('NODE_PATH', ONNX_ENV.NODE_PATH)
  const sentences = someProse(dice).map(
    (text) =>
      `${text
        .toLowerCase()
        .match(/[a-z]+/g)
        .slice(20, 45)
        .join(' ')}?`,
  )
  const long = sentences.join(' ').match(/[a-z]{4,}/g)
  const embeddings = write(wordModel(sentences, Object.fromEntries(long.map((word) => [word, `${word}ish`]))))
  // Numbers stay as they are, as they do in a paraphrase.
  const reword = (text) =>
    text.replaceAll(/\b(?!(thre|f[io]|s[ie][xv]|eigh|nin|t[ewh]|hal|hun|dou))[a-z]{4,}/g, '$&ish')
  return { sentences, embeddings, reword }
}

plant('contamination', 'a held-out question in other words', (dice) => {
  const { sentences, embeddings, reword } = someSentences(dice)
  const [held, leaked] = [fileOf(sentences.slice(0, 10)), below(dice, 10)]
  const { file, at } = spoilOne(dice, sentences.slice(10), () => reword(sentences[leaked]))
  const check = () => dice.expect(corpus(file)).toBeDisjointFrom(corpus(held), { embeddings })
  return { check, at, mentions: `a paraphrase of ${held}:${leaked + 1}` }
})

plant('near-duplicate', 'an earlier question in other words', (dice) => {
  const { sentences, embeddings, reword } = someSentences(dice)
  const { file, at } = spoilOne(dice, sentences, () => reword(sentences[0]), 1)
  const check = () => dice.expect(corpus(file)).toHaveNoDuplicates({ embeddings })
  return { check, at, mentions: `a paraphrase of ${file}:1` }
})

quiet('different sentences on one subject, with a sentence model', async (dice) => {
  const { sentences, embeddings } = someSentences(dice)
  await dice.expect(sentences).toHaveNoDuplicates({ embeddings })
})
