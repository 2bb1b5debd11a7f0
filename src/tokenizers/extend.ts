import { UsageError } from '../core/errors.js'
import { createVocabulary, type Engine } from './engines/engine.js'
import { referenceEngine } from './engines/reference.js'
import { addedTokensOf, modelVocabulary } from './files/tokenizer-json.js'
import { createTokenizer, partsOf, type LoadedTokenizer, type TokenizerFiles } from './tokenizer.js'

// A copy has an engine of its own, which is too dear to start for every check.
const copies = new WeakMap<LoadedTokenizer, Map<string, Promise<LoadedTokenizer>>>()

/** The id of a token that is matched whole wherever it stands, as a special token is. */
export async function wholeTokenId(tokenizer: LoadedTokenizer, token: string): Promise<number | undefined> {
  const { vocabulary } = partsOf(tokenizer).engine
  const alone = await tokenizer.encode(token)
  const id = vocabulary ? vocabulary.ids.get(token) : alone.length === 1 ? alone[0] : undefined
  if (id === undefined || id === tokenizer.special.unk) return undefined
  return (await tokenizer.encode(`a${token}a`)).includes(id) ? id : undefined
}

/** A copy with these special tokens after its vocabulary, in order; or the tokenizer itself, if it has them all. */
export function withSpecialTokens(
  caller: string,
  tokenizer: LoadedTokenizer,
  tokens: readonly string[],
): Promise<LoadedTokenizer> {
  const known = copies.get(tokenizer) ?? new Map<string, Promise<LoadedTokenizer>>()
  copies.set(tokenizer, known)
  const key = JSON.stringify(tokens)
  if (!known.has(key)) known.set(key, extend(caller, tokenizer, tokens))
  return known.get(key)!
}

async function extend(caller: string, tokenizer: LoadedTokenizer, tokens: readonly string[]): Promise<LoadedTokenizer> {
  const ids = await Promise.all(tokens.map((token) => wholeTokenId(tokenizer, token)))
  const lacking = tokens.filter((_, i) => ids[i] === undefined)
  if (lacking.length === 0) return tokenizer
  const parts = partsOf(tokenizer)
  if (!parts.files) {
    throw new UsageError(
      `${caller}: ${tokenizer.name} lacks ${lacking.join(', ')}, and tokens cannot be added to an object. Add them to it yourself, or give its file to loadTokenizer.`,
    )
  }
  const engine = await extendedEngine(parts.engine, parts.files, lacking)
  const { size, tokens: names } = engine.vocabulary!
  return createTokenizer({ ...parts, engine, vocabularySize: size, idToToken: (id) => names.get(id) })
}

async function extendedEngine(base: Engine, { file, config }: TokenizerFiles, add: string[]): Promise<Engine> {
  const { tokens, specialIds } = base.vocabulary!
  const inFile = new Set(addedTokensOf(file.definition).map(({ content }) => content))
  const configured = config.addedTokens.filter(({ content }) => !inFile.has(content))
  const declared = new Set([...inFile, ...configured.map(({ content }) => content)])
  const inModel = new Map(modelVocabulary(file.definition).map(([token, id]) => [id, token]))
  // What `addTokens` added is in no file. A hidden token, which no text may encode to, has another name in the model.
  const addedOnLoad = [...specialIds]
    .sort((a, b) => a - b)
    .filter((id) => !declared.has(tokens.get(id)!) && (inModel.get(id) ?? tokens.get(id)) === tokens.get(id))
    .map((id) => tokens.get(id)!)
  const running = await referenceEngine(file, [
    ...configured,
    ...[...addedOnLoad, ...add].map((content) => ({ content, special: true })),
  ])
  const vocabulary = createVocabulary(
    Array.from(running.vocabulary!.tokens, ([id, token]) => [tokens.get(id) ?? token, id] as const),
    [...specialIds, ...running.vocabulary!.specialIds],
  )
  return {
    ...running,
    vocabulary,
    decode: (ids, skipSpecialTokens) =>
      running.decode(skipSpecialTokens ? ids.filter((id) => !vocabulary.specialIds.has(id)) : ids, skipSpecialTokens),
  }
}
