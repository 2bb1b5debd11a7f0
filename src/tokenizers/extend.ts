import { UsageError } from '../core/errors.js'
import { startEngine } from './start.js'
import { createTokenizer, partsOf, type LoadedTokenizer } from './tokenizer.js'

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
  const { files, engine } = parts
  const options = { ...files.options, addTokens: [...(files.options.addTokens ?? []), ...lacking] }
  return createTokenizer({ ...parts, ...(await startEngine({ ...files, options }, engine.fast !== undefined)) })
}
