// Published tokenizers: whole, or cut down where each trial loads an edited copy.
import { loadTokenizer } from 'vitest-llm-data'
import { DATA, readJson } from '../test/support/index.ts'
import { once, sum, write } from './real-text.ts'

const EOS = {
  gpt2: '<|endoftext|>',
  smollm2: '<|endoftext|>',
  'gpt-neox': '<|endoftext|>',
  'mistral-v0.1': '</s>',
  'polyglot-ko': '<|endoftext|>',
}

/** Those that can spell any text. */
export const LOSSLESS = Object.keys(EOS)
export const WITH_UNKNOWN = ['bert-base-cased', 'all-minilm', 'xlnet']

export const whole = once((name) => loadTokenizer(`${DATA}/tokenizers/${name}`, { eos: EOS[name] }))

/** The tokenizer as it was after its first merges, with ids that leave no gap. */
const earlyDefinition = once((name, count) => {
  const definition = readJson(`${DATA}/tokenizers/${name}/tokenizer.json`)
  const { model } = definition
  const merges = model.merges.map((merge) => (Array.isArray(merge) ? merge : merge.split(' ')))
  const merged = new Set(merges.map((pair) => pair.join('')))
  const kept = new Set(Object.keys(model.vocab).filter((token) => !merged.has(token)))
  model.merges = merges.slice(0, count).filter(([a, b]) => kept.has(a) && kept.has(b) && kept.add(a + b))
  const tokens = [...kept].sort((a, b) => model.vocab[a] - model.vocab[b])
  model.vocab = Object.fromEntries(tokens.map((token, id) => [token, id]))
  let next = tokens.length
  for (const added of definition.added_tokens) added.id = model.vocab[added.content] ?? next++
  return JSON.stringify(definition)
})

export function earlyFiles(name, merges = 1500) {
  return {
    definition: JSON.parse(earlyDefinition(name, merges)),
    config: { eos_token: EOS[name] } as Record<string, unknown>,
  }
}

export function folderOf({ definition, config, others = {} }) {
  return write({ 'tokenizer.json': definition, 'tokenizer_config.json': config, ...others })
}

export const early = once((name, merges = 1500) => loadTokenizer(folderOf(earlyFiles(name, merges))))

export function sizeOf({ model, added_tokens }) {
  return Math.max(Object.keys(model.vocab).length, ...added_tokens.map(({ id }) => id + 1))
}

export function addToken(definition, content, special = true) {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special }
  definition.added_tokens.push({ id: sizeOf(definition), content, ...flags })
  return definition.added_tokens.at(-1).id
}

/** The tokens that merges make, and that spell a word or a part of one in any script. */
export function mergedTokens({ model }) {
  return [...new Set<string>(model.merges.map((pair) => pair.join('')))].filter((token) => /^[▁\p{L}]+$/u.test(token))
}

export function dropMerges({ model }, token) {
  model.merges = model.merges.filter(([a, b]) => a + b !== token)
}

export function dropToken(definition, token) {
  dropMerges(definition, token)
  definition.model.merges = definition.model.merges.filter((pair) => !pair.includes(token))
  delete definition.model.vocab[token]
}

export async function tokensIn(tokenizer, texts) {
  return sum(await Promise.all(texts.map(async (text) => (await tokenizer.encode(text)).length)))
}
