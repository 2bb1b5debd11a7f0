// Data that was named and not read.
import { createHash } from 'node:crypto'
import { readFileSync, rmSync, truncateSync } from 'node:fs'
import { vi } from 'vitest'
import { corpus, dataset, shards } from 'vitest-llm-data'
import { COMMIT, startHub } from '../test/support/hub-server.ts'
import { collect, DATA, jsonLines } from '../test/support/index.ts'
import { bytesOf } from '../test/support/shards.ts'
import { plant, quiet } from './harness.ts'
import { REFUSED } from './judge.ts'
import { chunks, someTokens } from './real-batches.ts'
import { someQuestions } from './real-rows.ts'
import { below, fileOf, rotate, sample, someDocuments, write } from './real-text.ts'

const nameOf = (index, ending = 'jsonl') => `train-0000${index}-of-00004.${ending}`
const csvLines = (rows) =>
  rows
    .map(
      (row) =>
        `${Object.values<string>(row)
          .map((cell) => `"${cell.replaceAll('"', '""')}"`)
          .join()}\n`,
    )
    .join('')

/** Four shards, of which `spoil` gives one another content, or none. */
function inFolder(code, label, spoil, { ending = 'jsonl', format = jsonLines } = {}) {
  plant(code, label, (dice) => {
    const [parts, index] = [chunks(someQuestions(dice, 90).slice(0, 80), 20), below(dice, 4)]
    const files = parts.map((rows, i) => [nameOf(i, ending), i === index ? spoil(rows, dice) : format(rows)])
    const folder = write(Object.fromEntries(files.filter(([, content]) => content !== undefined)))
    const source = dice.pick([folder, `${folder}/*.${ending}`])
    const data = rotate(dice, [dataset(source), corpus(source, { text: 'question' })])
    return { check: () => dice.expect(data).toHaveCleanText(), at: { file: `${folder}/${nameOf(index, ending)}` } }
  })
}

inFolder('empty-file', 'one shard of four is empty', (_, { pick }) => pick(['', '\n', '[]']))
inFolder('missing-file', 'one shard of four is absent', () => undefined)
inFolder('foreign-file', "one shard of four is a server's answer", (_, { pick }) =>
  JSON.stringify(pick([{ error: 'Repository not found' }, { status: 429, message: 'Too many requests' }])),
)
inFolder('missing-header', 'one shard of four has no header', csvLines, {
  ending: 'csv',
  format: (rows) => `question,answer\n${csvLines(rows)}`,
})

quiet('all four shards, and two of them by a list or a narrow pattern', async (dice) => {
  const parts = chunks(someQuestions(dice, 90).slice(0, 80), 20)
  const files = parts.map((rows, i) => [nameOf(i), jsonLines(rows)])
  await dice.expect(dataset(write(Object.fromEntries(files)))).toHaveCleanText()
  const half = write(Object.fromEntries(files.slice(0, 2)))
  await dice.expect(dataset([0, 1].map((i) => `${half}/${nameOf(i)}`))).toHaveCleanText()
  await dice.expect(dataset(`${half}/train-0000[01]-*`)).toHaveCleanText()
})

plant('unfinished-file', 'an Arrow stream without its end, or a download that was left', async (dice) => {
  if (dice.seed % 2) {
    const stream = readFileSync(`${DATA}/formats/hf-datasets/gsm8k-test/data-00000-of-00001.arrow`)
    const file = `${write({ 'a.arrow': stream.subarray(0, -8) })}/a.arrow`
    return { check: () => dice.expect(dataset(file)).toHaveCleanText(), at: { file } }
  }
  const { tokenizer, documents } = await someTokens(dice)
  const folder = write({ 'a.bin': bytesOf(documents.flat()), 'b.bin.part': bytesOf(documents[0]) })
  const check = () => dice.expect(shards(folder, { dtype: 'uint16' })).toHaveSoundShards({ tokenizer })
  return { check, at: { file: `${folder}/b.bin.part` } }
})

plant('unlisted-source', 'offline, with one shard of two in the cache', async (dice) => {
  const [first, second] = chunks(someDocuments(dice), 30).map((texts) => jsonLines(texts.map((text) => ({ text }))))
  const { cache } = await startHub({ 'a.jsonl': first, 'b.jsonl': second })
  await collect(dataset(`hf://datasets/org/name@${COMMIT}/a.jsonl`))
  rmSync(`${cache}/datasets--org--name/.listings`, { recursive: true, force: true })
  vi.stubEnv('HF_HUB_OFFLINE', '1')
  return { check: () => dice.expect(dataset(`hf://datasets/org/name@${COMMIT}/*.jsonl`)).toHaveCleanText() }
})

plant('unfilled-shard', 'a token file that ends in zeros, or has a hole', async (dice) => {
  const { tokenizer, documents } = await someTokens(dice, ({ special }) => special.eos !== 0)
  const index = rotate(dice, [documents.length, 1 + below(dice, 70)])
  const ids = documents.toSpliced(index, 0, Array(100 + below(dice, 5000)).fill(0)).flat()
  const file = `${write({ 'a.bin': bytesOf(ids) })}/a.bin`
  return {
    check: () => dice.expect(shards(file, { dtype: 'uint16' })).toHaveSoundShards({ tokenizer }),
    at: { file, position: documents.slice(0, index).flat().length },
  }
})

plant(REFUSED, 'several broken lines, each of which is named', (dice) => {
  const lines = someDocuments(dice).map((text) => JSON.stringify({ text }))
  const broken = sample(dice, [...lines.keys()], 5).sort((a, b) => a - b)
  for (const index of broken) lines[index] = lines[index].slice(0, 12 + below(dice, 50))
  const file = `${write({ 'a.jsonl': lines.join('\n') })}/a.jsonl`
  const mentions = new RegExp(broken.map((index) => `a\\.jsonl:${index + 1}:`).join('[^]*'))
  return { check: () => dice.expect(dataset(file)).toHaveCleanText(), mentions }
})

plant(REFUSED, 'a file that shrinks while it is read', (dice) => {
  const texts = someDocuments(dice)
  const file = fileOf(Array.from({ length: 15_000 }, (_, i) => texts[i % texts.length]))
  const rows = dataset(file).map((row) => (truncateSync(file), row))
  return { check: () => dice.expect(rows).toHaveCleanText(), mentions: 'changed while it was read' }
})

plant(REFUSED, 'rows under a key', (dice) => {
  const file = `${write({ 'a.json': { version: 2, [dice.pick(['data', 'train', 'items'])]: someQuestions(dice, 20) } })}/a.json`
  return { check: () => dice.expect(dataset(file)).toHaveNoDuplicates(), mentions: 'field' }
})

plant(REFUSED, 'a wrong expect.rows behind a take', (dice) => {
  const text = corpus(fileOf(someDocuments(dice)), { expect: { rows: dice.pick([59, 61]) } })
  return { check: () => dice.expect(text.take(5)).toHaveCleanText(), mentions: 'expect.rows' }
})

plant('empty-text', 'one row of an object of columns, or of rows by id', (dice) => {
  const row = below(dice, 15)
  const rows = someQuestions(dice, 20).map((each, i) => (i === row ? { ...each, answer: '' } : each))
  const whole = rotate(dice, [
    { question: rows.map(({ question }) => question), answer: rows.map(({ answer }) => answer) },
    Object.fromEntries(rows.map((each, i) => [`q${createHash('md5').update(`${i}`).digest('hex')}`, each])),
  ])
  const file = `${write({ 'a.json': whole })}/a.json`
  return { check: () => dice.expect(dataset(file)).toHaveCleanText(), at: { file, row } }
})
