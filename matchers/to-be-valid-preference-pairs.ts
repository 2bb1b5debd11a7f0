import { batchesOf } from '../src/batches/batches.js'
import { checkPairs, type PairSettings } from '../src/checks/pairs/check.js'
import { withPairs } from '../src/checks/views/with-rows.js'
import type { Feed } from '../src/core/feed.js'
import { is, wholeFrom } from '../src/core/options.js'
import { hasMethod, isIterable, isRecord } from '../src/core/values.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { rowsOf } from '../src/sources/rows.js'
import type { EncoderDecoder } from '../src/tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'

export interface PreferencePairOptions extends PairSettings, GroupOptions {
  /** For a trainer's own ids: names the tokens in messages, and tells an answer that is only markup. */
  tokenizer?: EncoderDecoder
}

export const toBeValidPreferencePairs = defineMatcher<[], PreferencePairOptions>({
  name: 'toBeValidPreferencePairs',
  subject: 'pairs',
  parameters: {},
  options: {
    tokenizer: is.checkedLater,
    maxLength: wholeFrom(1),
    padId: is.integer,
    assistantId: wholeFrom(0),
    ...GROUP_RULES,
  },
  check({ name, subject, options, context }) {
    const tokenizer = optionalTokenizer(name, options)
    return withPairs({ name, options, context }, pairsOf(name, subject), (rows) =>
      checkPairs(rows, { ...options, tokenizer }, context),
    )
  },
})

/** Rows of any kind, or one batch as an object or a map. */
function pairsOf(name: string, subject: unknown): Feed<unknown> {
  const isOneBatch = isRecord(subject) && (!isIterable(subject) || hasMethod(subject, 'get'))
  return isOneBatch ? batchesOf(name, subject) : rowsOf(name, subject)
}
