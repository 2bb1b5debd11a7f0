import { checkDisjoint, type ByEachSide, type DisjointOptions } from '../src/checks/overlap/disjoint.js'
import { BY_RULE } from '../src/checks/overlap/examples.js'
import { checkOptions, either, is, oneOf, rule, wholeFrom } from '../src/core/options.js'
import { isRecord } from '../src/core/values.js'
import { GROUP_RULES } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'

export type { DisjointOptions }

export const toBeDisjointFrom = defineMatcher<[other: unknown], DisjointOptions>({
  name: 'toBeDisjointFrom',
  subject: 'rows',
  parameters: { other: is.checkedLater },
  options: {
    by: either(BY_RULE, rule('{ subject, other }', isRecord)),
    ngram: wholeFrom(1),
    unit: oneOf('word', 'character'),
    ...GROUP_RULES,
  },
  check({ name, subject, options, context }, other) {
    if (isRecord(options.by))
      checkOptions(`${name}, in by`, options.by as ByEachSide, { subject: BY_RULE, other: BY_RULE })
    return checkDisjoint({ subject: rowsOf(name, subject), other: rowsOf(name, other) }, options, context)
  },
})
