import { shards } from 'vitest-llm-data'
import { bytesOf, megatron } from '../test/support/shards.ts'
import { plant, quiet } from './harness.ts'
import { chunks } from './real-batches.ts'
import { below, CORPORA, ENGLISH, KOREAN, rotate, rowsIn, sample, someDocuments, write } from './real-text.ts'
import { LOSSLESS, whole, WITH_UNKNOWN } from './real-tokenizers.ts'

const encode = (tokenizer, texts) => Promise.all(texts.map((text) => tokenizer.encode(text)))
const windows = (ids) => chunks(ids.flat(), 256).map((input_ids) => ({ input_ids }))

/** Documents as `writer` encodes them, less what would give them away to another check of `tokenizer`. */
async function documentsBy(writer, tokenizer, texts) {
  const { eos } = tokenizer.special
  const isText = (id) => id > 2 && id < tokenizer.vocabularySize && id !== eos
  return (await encode(writer, texts)).map((ids) => [...ids.filter(writer === tokenizer ? () => true : isText), eos])
}

async function twoTokenizers(dice) {
  const name = rotate(dice, LOSSLESS)
  return [await whole(name), await whole(dice.pick(LOSSLESS.filter((each) => each !== name)))]
}

plant('foreign-tokens', 'batches from another tokenizer', async (dice) => {
  const [tokenizer, other] = await twoTokenizers(dice)
  const ids = await documentsBy(other, tokenizer, someDocuments(dice, [...ENGLISH, ...KOREAN]))
  return { check: () => dice.expect(windows(ids)).toHaveTokenIdsInRange({ tokenizer }) }
})

plant('foreign-tokens', 'one shard of six from another tokenizer', async (dice) => {
  const [[tokenizer, other], odd] = [await twoTokenizers(dice), below(dice, 6)]
  const files = {}
  for (let i = 0; i < 6; i++) {
    const texts = someDocuments(dice, [...ENGLISH, ...KOREAN], 30)
    Object.assign(files, megatron(String(i), await documentsBy(i === odd ? other : tokenizer, tokenizer, texts)))
  }
  const folder = write(files)
  return {
    check: () => dice.expect(shards(folder)).toHaveSoundShards({ tokenizer }),
    at: { file: `${folder}/${odd}.bin` },
  }
})

plant('foreign-tokens', 'every id is off by one, in the language that the tokenizer is for', async (dice) => {
  const name = rotate(dice, LOSSLESS)
  const [tokenizer, texts] = [await whole(name), someDocuments(dice, name === 'polyglot-ko' ? KOREAN : ENGLISH)]
  const ids = (await encode(tokenizer, texts)).flat().map((id) => id - 1)
  return { check: () => dice.expect(windows(ids)).toHaveTokenIdsInRange({ tokenizer }) }
})

const anyTokenizer = (dice) => whole(rotate(dice, [...LOSSLESS, ...WITH_UNKNOWN]))

quiet('windows of real text in 13 languages', async (dice) => {
  const tokenizer = await anyTokenizer(dice)
  await dice.expect(windows(await encode(tokenizer, someDocuments(dice, CORPORA)))).toHaveTokenIdsInRange({ tokenizer })
})

const questions = (dice) => sample(dice, rowsIn('qa/nq-open-dev.jsonl'), 200)

quiet('markup and short messages, encoded one by one', async (dice) => {
  const tokenizer = await anyTokenizer(dice)
  const [ask, answer, end] = dice.pick([
    ['Q: ', '\nA: ', '\n'],
    ['<|im_start|>user\n', '<|im_end|>\n<|im_start|>assistant\n', '<|im_end|>\n'],
  ])
  const pieces = questions(dice).flatMap((row) => [ask, row.question, answer, row.answer[0], end])
  await dice.expect(windows(await encode(tokenizer, pieces))).toHaveTokenIdsInRange({ tokenizer })
})

quiet('prompt and answer encoded apart, with nothing between them', async (dice) => {
  const tokenizer = await anyTokenizer(dice)
  const rows = questions(dice).map(async (row) => ({
    input_ids: (await encode(tokenizer, [row.question, row.answer[0]])).flat(),
  }))
  await dice.expect(await Promise.all(rows)).toHaveTokenIdsInRange({ tokenizer })
})

quiet('verse, encoded line by line', async (dice) => {
  const [tokenizer, from] = [await anyTokenizer(dice), below(dice, 30_000)]
  const lines = rowsIn('text/en/tiny-shakespeare.txt').slice(from, from + 500)
  const ids = await encode(
    tokenizer,
    lines.map(({ text }) => `${text}\n`),
  )
  await dice.expect(windows(ids)).toHaveTokenIdsInRange({ tokenizer })
})

async function withBos(texts) {
  const tokenizer = await whole('mistral-v0.1')
  const encoded = await Promise.all(texts.map((text) => tokenizer.encode(text, { addSpecialTokens: true })))
  return { tokenizer, documents: encoded.map((ids) => [...ids, tokenizer.special.eos]) }
}

plant('bos-missing', 'one document of a shard lacks its BOS', async (dice) => {
  const [{ tokenizer, documents }, row] = [await withBos(someDocuments(dice)), 1 + below(dice, 50)]
  documents[row].shift()
  const isIndexed = dice.seed % 2 === 0
  const folder = write(isIndexed ? megatron('a', documents) : { 'a.bin': bytesOf(documents.flat()) })
  return {
    check: () => dice.expect(shards(folder, { dtype: 'uint16' })).toHaveSoundShards({ tokenizer }),
    at: { file: `${folder}/a.bin`, ...(isIndexed ? { row } : { position: documents.slice(0, row).flat().length }) },
  }
})

plant('bos-missing', 'one of two sources was encoded without special tokens', async (dice) => {
  const { tokenizer, documents } = await withBos(someDocuments(dice))
  const mixed = documents.map((ids, i) => (i % 2 ? ids.slice(1) : ids))
  return { check: () => dice.expect(windows(mixed)).toHaveTokenIdsInRange({ tokenizer }) }
})

quiet('shuffled windows of documents with BOS', async (dice) => {
  const { tokenizer, documents } = await withBos(someDocuments(dice))
  await dice.expect(sample(dice, windows(documents), 12)).toHaveTokenIdsInRange({ tokenizer })
})

quiet('packed chats whose turns end in EOS', async (dice) => {
  const turn = dice.pick([
    ({ question, answer }) => `[INST] ${question} [/INST] ${answer[0]}`,
    ({ question, answer }) => `\n<|user|>\n${question}</s>\n<|assistant|>\n${answer[0]}`,
    ({ question, answer }) => `USER: ${question} ASSISTANT: ${answer[0]}`,
  ])
  const { tokenizer, documents } = await withBos(chunks(questions(dice), 3).map((rows) => rows.map(turn).join('</s>')))
  await dice.expect(windows(documents)).toHaveTokenIdsInRange({ tokenizer })
})
