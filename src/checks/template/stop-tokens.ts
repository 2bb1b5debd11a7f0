import { UsageError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import { encodeTexts } from '../../tokenizers/encode.js'
import { showTokens } from '../../tokenizers/show.js'
import { GENERATION_FILE, releasedStopIds, statedStopIds, type StopIds } from '../../tokenizers/stop-ids.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

/** The tokens at which generation stops. */
export interface StopTokens extends StopIds {
  shown: string
  /** Those of them that `generate()` will not read, although a file names them. */
  unread: number[]
  /** Those that the text encodes to anywhere. */
  foundIn(text: string): Promise<number[]>
}

const MOST_REMEMBERED = 1000

export async function stopTokensOf(
  caller: string,
  tokenizer: LoadedTokenizer,
  { stopTokens: given, released }: { stopTokens?: readonly (string | number)[]; released?: boolean },
): Promise<StopTokens> {
  const found: StopIds & { unread?: number[] } = given
    ? { ids: await Promise.all(given.map((token) => idOf(caller, tokenizer, token))), source: 'the option stopTokens' }
    : await (released ? releasedStopIds(tokenizer) : afterTraining(tokenizer))
  const ids = [...new Set(found.ids)]
  if (ids.length === 0 && found.source !== GENERATION_FILE) {
    throw new UsageError(
      `${caller}: ${tokenizer.name} names no EOS, and no ${GENERATION_FILE} or config.json names a stop token. Give stopTokens, or eos to loadTokenizer.`,
      { options: ['eos'] },
    )
  }
  const known = new Map<string, number[]>()
  return {
    ids,
    source: found.source,
    unread: found.unread ?? [],
    shown: showTokens(tokenizer, ids, 0, ids.length),
    async foundIn(text) {
      if (known.has(text)) return known.get(text)!
      const [encoded] = text === '' ? [[]] : await encodeTexts(tokenizer, [text], {})
      const stops = Array.from(encoded!).filter((id) => ids.includes(id))
      if (known.size < MOST_REMEMBERED) known.set(text, stops)
      return stops
    },
  }
}

/** `Trainer` adds the tokenizer's EOS to those that the model has. */
async function afterTraining(tokenizer: LoadedTokenizer): Promise<StopIds & { unread: number[] }> {
  const { generation, model, eos } = await statedStopIds(tokenizer)
  const places = [generation, model, eos].filter((place): place is StopIds => Boolean(place?.ids.length))
  return {
    ids: places.flatMap(({ ids }) => ids),
    source: places.map(({ source }) => source).join(' and '),
    unread: generation ? model.ids.filter((id) => ![...generation.ids, ...eos.ids].includes(id)) : [],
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
