import { expect, test } from 'vitest'
import { collate, corpus, defineFormat, dataset, pack, tokenize, loadTokenizer } from 'vitest-llm-data'
import { collect, fileWith, jsonLines, lastReport } from '../support/index.ts'

/** A token for each character, so a "z" is the one id above 120. */
const tokenizer = await loadTokenizer(
  { encode: (text) => Array.from(text, (each) => each.codePointAt(0)), decode: (ids) => String.fromCodePoint(...ids) },
  { eos: 1 },
)
const TEXTS = ['aaaa', 'bb', 'cccccccccz', 'd', 'ez', 'ffffffff']
const rows = TEXTS.map((text) => ({ text }))
const format = defineFormat(({ text }) => [{ text, name: 'answer', train: true }])

async function placesIn(batches, task) {
  await expect(batches).not.toHaveTokenIdsInRange({ vocabularySize: 120 })
  expect(lastReport(task).findings).toMatchObject([{ code: 'id-out-of-range' }])
  return lastReport(task).findings[0].cases.map(({ location: { file, ...place } }) =>
    file ? place : { noFile: place },
  )
}

test('a fault in a packed row has the line of the document at its position', async ({ task }) => {
  const text = corpus(fileWith('a.txt', TEXTS.join('\n')))
  // With their ends the documents take 5, 3, 11, 2 and 3 tokens, so the two faults are the tokens 17 and 22.
  expect(await placesIn(pack(text, { tokenizer, sequenceLength: 5, batchSize: 2 }), task)).toEqual([
    { line: 3, batch: 1, row: 1, position: 2 },
    { line: 5, batch: 2, row: 0, position: 2 },
  ])
})

test('a collated row keeps its line through a map, unless that moves it', async ({ task }) => {
  const batches = collate(tokenize(dataset(fileWith('a.jsonl', jsonLines(rows))), { tokenizer, format }), {
    batchSize: 3,
  })
  const known = [
    { line: 3, batch: 0, row: 2, position: 9 },
    { line: 5, batch: 1, row: 1, position: 1 },
  ]
  expect(await placesIn(batches, task)).toEqual(known)
  expect(
    await placesIn(
      batches.map(({ input_ids }) => ({ input_ids })),
      task,
    ),
  ).toEqual(known)
  expect(
    await placesIn(
      batches.map(({ input_ids }) => ({ input_ids: input_ids.toReversed() })),
      task,
    ),
  ).toEqual([{ noFile: { batch: 0, row: 0, position: 9 } }, { noFile: { batch: 1, row: 1, position: 1 } }])
})

test('examples that were copied into an array keep what their format noticed, until they are mended', async ({
  task,
}) => {
  const unended = defineFormat(({ text }) => [
    { text: 'Q', name: 'prompt' },
    { text, name: 'answer', train: true },
  ])
  const examples = structuredClone(await collect(tokenize(rows, { tokenizer, format: unended })))
  await expect(examples).not.toHaveSoundLossMask({ tokenizer })
  expect(lastReport(task).findings).toMatchObject([{ code: 'stop-token-not-trained', count: 6 }])
  const ended = examples.map((each) => ({ ...each, ids: [...each.ids, 1], lossMask: [...each.lossMask, 1] }))
  await expect(ended).toHaveSoundLossMask({ tokenizer })
})
