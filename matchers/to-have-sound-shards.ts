import { shardsOf } from '../src/batches/shards/index.js'
import { checkShards } from '../src/checks/shards/check.js'
import type { ShardExpectations } from '../src/checks/shards/findings.js'
import { UsageError } from '../src/core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { either, is, wholeFrom } from '../src/core/options.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import { VOCABULARY_SIZE_RULES, vocabularySizeOf, type IdRangeOptions } from './adapter/subjects.js'

export interface SoundShardsOptions extends IdRangeOptions, ShardExpectations, ExecutorOptions {
  /** The id between documents. It wins over the tokenizer's. Null for data that is meant to have none. */
  eosId?: number | null
}

export const toHaveSoundShards = defineMatcher<[], SoundShardsOptions>({
  name: 'toHaveSoundShards',
  subject: 'shards',
  parameters: {},
  options: {
    ...VOCABULARY_SIZE_RULES,
    eosId: either(wholeFrom(0), is.null),
    documents: is.countOrRange,
    tokens: is.countOrRange,
    packed: is.boolean,
    ...EXECUTOR_RULES,
  },
  check({ name, subject, options, context }) {
    const source = shardsOf(name, subject)
    const tokenizer = optionalTokenizer(name, options)
    const vocabularySize = vocabularySizeOf(name, options)
    const { eosId = tokenizer?.special.eos, documents, tokens, packed } = options
    if (eosId === undefined) {
      throw new UsageError(
        `${name}: the EOS id is not known. Give { eosId }, or a { tokenizer } that names it. For data without one, give { eosId: null }.`,
      )
    }
    if (eosId !== null && eosId >= vocabularySize)
      throw new UsageError(`${name}: the EOS id ${eosId} is not in a vocabulary of ${vocabularySize}.`)
    return checkShards(
      source,
      {
        vocabularySize,
        eosId,
        bosId: tokenizer?.special.bos,
        padId: tokenizer?.special.pad,
        documents,
        tokens,
        packed,
      },
      context,
      options.executor,
    )
  },
})
