import { batchesOf } from '../src/batches/batches.js'
import { checkIdRange } from '../src/checks/batch/id-range.js'
import { UsageError } from '../src/core/errors.js'
import { is, wholeFrom } from '../src/core/options.js'
import type { EncoderDecoder } from '../src/tokenizers/engines/foreign.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { defineMatcher } from './adapter/define.js'

/** One of the two is needed. `vocabularySize` wins, for a model with more embedding rows than tokens. */
export interface IdRangeOptions {
  tokenizer?: EncoderDecoder
  vocabularySize?: number
}

export const toHaveTokenIdsInRange = defineMatcher<[], IdRangeOptions>({
  name: 'toHaveTokenIdsInRange',
  subject: 'batches',
  parameters: {},
  options: { tokenizer: is.checkedLater, vocabularySize: wholeFrom(1) },
  check({ name, subject, options: { tokenizer, vocabularySize }, context }) {
    const feed = batchesOf(name, subject)
    const size = vocabularySize ?? (tokenizer && asTokenizer(name, tokenizer).vocabularySize)
    if (!size) throw new UsageError(`${name}: give { vocabularySize }, or a { tokenizer } that knows its own.`)
    return withTokenRows({ name, options: { tokenizer }, context }, feed, (rows) => checkIdRange(rows, size, context))
  },
})
