import { shardsOf } from '../src/batches/shards/index.js'
import { checkShards } from '../src/checks/shards/check.js'
import type { ShardExpectations } from '../src/checks/shards/findings.js'
import { UsageError } from '../src/core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { either, is, rule, wholeFrom } from '../src/core/options.js'
import { asTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import type { IdRangeOptions } from './to-have-token-ids-in-range.js'

export interface SoundShardsOptions extends IdRangeOptions, ShardExpectations, ExecutorOptions {
  /** The id between documents. It wins over the tokenizer's. Null for data that is meant to have none. */
  eosId?: number | null
}

const count = either(wholeFrom(1), is.range)

export const toHaveSoundShards = defineMatcher<[], SoundShardsOptions>({
  name: 'toHaveSoundShards',
  subject: 'shards',
  parameters: {},
  options: {
    tokenizer: is.checkedLater,
    vocabularySize: wholeFrom(1),
    eosId: either(
      wholeFrom(0),
      rule('null', (value) => value === null),
    ),
    documents: count,
    tokens: count,
    packed: is.boolean,
    ...EXECUTOR_RULES,
  },
  check({ name, subject, options, context }) {
    const source = shardsOf(name, subject)
    const tokenizer = options.tokenizer === undefined ? undefined : asTokenizer(name, options.tokenizer)
    const {
      vocabularySize = tokenizer?.vocabularySize,
      eosId = tokenizer?.special.eos,
      documents,
      tokens,
      packed,
    } = options
    if (!vocabularySize)
      throw new UsageError(`${name}: give { vocabularySize }, or a { tokenizer } that knows its own.`)
    if (eosId === undefined) {
      throw new UsageError(
        `${name}: the EOS id is not known. Give { eosId }, or a { tokenizer } that names it. For data without one, give { eosId: null }.`,
      )
    }
    if (eosId !== null && eosId >= vocabularySize)
      throw new UsageError(`${name}: the EOS id ${eosId} is not in a vocabulary of ${vocabularySize}.`)
    return checkShards(
      source,
      { vocabularySize, eosId, bosId: tokenizer?.special.bos, documents, tokens, packed },
      context,
      options.executor,
    )
  },
})
