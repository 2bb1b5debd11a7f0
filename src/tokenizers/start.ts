import { createVocabulary, type Engine } from './engines/engine.js'
import { referenceEngine } from './engines/reference.js'
import { addedTokensOf } from './files/tokenizer-json.js'
import type { TokenizerFiles, TokenizerParts } from './tokenizer.js'

/** Starts an engine on a tokenizer's files, and gives the parts that depend on its vocabulary. */
export async function startEngine(
  files: TokenizerFiles,
  withFast: boolean,
): Promise<Pick<TokenizerParts, 'engine' | 'vocabularySize' | 'idToToken' | 'files'>> {
  const { file, config, hidden, options } = files
  const inFile = new Set(addedTokensOf(file.definition).map(({ content }) => content))
  const added = [
    ...config.addedTokens.filter(({ content }) => !inFile.has(content)),
    ...(options.addTokens ?? []).map((content) => ({ content, special: true })),
  ]
  const running = await referenceEngine(file, added, withFast)
  const engine = hidden ? withHidden(running, hidden) : running
  const { size, tokens } = engine.vocabulary!
  return { engine, vocabularySize: size, idToToken: (id) => tokens.get(id), files }
}

/** Shows hidden tokens under their own names, and as special tokens. */
function withHidden(engine: Engine, hidden: ReadonlyMap<number, string>): Engine {
  const { tokens, specialIds } = engine.vocabulary!
  return {
    ...engine,
    vocabulary: createVocabulary(
      Array.from(tokens, ([id, token]) => [hidden.get(id) ?? token, id] as const),
      [...specialIds, ...hidden.keys()],
    ),
    decode: (ids, skipSpecialTokens) =>
      engine.decode(skipSpecialTokens ? ids.filter((id) => !hidden.has(id)) : ids, skipSpecialTokens),
  }
}
