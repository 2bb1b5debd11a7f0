import type { ShardSource } from '../../batches/shards/index.js'
import type { RunContext } from '../../core/context.js'
import type { Executor, Task } from '../../core/executor.js'
import type { CheckReport } from '../../core/report.js'
import type { ShardExpectations } from './findings.js'
import { mergeShards } from './merge.js'
import type { ScanOptions, ShardResult } from './result.js'
import { scanShard } from './scan.js'

export async function checkShards(
  source: ShardSource,
  options: ScanOptions & ShardExpectations,
  context: RunContext,
  executor?: Executor,
): Promise<CheckReport> {
  Object.assign(context.progress, { done: 0, unit: 'token', share: undefined })
  if (executor) return mergeShards(await scanOn(executor, source, options, context), options, source.description)
  const results: ShardResult[] = []
  for await (const shard of source.list(context)) results.push(await scanShard(shard, options, context))
  return mergeShards(results, options, source.description)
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
