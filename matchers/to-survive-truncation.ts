import { checkTruncation } from '../src/checks/examples/truncation.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'

export const toSurviveTruncation = defineMatcher<[], GroupOptions>({
  name: 'toSurviveTruncation',
  subject: 'examples',
  parameters: {},
  options: GROUP_RULES,
  check: ({ name, subject, context }) =>
    withTokenRows({ name, options: {}, context }, rowsOf(name, subject), (rows) => checkTruncation(rows, context)),
})
