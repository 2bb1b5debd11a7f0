import { allAddedTokens, furtherTokens } from './added-tokens.js'
import { createVocabulary, type Engine, type Vocabulary } from './engines/engine.js'
import { referenceEngine } from './engines/reference.js'
import { modelVocabulary, redefine } from './files/tokenizer-json.js'
import type { TokenizerFiles, TokenizerParts } from './tokenizer.js'

/** Starts an engine on a tokenizer's files, and gives the parts that depend on its vocabulary. */
export async function startEngine(
  files: TokenizerFiles,
  withFast: boolean,
): Promise<Pick<TokenizerParts, 'engine' | 'vocabularySize' | 'idToToken' | 'files'>> {
  const { file, config, hidden } = files
  const splitsSpecial = config.settings.split_special_tokens === true
  let engine = await referenceEngine(file, furtherTokens(files), withFast && !splitsSpecial)
  if (splitsSpecial) engine = await splittingSpecialTokens(files, engine.vocabulary!, withFast)
  if (hidden) engine = withHidden(engine, hidden)
  const { size, tokens } = engine.vocabulary!
  return { engine, vocabularySize: size, idToToken: (id) => tokens.get(id), files }
}

/** Noncharacters around an id: a name that keeps a token's place, and that no text spells. */
const STAND_IN = /\uFDD3(\d+)\uFDD3/g

/** The same ids, but the text of a special token is plain text. The binding has no switch for that. */
async function splittingSpecialTokens(
  files: TokenizerFiles,
  vocabulary: Vocabulary,
  withFast: boolean,
): Promise<Engine> {
  const { file, options } = files
  const inModel = new Map(modelVocabulary(file.definition))
  const added = allAddedTokens(files).flatMap((token) => {
    const id = vocabulary.ids.get(token.content)!
    if (!vocabulary.specialIds.has(id) || options.addTokens?.includes(token.content)) return [token]
    return inModel.has(token.content) ? [] : [{ content: `\uFDD3${id}\uFDD3`, special: true }]
  })
  const engine = await referenceEngine(redefine(file, { added_tokens: [] }), added, withFast)
  return {
    ...engine,
    vocabulary,
    async decode(ids, skipSpecialTokens) {
      const text = await engine.decode(
        skipSpecialTokens ? ids.filter((id) => !vocabulary.specialIds.has(id)) : ids,
        false,
      )
      return text.replace(STAND_IN, (_, id: string) => vocabulary.tokens.get(Number(id))!)
    },
  }
}

/** Shows hidden tokens under their own names, and as special tokens. */
function withHidden(engine: Engine, hidden: ReadonlyMap<number, string>): Engine {
  const { tokens, specialIds, addedIds } = engine.vocabulary!
  return {
    ...engine,
    vocabulary: createVocabulary(
      Array.from(tokens, ([id, token]) => [hidden.get(id) ?? token, id] as const),
      [...specialIds, ...hidden.keys()],
      addedIds,
    ),
    decode: (ids, skipSpecialTokens) =>
      engine.decode(skipSpecialTokens ? ids.filter((id) => !hidden.has(id)) : ids, skipSpecialTokens),
  }
}
