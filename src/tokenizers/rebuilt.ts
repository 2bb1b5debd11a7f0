// For most classes, transformers 5 does not run `tokenizer.json`: it builds the class's own steps around its vocabulary.
import { isDeepStrictEqual } from 'node:util'
import { isInputError } from '../core/errors.js'
import { isRecord } from '../core/values.js'
import { allAddedTokens, flagsOf } from './added-tokens.js'
import { PLAIN_CLASS } from './files/auto-class.js'
import type { Step } from './files/conversion.js'
import { familyOf, type Family } from './files/families.js'
import { placeTokens, withDefaults } from './files/special-tokens.js'
import { addedTokensOf, modelVocabulary, redefine, stepsOf, type Definition } from './files/tokenizer-json.js'
import { PIECES } from './probe-texts.js'
import { startEngine } from './start.js'
import { createTokenizer, partsOf, type LoadedTokenizer, type TokenizerFiles } from './tokenizer.js'

// A copy has an engine of its own, which is too dear to start for every check.
const copies = new WeakMap<LoadedTokenizer, Promise<LoadedTokenizer | undefined>>()

/**
 * The tokenizer as `AutoTokenizer` builds it from its folder. It is the tokenizer itself where that has the same steps,
 * and undefined for a class that we cannot reproduce.
 */
export function asTransformersBuilds(tokenizer: LoadedTokenizer): Promise<LoadedTokenizer | undefined> {
  if (!copies.has(tokenizer)) copies.set(tokenizer, build(tokenizer))
  return copies.get(tokenizer)!
}

async function build(tokenizer: LoadedTokenizer): Promise<LoadedTokenizer | undefined> {
  const parts = partsOf(tokenizer)
  const { files } = parts
  if (files?.autoClass === undefined || files.autoClass === PLAIN_CLASS) return tokenizer
  const family = familyOf(files.autoClass)
  const rebuilt = family && rebuild(files, family)
  if (!rebuilt) return undefined
  if (isDeepStrictEqual(outline(rebuilt), outline(files))) return tokenizer
  try {
    const built = createTokenizer({ ...parts, ...(await startEngine(rebuilt, false)) })
    await built.encode(PIECES.join(' '))
    return built
  } catch (error) {
    // A class that does not fit the vocabulary cannot be built in Python either, or fails on an unknown character.
    if (isInputError(error)) return undefined
    throw error
  }
}

function rebuild(files: TokenizerFiles, family: Family): TokenizerFiles | undefined {
  const { file, hidden } = files
  const { model, normalizer } = file.definition
  // From a Unigram model of SentencePiece, each class makes ids in a way of its own.
  if (hidden && Array.isArray(model.vocab)) return undefined
  const vocab = new Map(modelVocabulary(file.definition).map(([token, id]) => [hidden?.get(id) ?? token, id]))

  // Beside an added_tokens_decoder, the added tokens of the file are not read.
  const inFile = isRecord(files.config.settings.added_tokens_decoder) ? [] : addedTokensOf(file.definition)
  const byId = new Map([...files.config.addedTokens, ...inFile].map((token) => [token.id!, token]))
  const addedTokens = Array.from(byId, ([id, token]) => ({ ...token, id })).sort((a, b) => a.id - b.id)
  const config = withDefaults({ ...files.config, addedTokens }, family.tokens)
  const { marks } = placeTokens(vocab, config)

  const charsmap = stepsOf(normalizer).find(({ type }) => type === 'Precompiled') as Step | undefined
  const steps = family.build({ settings: config.settings, marks, charsmap })
  const pieces = steps.model.type === 'Unigram' ? model.vocab : Object.fromEntries(vocab)
  const built = redefine(file, {
    added_tokens: [],
    normalizer: undefined,
    ...steps,
    model: { ...steps.model, vocab: pieces, ...(steps.model.type === 'BPE' && { merges: model.merges ?? [] }) },
  })
  return { ...files, file: built, config, hidden: undefined }
}

/** Keys that change offsets alone, or that both have alike. */
const IDLE = new Set(['trim_offsets', 'type', 'vocab', 'merges'])

/** What decides the ids, besides the vocabulary. Two tokenizers with one outline need not be tried on text. */
function outline(files: TokenizerFiles): unknown {
  const { model, normalizer, pre_tokenizer, post_processor }: Definition = files.file.definition
  const setIn = (step: object): object =>
    Object.fromEntries(Object.entries(step).filter(([key, value]) => value && !IDLE.has(key)))
  const steps = [normalizer, pre_tokenizer]
    .flatMap(stepsOf)
    .map((step) => [step.type, setIn(step.type === 'ByteLevel' ? { use_regex: true, ...step } : step)])
  return [
    setIn(model),
    steps,
    post_processor ?? null,
    allAddedTokens(files).map((token) => [token.content, flagsOf(token)]),
  ]
}
