import { traitsOf } from '../../src/batches/batches.js'
import type { PaddingIds } from '../../src/batches/padding.js'
import type { OnText } from '../../src/checks/tokenizer/subject.js'
import type { Feed } from '../../src/core/feed.js'
import { is, wholeFrom, type Rules } from '../../src/core/options.js'
import { documentsOf } from '../../src/sources/text.js'
import type { EncoderDecoder } from '../../src/tokenizers/engines/foreign.js'
import { asTokenizer } from '../../src/tokenizers/tokenizer.js'

export function onText(name: string, subject: unknown, text: unknown): OnText {
  return { tokenizer: asTokenizer(name, subject), text: documentsOf(name, text) }
}

/** Where the pad and EOS ids come from. An id given here wins over the tokenizer's. */
export interface SpecialIdOptions {
  tokenizer?: EncoderDecoder
  padId?: number
  eosId?: number
}

export const SPECIAL_ID_RULES: Rules<SpecialIdOptions> = {
  tokenizer: is.checkedLater,
  padId: is.integer,
  eosId: wholeFrom(0),
}

/** In this order: the matcher's own options, what the batches were declared with, the tokenizer. */
export function specialIds(
  name: string,
  feed: Feed<unknown>,
  { tokenizer, padId, eosId }: SpecialIdOptions,
): PaddingIds {
  const special = tokenizer === undefined ? {} : asTokenizer(name, tokenizer).special
  const traits = traitsOf(feed)
  return { padId: padId ?? traits.padId ?? special.pad, eosId: eosId ?? traits.eosId ?? special.eos }
}
