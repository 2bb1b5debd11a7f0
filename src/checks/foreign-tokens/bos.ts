import { speakerOf } from '../../batches/ends.js'
import { isInputError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import type { Advice, Found } from '../../core/report.js'
import { mergeTallies } from '../../core/tally.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { asTransformersBuilds } from '../../tokenizers/rebuilt.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Opening, Starts } from './starts.js'

const NONE_HAS: Advice = {
  cause:
    'They were encoded with add_special_tokens=False. At inference the tokenizer adds a BOS that was never trained on.',
  fix: "Encode with special tokens, or have the chat template write BOS. If the model is meant to have none, allow: ['bos-missing'].",
}

const SOME_LACK: Advice = {
  cause: 'Parts of the data were encoded with different settings, or long texts were cut from the left.',
  fix: 'Encode all with the same add_special_tokens, and keep the BOS when cutting.',
}

/** The BOS that a tokenizer puts before each text. */
export async function addedBos(tokenizer: LoadedTokenizer): Promise<number | undefined> {
  const { bos } = tokenizer.special
  if (bos === undefined) return undefined
  const ids = await tokenizer.encode('a', { addSpecialTokens: true }).catch(orNothing)
  return ids?.[0] === bos ? bos : undefined
}

export async function findMissingBos({ stated, afterEos }: Starts, tokenizer: LoadedTokenizer): Promise<Found[]> {
  // What was cut goes on at the start of another row, without BOS. A part of a shuffled run holds about as many of each.
  const mayGoOn = stated.cut > 0 && stated.without.count <= 2 * stated.cut + 3
  // Where rows start with BOS and nothing after an EOS does, an EOS ends a turn.
  const endsTurns = afterEos.withBos === 0 && stated.withBos > stated.without.count
  const documents = endsTurns ? [] : await withoutTurns(Object.values(afterEos.without), tokenizer)
  const lacking = mergeTallies([...(mayGoOn ? [] : [stated.without]), ...documents.map(({ places }) => places)])
  if (lacking.count === 0) return []
  const bos = await addedBos((await asTransformersBuilds(tokenizer)) ?? tokenizer)
  if (bos === undefined) return []

  const withBos = afterEos.withBos + stated.withBos
  const what = `without the BOS ${bos} that the tokenizer adds`
  return lacking.findings(
    'bos-missing',
    withBos === 0
      ? { summary: `${plural(lacking.count, 'document')} ${what}, and none with it`, severity: 'warning', ...NONE_HAS }
      : { summary: `${plural(lacking.count, 'document')} ${what}, and ${figure(withBos)} with it`, ...SOME_LACK },
  )
}

/** A turn starts with a header or a special token. A header that we do not know shows by how often it comes. */
async function withoutTurns(openings: Opening[], tokenizer: LoadedTokenizer): Promise<Opening[]> {
  const pieces = new Pieces(tokenizer)
  const all = openings.reduce((sum, { places }) => sum + places.count, 0)
  async function isTurn({ ids, places: { count } }: Opening): Promise<boolean> {
    if (ids.length === 0) return false
    if (count > 2 && count > all / 5) return true
    await pieces.learn(ids)
    const special = ids.findIndex((id) => pieces.isSpecial(id))
    return speakerOf(pieces.text(ids)) !== undefined || (special !== -1 && !pieces.text(ids.slice(0, special)).trim())
  }
  const turns = await Promise.all(openings.map((opening) => isTurn(opening).catch(orNothing)))
  return openings.filter((_, i) => !turns[i])
}

/** A user's own tokenizer may refuse a text, or half a character. */
function orNothing(error: unknown): undefined {
  if (!isInputError(error)) throw error
}
