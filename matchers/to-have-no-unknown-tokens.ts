import { checkUnknownTokens } from '../src/checks/tokenizer/unknown-tokens.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export interface UnknownTokenOptions extends GroupOptions, ExecutorOptions {
  /** The share of tokens that may be unknown. Default: 0. */
  maxRatio?: number
}

export const toHaveNoUnknownTokens = defineMatcher<[text: unknown], UnknownTokenOptions>({
  name: 'toHaveNoUnknownTokens',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: { maxRatio: is.share, ...GROUP_RULES, ...EXECUTOR_RULES },
  check: ({ name, subject, options, context }, text) =>
    checkUnknownTokens({ ...onText(name, subject, text), executor: options.executor }, options.maxRatio ?? 0, context),
})
