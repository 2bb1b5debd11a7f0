import { batchesOf } from '../src/batches/batches.js'
import { hasDims, rankOf } from '../src/batches/tensor.js'
import { checkRepeats } from '../src/checks/batch/repeats.js'
import type { RepeatUnit } from '../src/checks/batch/sequences.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { UsageError } from '../src/core/errors.js'
import { is, oneOf } from '../src/core/options.js'
import { hasMethod, isIterable, isRecord } from '../src/core/values.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from './adapter/subjects.js'

export interface RepeatOptions extends SpecialIdOptions {
  /** `document` splits packed rows into their documents. Default: `row`. */
  by?: RepeatUnit
  /** The loader starts again when it has given all, so only its first epoch is judged. */
  endless?: boolean
}

export const toHaveNoRepeatedSequences = defineMatcher<[], RepeatOptions>({
  name: 'toHaveNoRepeatedSequences',
  subject: (subject) => (Array.isArray(subject) && subject.some(isLoader) ? 'loaders' : 'batches'),
  parameters: {},
  options: { by: oneOf('row', 'document'), endless: is.boolean, ...SPECIAL_ID_RULES },
  check({ name, subject, options, context }) {
    const list: unknown[] = Array.isArray(subject) && subject.some(isLoader) ? subject : [subject]
    if (list.length > 1 && !list.every((each) => isLoader(each) || Array.isArray(each)))
      throw new UsageError(`${name}: this list mixes loaders with other values. Give one loader for each rank.`)
    const loaders = list.map((each) => {
      const feed = batchesOf(name, each)
      return { feed, known: specialIds(name, feed, options) }
    })
    const { by = 'row', endless = false } = options
    const settings = { by, endless, tokenizer: optionalTokenizer(name, options) }
    // A location does not say which of several loaders it is in.
    if (loaders.length > 1) return checkRepeats(loaders, settings, context)
    const { feed, known } = loaders[0]!
    return withTokenRows({ name, options, context }, feed, (rows) =>
      checkRepeats([{ feed: rows, known }], settings, context),
    )
  },
})

/** As opposed to one batch, which may be an array or a map itself. */
function isLoader(value: unknown): boolean {
  const isNamed = (each: unknown): boolean => isRecord(each) && rankOf(each) === 0
  // An [x, y] pair of matrices has three axes, and a list of them four.
  if (Array.isArray(value)) return rankOf(value) > 3 || (value.length > 0 && value.every(isNamed))
  if (typeof value === 'function') return true
  return isNamed(value) && isIterable(value) && !hasDims(value) && !hasMethod(value, 'get')
}
