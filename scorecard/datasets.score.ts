import { corpus, dataset, predictions } from 'vitest-llm-data'
import { z } from 'zod'
import { DATA } from '../test/support/index.ts'
import { plant, quiet } from './harness.ts'
import { someQuestions, someSquad } from './real-rows.ts'
import * as real from './real-text.ts'
import { LOSSLESS, whole } from './real-tokenizers.ts'

const { below, fileOf, insertInto, rotate, someDocuments, spoilOne } = real

const SCHEMA = z.object({ id: z.string(), question: z.string().min(1), answer: z.string(), start: z.number().min(0) })

plant('schema', 'one field that is missing or wrong', (dice) => {
  const [field, value] = rotate(dice, [
    ['question', undefined],
    ['question', ''],
    ['answer', null],
    ['answer', ['a list']],
    ['start', -1],
    ['id', 17],
  ])
  const { file, at } = spoilOne(dice, someSquad(dice), (row) => ({ ...row, [field]: value }))
  return { check: () => dice.expect(dataset(file)).toMatchRowSchema(SCHEMA), at, mentions: field }
})

plant('mixed-column-types', 'one cell of another type', (dice) => {
  const change = rotate(dice, [{ start: 'nine' }, { answer: 9 }, { answer: ['nine'] }, { title: true }])
  const { file, at } = spoilOne(dice, someSquad(dice), (row) => ({ ...row, ...change }))
  return { check: () => dice.expect(dataset(file)).toMatchRowSchema(z.object({})), at }
})

quiet('a sound table, with nulls, an empty optional column, and integers among floats', async (dice) => {
  const rows = someSquad(dice).map((row) => ({
    ...row,
    weight: dice.pick([1, 0.5, null]),
    input: dice.pick(['', null]),
  }))
  const data = dataset(fileOf(rows))
  await dice.expect(data).toMatchRowSchema(SCHEMA)
  await dice.expect(data).toHaveCleanText()
  await dice.expect(data).toHaveDatasetSize({ files: 1, rows: rows.length })
})

plant('dataset-size', 'a lost file, a lost row, or a mixture that moved', (dice) => {
  const parts = ['a', 'b', 'c', 'd'].map((source) =>
    someDocuments(dice, undefined, 20).map((text) => ({ text, source })),
  )
  const [spoil, wanted] = rotate(dice, [
    [() => parts.pop(), { files: 4 }],
    [() => dice.pick(parts).pop(), { rows: 80 }],
    [() => parts.push(parts[0]), { groupBy: 'source', shares: { a: [0.2, 0.3] } }],
  ])
  spoil()
  return { check: () => dice.expect(dataset(parts.map(fileOf))).toHaveDatasetSize(wanted) }
})

/** In a corpus on even seeds, and in a column of a table on odd ones. */
function plantInText(code, label, spoil) {
  plant(code, label, async (dice) => {
    const tokenizer = await whole(rotate(dice, LOSSLESS))
    const column = dice.pick(['question', 'answer'])
    const { file, at } =
      dice.seed % 2 === 0
        ? spoilOne(dice, someDocuments(dice), (text) => spoil(text, dice, tokenizer))
        : spoilOne(dice, someSquad(dice), (row) => ({ ...row, [column]: spoil(row[column], dice, tokenizer) }))
    const data = dice.seed % 2 === 0 ? corpus(file) : dataset(file)
    return { check: () => dice.expect(data).toHaveCleanText({ tokenizer }), at }
  })
}

plantInText('empty-text', 'a blank text', (_, { pick }) => pick(['', ' ', '\n\n', '\t', '\u00a0', '\u3000', '\u200b']))
plantInText('lone-surrogate', 'an emoji cut in half', (text, { pick }) => pick([`${text}\ud83d`, `\ude00${text}`]))
plantInText('nul-character', 'a NUL', (text, dice) => insertInto(dice, text, '\0'))
plantInText('replacement-character', 'a byte that was not decoded', (text, dice) => insertInto(dice, text, '\ufffd'))
plantInText('control-token-in-content', 'the text of EOS', (text, dice, tokenizer) =>
  insertInto(dice, text, tokenizer.idToToken(tokenizer.special.eos)),
)

const DECLARATIONS = 'pt de pl tr cs fr es fi it hu vi yo ru el he ko ja th hi am'.split(' ')
const linesOf = (language) =>
  real.rowsIn(`text/parallel/udhr/${language}.txt`).flatMap(({ text }) => (text.trim() === '' ? [] : text))
const WINDOWS_1252 = '€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ'

plant('mojibake', 'one line read as Windows-1252 or Latin-1, in 20 languages', (dice) => {
  const lines = linesOf(rotate(dice, DECLARATIONS)).filter((line) => Buffer.byteLength(line) > line.length)
  const { file, at } = spoilOne(dice, lines, (line) => {
    const latin1 = Buffer.from(line).toString('latin1')
    return dice.pick([latin1, latin1.replaceAll(/[\x80-\x9f]/g, (byte) => WINDOWS_1252[byte.charCodeAt(0) - 0x80]!)])
  })
  return { check: () => dice.expect(corpus(file)).toHaveCleanText(), at }
})

quiet('correct accented text, also in capitals', async (dice) => {
  const lines = linesOf(rotate(dice, DECLARATIONS))
  await dice.expect(corpus(fileOf([...lines, ...lines.map((line) => `«${line.toUpperCase()}»`)]))).toHaveCleanText()
})

quiet('look-alikes of special tokens that are not reserved', async (dice) => {
  const alike = ['<|end_of_text|>', '<| endoftext |>', '<|ENDOFTEXT|>', '</S>', '[SEP]', '</span>']
  const texts = someDocuments(dice).map((text) => insertInto(dice, text, dice.pick(alike)))
  await dice.expect(corpus(fileOf(texts))).toHaveCleanText({ tokenizer: await whole(rotate(dice, LOSSLESS)) })
})

quiet(
  'WikiText, which is full of <unk> and repeats its headings',
  async (dice) => {
    const text = corpus(`${DATA}/text/en/wikitext-2-valid.txt`)
    await dice.expect(text).toHaveCleanText({ tokenizer: await whole('mistral-v0.1') })
    await dice.expect(text).toHaveNoDuplicates()
  },
  { seeds: 1 },
)

const graded = (dice, wrong) =>
  someQuestions(dice, 60).map(({ question, answer }, i) => {
    return { input: question, target: answer, prediction: i === wrong ? '' : answer, score: Number(i !== wrong) }
  })

plant('score', 'one wrong answer that takes the mean under the figure', (dice) => {
  const wrong = below(dice, 50)
  const file = fileOf(graded(dice, wrong))
  return { check: () => dice.expect(predictions(file)).toScoreAbove(0.99), at: { file, line: wrong + 1 } }
})

quiet('a mean just above the figure', async (dice) => {
  await dice.expect(predictions(fileOf(graded(dice, below(dice, 50))))).toScoreAbove(0.98)
})
