import { showsNothing } from '../../data/messages.js'
import { isSpecial } from '../../tokenizers/pieces.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

/** The most tokens that a template writes around an answer. */
const MOST_MARKUP = 24
const REASONING_TAGS = /<\/?(?:\w+:)?think>/g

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
  const text = await tokenizer.decode(answer.slice(hasHeader ? shared : 0), { skipSpecialTokens: true })
  return showsNothing(text.replace(REASONING_TAGS, ''))
}
