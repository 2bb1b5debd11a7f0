import { checkCharactersPerToken } from '../src/checks/tokenizer/compactness.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export const toHaveCharactersPerTokenWithin = defineMatcher<
  [range: [number, number], text: unknown],
  GroupOptions & ExecutorOptions
>({
  name: 'toHaveCharactersPerTokenWithin',
  subject: 'tokenizer',
  parameters: { range: is.range, text: is.checkedLater },
  options: { ...GROUP_RULES, ...EXECUTOR_RULES },
  check: ({ name, subject, options, context }, range, text) =>
    checkCharactersPerToken({ ...onText(name, subject, text), executor: options.executor }, range, context),
})
