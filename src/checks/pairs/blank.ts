import { showsNothing } from '../../data/messages.js'
import { isSpecial, Pieces } from '../../tokenizers/pieces.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

/** The most tokens that a template writes around an answer. */
const MOST_MARKUP = 24
const REASONING_TAGS = /<\/?(?:\w+:)?think>/g

const spellings = new WeakMap<LoadedTokenizer, Pieces>()

/**
 * Whether an answer is only what a template writes around one: special tokens, an empty reasoning block, or a header
 * that the `other` answer has too, such as `<|channel|>final<|message|>`. Undefined if its ids cannot be read.
 */
export async function isOnlyMarkup(
  answer: number[],
  other: number[],
  tokenizer: LoadedTokenizer | undefined,
): Promise<boolean | undefined> {
  if (answer.length > MOST_MARKUP) return false
  if (!tokenizer || !answer.every((id) => hasId(partsOf(tokenizer), id))) return undefined
  const special = answer.map((id) => isSpecial(tokenizer, id))
  const shared = firstMismatch(answer, other) ?? 0
  const hasHeader = special[0] && special[shared - 1] && special.includes(true, shared)
  const text = await textOf(answer.slice(hasHeader ? shared : 0), tokenizer)
  return showsNothing(text.replace(REASONING_TAGS, ''))
}

/** Without special tokens. A file spells its own ids, which saves a trip to the engine for every short answer. */
async function textOf(ids: number[], tokenizer: LoadedTokenizer): Promise<string> {
  const { files, engine } = partsOf(tokenizer)
  if (!files) return tokenizer.decode(ids, { skipSpecialTokens: true })
  if (!spellings.has(tokenizer)) spellings.set(tokenizer, new Pieces(tokenizer))
  const [pieces, said] = [spellings.get(tokenizer)!, ids.filter((id) => !engine.vocabulary!.specialIds.has(id))]
  await pieces.learn(said)
  return pieces.text(said)
}
