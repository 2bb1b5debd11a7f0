import type { ShardSource } from '../../batches/shards/index.js'
import type { RunContext } from '../../core/context.js'
import type { CheckReport } from '../../core/report.js'
import type { ShardExpectations } from './findings.js'
import { mergeShards } from './merge.js'
import type { ScanOptions, ShardResult } from './result.js'
import { scanShard } from './scan.js'

export async function checkShards(
  source: ShardSource,
  options: ScanOptions & ShardExpectations,
  context: RunContext,
): Promise<CheckReport> {
  Object.assign(context.progress, { done: 0, unit: 'token', share: undefined })
  const results: ShardResult[] = []
  for await (const shard of source.list(context)) results.push(await scanShard(shard, options, context))
  return mergeShards(results, options, source.description)
}
