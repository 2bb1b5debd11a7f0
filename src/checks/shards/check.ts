import { shardsOf, type ShardSource } from '../../batches/shards.js'
import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { either, is, wholeFrom } from '../../core/options.js'
import type { Shard } from '../../io/shards/shard.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { VOCABULARY_SIZE_RULES, vocabularySizeOf, type IdRangeOptions } from '../common/options.js'
import { IdSample, sampleSettings } from '../foreign-tokens/sample.js'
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
    const { eosId = tokenizer?.special.eos, documents, tokens, packed } = options
    if (eosId === undefined) {
      throw new UsageError(
        `${name}: the EOS id is not known. Give { eosId }, or a { tokenizer } that names it. For data without one, give { eosId: null }.`,
      )
    }
    if (eosId !== null && eosId >= vocabularySize)
      throw new UsageError(`${name}: the EOS id ${eosId} is not in a vocabulary of ${vocabularySize}.`)
    const { bos: bosId, pad: padId } = tokenizer?.special ?? {}
    const sampling = tokenizer && (await sampleSettings(tokenizer, { eosId: eosId ?? undefined, padId }))
    const wanted = { vocabularySize, eosId, bosId, padId, documents, tokens, packed, sampling }
    Object.assign(context.progress, { done: 0, unit: 'token', share: undefined })
    const results: ShardResult[] = []
    const all = new IdSample(sampling ?? {})
    for await (const { sample, ...result } of scanAll(source, wanted, context)) {
      results.push(result)
      if (sample) all.merge(sample)
    }
    const summary = mergeShards(results, wanted, source.description)
    if (!tokenizer) return summary
    const { findings, notes } = await all.judge(tokenizer, context.signal)
    return { ...summary, findings: [...summary.findings, ...findings], notes: [...summary.notes!, ...notes] }
  },
}

async function* scanAll(source: ShardSource, options: ScanOptions, context: RunContext): AsyncIterable<ShardResult> {
  const shards: Shard[] = []
  for await (const shard of source.list(context)) shards.push(shard)
  const files = shards.map((shard) => ({
    name: shard.name,
    paths: [shard, shard.index, shard.lossMask, shard.metadata].flatMap((file) => file?.path ?? []),
    recipe: { step: 'scanShard', args: [shard, options], secondsPerMb: 0.0007 },
  }))
  let done = 0
  for await (const scanned of context.spread!.eachFile<ShardResult>(files, context)) {
    context.progress.done += scanned?.tokens ?? 0
    yield scanned ?? (await scanShard(shards[done]!, options, context))
    context.progress.share = ++done / shards.length
  }
}
