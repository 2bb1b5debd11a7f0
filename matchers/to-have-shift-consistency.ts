import type { Convention } from '../src/batches/batch.js'
import { batchesOf } from '../src/batches/batches.js'
import { checkShift } from '../src/checks/batch/shift.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { oneOf } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from './adapter/subjects.js'

export interface ShiftOptions extends SpecialIdOptions {
  /** By default `aligned` for `labels` beside `input_ids`, and `shifted` for all other names. */
  convention?: Convention
}

export const toHaveShiftConsistency = defineMatcher<[], ShiftOptions>({
  name: 'toHaveShiftConsistency',
  subject: 'batches',
  parameters: {},
  options: { convention: oneOf('shifted', 'aligned'), ...SPECIAL_ID_RULES },
  check({ name, subject, options, context }) {
    const feed = batchesOf(name, subject)
    return withTokenRows({ name, options, context }, feed, (rows) =>
      checkShift(rows, { ...specialIds(name, feed, options), convention: options.convention }, context),
    )
  },
})
