import { checkUnknownTokens } from '../src/checks/tokenizer/unknown-tokens.js'
import { is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export interface UnknownTokenOptions extends GroupOptions {
  /** The share of tokens that may be unknown. Default: 0. */
  maxRatio?: number
}

export const toHaveNoUnknownTokens = defineMatcher<[text: unknown], UnknownTokenOptions>({
  name: 'toHaveNoUnknownTokens',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: { maxRatio: is.share, ...GROUP_RULES },
  check: ({ name, subject, options, context }, text) =>
    checkUnknownTokens(onText(name, subject, text), options.maxRatio ?? 0, context),
})
