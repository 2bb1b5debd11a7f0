import { checkScore } from '../src/checks/score.js'
import { rule } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'

export const toScoreAbove = defineMatcher<[mean: number], GroupOptions>({
  name: 'toScoreAbove',
  subject: 'predictions',
  parameters: { mean: rule('a finite number', Number.isFinite) },
  options: GROUP_RULES,
  check: ({ name, subject, context }, mean) => checkScore(rowsOf(name, subject), mean, context),
})
