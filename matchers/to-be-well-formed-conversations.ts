import { checkConversations } from '../src/checks/conversations/check.js'
import { withConversations } from '../src/checks/views/with-rows.js'
import { is } from '../src/core/options.js'
import { conversationsOf } from '../src/prompts/conversations/index.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import type { EncoderDecoder } from '../src/tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface WellFormedOptions extends GroupOptions {
  /** Also look for content that spells its special tokens. */
  tokenizer?: EncoderDecoder
}

export const toBeWellFormedConversations = defineMatcher<[], WellFormedOptions>({
  name: 'toBeWellFormedConversations',
  subject: 'conversations',
  parameters: {},
  options: { tokenizer: is.checkedLater, ...GROUP_RULES },
  check({ name, subject, options, context }) {
    const tokenizer = optionalTokenizer(name, options)
    return withConversations(context, conversationsOf(rowsOf(name, subject)), (rows) =>
      checkConversations(rows, tokenizer, context),
    )
  },
})
