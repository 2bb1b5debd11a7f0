import { corpus, dataset } from 'vitest-llm-data'
import { describeDataset, describePretraining, describeTokenizerRelease } from 'vitest-llm-data/presets'
import { z } from 'zod'
import { preset } from './harness.ts'
import { nanoGpt, someTokens } from './real-batches.ts'
import { twoParts } from './real-rows.ts'
import { below, ENGLISH, fileOf, rotate, someDocuments, spoilOne } from './real-text.ts'
import { early, earlyFiles, folderOf, LOSSLESS, sizeOf, whole } from './real-tokenizers.ts'

async function pretraining(dice) {
  const tokens = await someTokens(dice)
  const [loader, text] = [nanoGpt(tokens), corpus(fileOf(someDocuments(dice)))]
  return { loader, check: () => describePretraining({ tokenizer: tokens.tokenizer, corpus: text, loader }) }
}

preset(undefined, 'describePretraining', pretraining)

preset('labels-not-shifted', 'describePretraining', async (dice) => {
  const { loader, check } = await pretraining(dice)
  const [batch, row] = [below(dice, loader.length - 1), below(dice, 6)]
  loader[batch].y[row] = loader[batch].x[row]
  return { check, at: { batch, row } }
})

async function release(dice, edit = (_files) => {}) {
  const name = rotate(dice, LOSSLESS)
  const files = earlyFiles(name)
  const mentions = edit(files)
  const options = {
    tokenizer: folderOf(files),
    previous: await early(name),
    against: { smaller: await early(name, 300) },
    on: someDocuments(dice, ENGLISH, 40),
    // More of the same merges never cost more tokens, but on English polyglot-ko's do lose by ebpb, in Python too.
    checks: { vocabulary: { embeddingSize: sizeOf(files.definition) }, ranking: { by: ['fertility'] } },
  }
  return { check: () => describeTokenizerRelease(options), mentions }
}

preset(undefined, 'describeTokenizerRelease', release)

preset('special-token-missing', 'describeTokenizerRelease', (dice) =>
  release(dice, ({ config }) => (config.pad_token = dice.pick(['<pad>', '[PAD]']))),
)

async function contract(dice, file, heldOut) {
  const [schema, tokenizer] = [z.object({ text: z.string() }), await whole(rotate(dice, LOSSLESS))]
  return () => describeDataset({ data: dataset(file), schema, heldOut: corpus(fileOf(heldOut)), tokenizer })
}

preset(undefined, 'describeDataset', async (dice) => {
  const { train, heldOut } = twoParts(dice)
  return { check: await contract(dice, fileOf(train), heldOut) }
})

preset('contamination', 'describeDataset', async (dice) => {
  const { train, heldOut } = twoParts(dice)
  const { file, at } = spoilOne(dice, train, () => dice.pick(heldOut))
  return { check: await contract(dice, file, heldOut), at }
})
