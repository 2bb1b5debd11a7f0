import { batchesOf } from '../src/batches/batches.js'
import { checkEosRatio } from '../src/checks/batch/padding.js'
import { UsageError } from '../src/core/errors.js'
import { is } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from './adapter/subjects.js'

export const toHaveEosRatioWithin = defineMatcher<[range: [number, number]], SpecialIdOptions>({
  name: 'toHaveEosRatioWithin',
  subject: 'batches',
  parameters: { range: is.shareRange },
  options: SPECIAL_ID_RULES,
  check({ name, subject, options, context }, range) {
    const feed = batchesOf(name, subject)
    const ids = specialIds(name, feed, options)
    if (ids.eosId === undefined) {
      throw new UsageError(
        `${name}: the EOS id is not known. Give { eosId }, or a { tokenizer } that names it: loadTokenizer(source, { eos: '<|endoftext|>' }).`,
      )
    }
    return checkEosRatio(feed, range, ids, context)
  },
})
