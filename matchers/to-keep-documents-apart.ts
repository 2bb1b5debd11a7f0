import { batchesOf, traitsOf } from '../src/batches/batches.js'
import { isFromShards } from '../src/batches/shards/index.js'
import { checkDocumentsApart } from '../src/checks/batch/documents-apart.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { UsageError } from '../src/core/errors.js'
import { is } from '../src/core/options.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from './adapter/subjects.js'

export interface DocumentsApartOptions extends SpecialIdOptions {
  /** By default each EOS is judged by what follows it, because a chat's turns may end in EOS too. */
  eosEndsDocument?: boolean
}

export const toKeepDocumentsApart = defineMatcher<[], DocumentsApartOptions>({
  name: 'toKeepDocumentsApart',
  subject: 'batches',
  parameters: {},
  options: { eosEndsDocument: is.boolean, ...SPECIAL_ID_RULES },
  check({ name, subject, options, context }) {
    const feed = batchesOf(name, subject)
    if (isFromShards(feed)) {
      throw new UsageError(
        `${name}: a shard stores no positions, so this cannot be told from it. Check the trainer's own batches, with pythonLoader().`,
      )
    }
    const { eosEndsDocument } = options
    const tokenizer = optionalTokenizer(name, options) ?? traitsOf(feed).tokenizer
    return withTokenRows({ name, options, context }, feed, (rows) =>
      checkDocumentsApart(rows, { ...specialIds(name, feed, options), eosEndsDocument, tokenizer }, context),
    )
  },
})
