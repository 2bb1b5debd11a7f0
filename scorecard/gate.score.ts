import { corpus } from 'vitest-llm-data'
import { startHub } from '../test/support/hub-server.ts'
import { plant, quiet } from './harness.ts'
import { ENGLISH, insertInto, KOREAN, rotate, someDocuments, spoilOne, write } from './real-text.ts'
import { early, earlyFiles, LOSSLESS, whole } from './real-tokenizers.ts'

/** A published tokenizer, which beats its own first merges on English. */
async function contest(dice, name = rotate(dice, LOSSLESS)) {
  const [strong, weak, texts] = [await whole(name), await early(name), someDocuments(dice, ENGLISH, 40)]
  const rank = (options, candidate = strong) =>
    dice.expect(candidate).toRankFirst({ against: { weak }, on: { texts }, by: ['fertility'], repeats: 2, ...options })
  return { name, strong, weak, texts, rank }
}

const unreadable = ({ pick }) =>
  write({ 'tokenizer.json': pick(['{"model": {', '<!DOCTYPE html>', 'version https://git-lfs.github.com/spec/v1\n']) })

plant('not-first', 'a candidate with fewer merges than its rival', async (dice) => {
  const { strong, weak, rank } = await contest(dice)
  return { check: () => rank({ against: { rival: strong } }, weak), mentions: 'rival' }
})

plant('not-first', 'a candidate that is further behind than the margin', async (dice) => {
  const { strong, weak, rank } = await contest(dice)
  return { check: () => rank({ against: { rival: strong }, margin: 0.05 }, weak), mentions: 'rival' }
})

plant('not-first', 'a candidate that spells Korean in bytes', async (dice) => {
  const { strong, rank } = await contest(dice, rotate(dice, ['gpt2', 'smollm2', 'gpt-neox']))
  const on = { texts: someDocuments(dice, KOREAN, 40) }
  const options = { against: { rival: await whole('polyglot-ko') }, on, by: ['splitCharacterRatio'], lossless: false }
  return { check: () => rank(options, strong), mentions: 'splitCharacterRatio' }
})

plant('tied-first', 'the candidate among its own baselines', async (dice) => {
  const { strong, weak, rank } = await contest(dice)
  return { check: () => rank({ against: { weak, twin: strong } }), mentions: 'twin' }
})

plant('baseline-missing', 'a required baseline that cannot be read', async (dice) => {
  const { weak, rank } = await contest(dice)
  return { check: () => rank({ against: { weak, rival: unreadable(dice) } }), mentions: 'rival' }
})

plant('baseline-failed', 'an optional baseline that cannot be read', async (dice) => {
  const { weak, rank } = await contest(dice)
  return { check: () => rank({ against: { weak, rival: unreadable(dice) }, required: ['weak'] }), mentions: 'rival' }
})

plant('not-lossless', 'one document that the winner changes', async (dice) => {
  const [name, lost] = rotate(dice, [
    ['gpt-neox', 'e\u0301'],
    ['mistral-v0.1', '▁'],
    ['smollm2', '\u0004'],
  ])
  const { texts, rank } = await contest(dice, name)
  const { file, at } = spoilOne(dice, texts, (text) => insertInto(dice, text, lost))
  return { check: () => rank({ on: { texts: corpus(file) } }), at }
})

plant('lead-not-significant', 'a lead on one document alone', async (dice) => {
  const { strong, weak, texts, rank } = await contest(dice)
  const odd = dice.pick(texts)
  const rival = {
    encode: (text) => (text === odd ? weak : strong).encode(text),
    decode: (ids) => strong.decode(ids),
    vocabularySize: strong.vocabularySize,
  }
  return { check: () => rank({ against: { rival }, confidence: 0.95 }), mentions: 'rival' }
})

plant('unpinned-source', 'a branch of a Hub on loopback', async (dice) => {
  const { name, rank } = await contest(dice)
  await startHub({ 'tokenizer.json': JSON.stringify(earlyFiles(name).definition) })
  const source = dice.pick(['hf://org/name', 'hf://org/name@main'])
  return { check: () => rank({ against: { rival: source } }), mentions: 'hf://org/name' }
})

quiet('a clear and lossless winner', async (dice) => {
  await (await contest(dice)).rank({ confidence: 0.95 })
})

quiet('a candidate with a tenth fewer merges than its rival, within a margin', async (dice) => {
  const { name, weak, rank } = await contest(dice)
  await rank({ against: { rival: await early(name, 1650) }, margin: 0.05, confidence: 0.95 }, weak)
})
