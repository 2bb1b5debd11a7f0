import { checkFertility } from '../src/checks/tokenizer/compactness.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export const toHaveFertilityBelow = defineMatcher<[limit: number, text: unknown], GroupOptions & ExecutorOptions>({
  name: 'toHaveFertilityBelow',
  subject: 'tokenizer',
  parameters: { limit: is.positive, text: is.checkedLater },
  options: { ...GROUP_RULES, ...EXECUTOR_RULES },
  check: ({ name, subject, options, context }, limit, text) =>
    checkFertility({ ...onText(name, subject, text), executor: options.executor }, limit, context),
})
