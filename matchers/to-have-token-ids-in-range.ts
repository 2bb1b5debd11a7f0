import { batchesOf } from '../src/batches/batches.js'
import { checkIdRange } from '../src/checks/batch/id-range.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { defineMatcher } from './adapter/define.js'
import { VOCABULARY_SIZE_RULES, vocabularySizeOf, type IdRangeOptions } from './adapter/subjects.js'

export const toHaveTokenIdsInRange = defineMatcher<[], IdRangeOptions>({
  name: 'toHaveTokenIdsInRange',
  subject: 'batches',
  parameters: {},
  options: VOCABULARY_SIZE_RULES,
  check({ name, subject, options, context }) {
    const feed = batchesOf(name, subject)
    const size = vocabularySizeOf(name, options)
    return withTokenRows({ name, options, context }, feed, (rows) => checkIdRange(rows, size, context))
  },
})
