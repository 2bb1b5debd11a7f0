import { checkDuplicates, type DuplicateOptions } from '../src/checks/overlap/duplicates.js'
import { BY_RULE } from '../src/checks/overlap/examples.js'
import { UsageError } from '../src/core/errors.js'
import { rule, wholeFrom } from '../src/core/options.js'
import { hasMethod } from '../src/core/values.js'
import { GROUP_RULES } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'

export type { DuplicateOptions }

export const toHaveNoDuplicates = defineMatcher<[], DuplicateOptions>({
  name: 'toHaveNoDuplicates',
  subject: 'rows',
  parameters: {},
  options: {
    by: BY_RULE,
    similarity: rule('a number from 0.3 to 1', (value) => typeof value === 'number' && value >= 0.3 && value <= 1),
    minCharacters: wholeFrom(0),
    ...GROUP_RULES,
  },
  check({ name, subject, options, context }) {
    if (options.similarity !== undefined && hasMethod(subject, 'next')) {
      throw new UsageError(
        `${name}: similarity reads the rows twice, and an iterator can be read only once. Give a function that makes a new one: () => makeRows(), not makeRows().`,
      )
    }
    return checkDuplicates(rowsOf(name, subject), options, context)
  },
})
