import { InputError, UsageError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import { encodeTexts } from '../../tokenizers/encode.js'
import { readSettings } from '../../tokenizers/files/config.js'
import { showTokens } from '../../tokenizers/show.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

/** The tokens at which generation stops. */
export interface StopTokens {
  ids: number[]
  /** Where they came from, in words. */
  source: string
  shown: string
  /** Whether the text encodes to one of them anywhere. */
  areIn(text: string): Promise<boolean>
}

const FILE = 'generation_config.json'
const MOST_REMEMBERED = 1000

export async function stopTokensOf(
  caller: string,
  tokenizer: LoadedTokenizer,
  given: readonly (string | number)[] | undefined,
): Promise<StopTokens> {
  const found = given
    ? { ids: await Promise.all(given.map((token) => idOf(caller, tokenizer, token))), source: 'the option stopTokens' }
    : await configured(tokenizer)
  const ids = [...new Set(found.ids)]
  if (ids.length === 0) {
    throw new UsageError(
      `${caller}: ${tokenizer.name} names no EOS, and no ${FILE} names a stop token. Give stopTokens, or eos to loadTokenizer.`,
    )
  }
  const known = new Map<string, boolean>()
  return {
    ids,
    source: found.source,
    shown: showTokens(tokenizer, ids, 0, ids.length),
    async areIn(text) {
      if (known.has(text)) return known.get(text)!
      const [encoded] = text === '' ? [[]] : await encodeTexts(tokenizer, [text], {})
      const stops = Array.from(encoded!).some((id) => ids.includes(id))
      if (known.size < MOST_REMEMBERED) known.set(text, stops)
      return stops
    },
  }
}

async function configured(tokenizer: LoadedTokenizer): Promise<Pick<StopTokens, 'ids' | 'source'>> {
  const folder = partsOf(tokenizer).files?.folder
  const listed: unknown[] = [(folder && (await readSettings(folder, FILE)).eos_token_id) ?? []].flat()
  if (!listed.every((id) => Number.isSafeInteger(id))) {
    throw new InputError(`eos_token_id in the ${FILE} of ${tokenizer.name} is neither an id nor a list of ids.`, {
      fix: 'Correct it, or give stopTokens.',
    })
  }
  const { eos } = tokenizer.special
  const sources = [listed.length > 0 && FILE, eos !== undefined && `the tokenizer's EOS`]
  return {
    ids: [...(listed as number[]), ...(eos === undefined ? [] : [eos])],
    source: sources.filter(Boolean).join(' and '),
  }
}

async function idOf(caller: string, tokenizer: LoadedTokenizer, token: string | number): Promise<number> {
  const parts = partsOf(tokenizer)
  if (typeof token === 'number') {
    if (hasId(parts, token)) return token
    throw new UsageError(
      `${caller}: stopTokens has the id ${token}, which is not in the vocabulary of ${tokenizer.name}.`,
    )
  }
  const listed = parts.engine.vocabulary?.ids.get(token)
  const ids = listed === undefined ? await tokenizer.encode(token) : [listed]
  if (ids.length === 1) return ids[0]!
  throw new UsageError(
    `${caller}: stopTokens has ${quote(token)}, which is not one token of ${tokenizer.name}. To add it, give addTokens to loadTokenizer.`,
  )
}
