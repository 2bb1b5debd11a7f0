import { checkCleanText, type CleanTextColumns } from '../src/checks/dataset/clean-text.js'
import { either, is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import type { EncoderDecoder } from '../src/tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface CleanTextOptions extends CleanTextColumns, GroupOptions {
  /** Also look for text that spells its special tokens. */
  tokenizer?: EncoderDecoder
}

export const toHaveCleanText = defineMatcher<[], CleanTextOptions>({
  name: 'toHaveCleanText',
  subject: 'rows',
  parameters: {},
  options: { tokenizer: is.checkedLater, by: either(is.string, is.strings), required: is.strings, ...GROUP_RULES },
  check({ name, subject, options, context }) {
    const tokenizer = optionalTokenizer(name, options)
    return checkCleanText(rowsOf(name, subject), { ...options, tokenizer }, context)
  },
})
