import { existsSync } from 'node:fs'
import type { RunContext } from '../core/context.js'
import { dependOn } from '../core/dependencies.js'
import { InputError, UsageError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, feedOf, type Handle } from '../core/handle.js'
import { plural } from '../core/numbers.js'
import { checkArgument, checkOptions, is, oneOf, rule, wholeFrom } from '../core/options.js'
import { kindOf } from '../core/values.js'
import { toPath } from '../io/paths.js'
import { isSpareShard, watchTokenizers } from '../io/shards/datatrove.js'
import { pickShards, ShardFinder } from '../io/shards/list.js'
import { ID_DTYPES, SHARD_FORMATS, type Shard, type ShardSettings } from '../io/shards/shard.js'
import { expectFiles, isPath, placeOf, type Paths } from '../io/source.js'
import { SPLIT_RULES, type SplitOptions } from '../io/splits.js'
import { cutBatches, type ShardBatch } from './cut-shards.js'

export interface ShardsOptions extends ShardSettings, SplitOptions {
  /** Default 1,024. */
  sequenceLength?: number
  /** Default 8. The last batch may be smaller. */
  batchSize?: number
  /** OLMo's label masks: one file for each shard, in the same order, with one byte for each token. */
  lossMasks?: Paths
  /** How many shards there must be. Any other number throws. */
  expect?: { files?: number }
}

/** The files behind `shards(...)`. */
export interface ShardSource {
  description: string
  /** In order. A shard on the Hub is downloaded when its turn comes. */
  list(context: RunContext): AsyncIterable<Shard>
}

declare module '../core/feed.js' {
  interface Traits {
    shards?: ShardSource & Pick<Feed<unknown>, 'read'>
  }
}

const PATHS = rule('a path, a folder, a glob or a list of them', (value) => {
  const paths: unknown[] = [value].flat()
  return paths.length > 0 && paths.every(isPath)
})

/** Batches of `input_ids` and `targets`, cut from token files. */
export function shards(source: Paths, options: ShardsOptions = {}): Handle<ShardBatch> {
  checkArgument('shards', 'the source', source, PATHS)
  checkOptions('shards', options, {
    format: oneOf(...SHARD_FORMATS),
    dtype: oneOf(...ID_DTYPES),
    field: is.string,
    sequenceLength: wholeFrom(1),
    batchSize: wholeFrom(1),
    lossMasks: PATHS,
    expect: is.object,
    ...SPLIT_RULES,
  })
  checkOptions('shards, in expect', options.expect ?? {}, { files: wholeFrom(1) })
  const { format, dtype, field, split, subset, sequenceLength = 1024, batchSize = 8 } = options
  const place = placeOf('shards', patternsOf(source), { split, subset, expect: options.expect, pick: pickShards })
  const maskPlace = options.lossMasks && placeOf('shards', patternsOf(options.lossMasks), { pick: pickShards })
  const { description } = place

  async function* list(context: RunContext): AsyncIterable<Shard> {
    const finder = new ShardFinder({ format, dtype, field }, context.signal)
    const files = expectFiles(description, await finder.among(await place.list(context)), options.expect?.files)
    const masks = maskPlace ? await maskPlace.list(context) : undefined
    if (masks && masks.length !== files.length) {
      throw new InputError(
        `lossMasks names ${plural(masks.length, 'file')}, and ${description} ${plural(files.length, 'shard')}.`,
        {
          fix: 'Give one mask for each shard, in the same order.',
        },
      )
    }
    const compareTokenizer = watchTokenizers(context.faults)
    for (const [i, file] of files.entries()) {
      if (i > 0) context.progress.share = Math.max(context.progress.share ?? 0, i / files.length)
      const shard = await finder.describe(file, masks?.[i])
      if (file.size === 0 && (await isSpareShard(shard))) continue
      await compareTokenizer(shard)
      yield shard
    }
  }
  const read: Feed<ShardBatch>['read'] = (context) =>
    cutBatches(list(context), sequenceLength, batchSize, description, context)
  return createHandle({
    description,
    read,
    fingerprint: () => Promise.resolve(undefined),
    traits: { shards: { description, list, read } },
  })
}

/** Megatron names a dataset by the prefix of its two files. */
function patternsOf(source: Paths): string[] {
  return [source]
    .flat()
    .map(toPath)
    .map((path) => {
      if (existsSync(path)) return path
      dependOn(`${path}.idx`)
      return existsSync(`${path}.idx`) ? `${path}.idx` : path
    })
}

/** Whether batches are cut from token files, also behind `take` or `map`. */
export function isFromShards(feed: Feed<unknown>): boolean {
  return feed.traits?.shards !== undefined
}

/** Whether a subject is `shards(...)` itself, without a step after it. */
export function isWholeShards(subject: unknown): boolean {
  const feed = feedOf(subject)
  return feed !== undefined && feed.traits?.shards?.read === feed.read
}

/** The files of a matcher's subject. */
export function shardsOf(caller: string, subject: unknown): ShardSource {
  const feed = feedOf(subject)
  const source = feed?.traits?.shards
  if (!source)
    throw new UsageError(
      `${caller}: expected shards(path), but got ${feed ? 'another kind of data' : kindOf(subject)}.`,
    )
  if (isWholeShards(subject)) return source
  throw new UsageError(
    `${caller}: whole files are checked, so give it shards(...) itself, without take, sample, filter or map. To check fewer, narrow the pattern.`,
  )
}
