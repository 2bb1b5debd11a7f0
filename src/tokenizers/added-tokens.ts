// The added tokens that transformers would have: those of the file, and what the configuration makes of them.
import { isRecord } from '../core/values.js'
import type { AddedToken } from './engines/reference-protocol.js'
import { specialTokensOf } from './files/special-tokens.js'
import { addedTokensOf, addedTokensWith } from './files/tokenizer-json.js'
import type { TokenizerFiles } from './tokenizer.js'

/** What decides where a token is found in text, and whether it is special. */
export function flagsOf({ special = false, normalized = !special, single_word, lstrip, rstrip }: AddedToken): string {
  return [special, normalized, single_word, lstrip, rstrip].map(Boolean).join()
}

/** The tokens to add after the file's own. One that the file has is there again only to change its flags. */
export function furtherTokens(files: TokenizerFiles): AddedToken[] {
  const chosen = (files.options.addTokens ?? []).map((content) => ({ content, special: true }))
  return [...configuredTokens(files), ...chosen]
}

function configuredTokens({ file, config, hidden, folder }: TokenizerFiles): AddedToken[] {
  const inFile = new Map(addedTokensOf(file.definition).map((token) => [token.content, token]))
  const special = specialTokensOf(config)
  const isSpecial = new Set(special.map(({ content }) => content))
  const statesFlags = isRecord(config.settings.added_tokens_decoder)
  const listed = config.addedTokens.flatMap((stated) => {
    const own = inFile.get(stated.content)
    const token = { ...stated, special: stated.special || own?.special || isSpecial.has(stated.content) }
    return !own || (statesFlags && flagsOf(stated) !== flagsOf(own)) ? [token] : []
  })

  // A SentencePiece model gains no token where its own file is named.
  if (hidden && folder.named) return listed
  const known = new Set([...inFile.keys(), ...listed.map(({ content }) => content)])
  return [...listed, ...special.filter(({ content }) => known.size < known.add(content).size)]
}

export function allAddedTokens(files: TokenizerFiles): AddedToken[] {
  return addedTokensWith(files.file.definition, furtherTokens(files))
}
