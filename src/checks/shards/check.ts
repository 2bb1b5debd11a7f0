import { shardsOf, type ShardSource } from '../../batches/shards.js'
import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type Executor, type ExecutorOptions, type Task } from '../../core/executor.js'
import { either, is, wholeFrom } from '../../core/options.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { VOCABULARY_SIZE_RULES, vocabularySizeOf, type IdRangeOptions } from '../common/options.js'
import type { ShardExpectations } from './findings.js'
import { mergeShards } from './merge.js'
import type { ScanOptions, ShardResult } from './result.js'
import { scanShard } from './scan.js'

export interface SoundShardsOptions extends IdRangeOptions, ShardExpectations, ExecutorOptions {
  /** The id between documents. It wins over the tokenizer's. Null for data that is meant to have none. */
  eosId?: number | null
}

export const toHaveSoundShards: Check<[], SoundShardsOptions> = {
  name: 'toHaveSoundShards',
  subject: 'shards',
  options: {
    ...VOCABULARY_SIZE_RULES,
    eosId: either(wholeFrom(0), is.null),
    documents: is.countOrRange,
    tokens: is.countOrRange,
    packed: is.boolean,
    ...EXECUTOR_RULES,
  },
  async plan({ name, subject, options, context }) {
    const source = shardsOf(name, subject)
    const tokenizer = optionalTokenizer(name, options)
    const vocabularySize = vocabularySizeOf(name, options)
    const { eosId = tokenizer?.special.eos, documents, tokens, packed, executor } = options
    if (eosId === undefined) {
      throw new UsageError(
        `${name}: the EOS id is not known. Give { eosId }, or a { tokenizer } that names it. For data without one, give { eosId: null }.`,
      )
    }
    if (eosId !== null && eosId >= vocabularySize)
      throw new UsageError(`${name}: the EOS id ${eosId} is not in a vocabulary of ${vocabularySize}.`)
    const { bos: bosId, pad: padId } = tokenizer?.special ?? {}
    const wanted = { vocabularySize, eosId, bosId, padId, documents, tokens, packed }
    Object.assign(context.progress, { done: 0, unit: 'token', share: undefined })
    const results = executor ? await scanOn(executor, source, wanted, context) : []
    if (!executor) for await (const shard of source.list(context)) results.push(await scanShard(shard, wanted, context))
    return mergeShards(results, wanted, source.description)
  },
}

async function scanOn(
  executor: Executor,
  source: ShardSource,
  options: ScanOptions,
  context: RunContext,
): Promise<ShardResult[]> {
  const tasks: Task[] = []
  for await (const shard of source.list(context)) {
    const paths = [shard, shard.index, shard.lossMask, shard.metadata].flatMap((file) => file?.path ?? [])
    tasks.push({ kind: 'shard', name: shard.name, paths, input: { shard, options } })
  }
  const results: ShardResult[] = []
  context.progress.share = 0
  for await (const result of executor.run(tasks, context) as AsyncIterable<ShardResult>) {
    context.progress.done += result.tokens
    context.progress.share = results.push(result) / tasks.length
  }
  return results
}
