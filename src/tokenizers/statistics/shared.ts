import { finishReading, type RunContext } from '../../core/context.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import type { Measure } from '../splits/measures.js'
import type { LoadedTokenizer } from '../tokenizer.js'
import { accumulateInParts } from './parts.js'
import { accumulate, type Statistics } from './pass.js'

interface Pass {
  fingerprint: string
  /** Undefined once the pass has failed or was aborted. */
  result: Promise<Statistics | undefined>
  isDone: boolean
  /** Those that saw its rows. */
  rowHooks: RunContext['rowHooks']
}

const passes = new WeakMap<LoadedTokenizer, WeakMap<object, Pass>>()

/**
 * The statistics of a tokenizer on a corpus. Matchers share one pass, by the identity of the two, for as long as the
 * files keep their content. A matcher that runs beside another waits for that one's pass.
 */
export async function statisticsOf(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  withEdits: boolean,
  context: RunContext,
  measures: readonly Measure[] = [],
): Promise<Statistics> {
  const statistics = await findOrRun(tokenizer, feed, withEdits, context, measures)
  for (const note of statistics.notes) context.notes.add(note)
  context.faults.merge(statistics.faults)
  return statistics
}

async function findOrRun(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  withEdits: boolean,
  context: RunContext,
  measures: readonly Measure[],
): Promise<Statistics> {
  async function run(): Promise<Statistics> {
    const accumulator =
      (await accumulateInParts({ tokenizer, feed, withEdits, groupBy: context.groupBy, measures }, context)) ??
      (await accumulate(tokenizer, (inner) => readForCheck(feed, 'document', inner), withEdits, context, measures))
    // Before the result can be shared.
    await finishReading(context)
    return accumulator.finish(feed.description, context.signal)
  }
  const files = await feed.fingerprint()
  if (files === undefined) return run()
  const fingerprint =
    files + (context.execution?.executor?.description ?? (await context.spread?.contentOf(feed, context)))

  const byFeed = passes.get(tokenizer) ?? new WeakMap<object, Pass>()
  passes.set(tokenizer, byFeed)
  for (
    let tried: Pass | undefined, pass = byFeed.get(feed);
    pass && pass !== tried;
    tried = pass, pass = byFeed.get(feed)
  ) {
    // Where checks take turns, one that waited for another would keep the turn from it.
    const seenBy = pass.rowHooks
    const isSame = pass.fingerprint === fingerprint && (context.rowHooks ?? []).every((hook) => seenBy?.includes(hook))
    const canUse = isSame && !context.isRetry && (pass.isDone || !context.readShared)
    const kept = canUse ? await pass.result : undefined
    const hasAll = kept && (kept.hasEdits || !withEdits) && measures.every((measure) => kept.splits[measure])
    if (hasAll && (context.groupBy ?? kept.groups?.column) === kept.groups?.column) return kept
  }
  context.signal?.throwIfAborted()
  const running = run()
  const own = { fingerprint, result: running.catch(() => undefined), isDone: false, rowHooks: context.rowHooks }
  byFeed.set(feed, own)
  return running.finally(() => (own.isDone = true))
}
