import { checkAnswerRecall } from '../src/checks/retrieval/recall.js'
import { is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import type { EncoderDecoder } from '../src/tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface RecallOptions extends GroupOptions {
  /** How many of each question's neighbors count. Default: 1. `Infinity` is all. */
  k?: number
  /** Also measure those neighbors in tokens. */
  tokenizer?: EncoderDecoder
}

export const toHaveAnswerRecallAbove = defineMatcher<[ratio: number], RecallOptions>({
  name: 'toHaveAnswerRecallAbove',
  subject: 'questions',
  parameters: { ratio: is.share },
  options: { k: is.countOrAll, tokenizer: is.checkedLater, ...GROUP_RULES },
  check({ name, subject, options, context }, ratio) {
    const tokenizer = optionalTokenizer(name, options)
    return checkAnswerRecall(rowsOf(name, subject), ratio, { k: options.k ?? 1, tokenizer }, context)
  },
})
