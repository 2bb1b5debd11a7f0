import { batchesOf } from '../src/batches/batches.js'
import { checkPacking } from '../src/checks/batch/padding.js'
import { is } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from './adapter/subjects.js'

export const toHavePackingEfficiencyAbove = defineMatcher<[ratio: number], SpecialIdOptions>({
  name: 'toHavePackingEfficiencyAbove',
  subject: 'batches',
  parameters: { ratio: is.share },
  options: SPECIAL_ID_RULES,
  check({ name, subject, options, context }, ratio) {
    const feed = batchesOf(name, subject)
    return checkPacking(feed, ratio, specialIds(name, feed, options), context)
  },
})
