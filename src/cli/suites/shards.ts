import { stat } from 'node:fs/promises'
import { shards, shardsOf } from '../../batches/shards.js'
import { toHaveSoundShards } from '../../checks/shards/check.js'
import { createContext, type RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import { createHandle, feedOf } from '../../core/handle.js'
import { figure, plural } from '../../core/numbers.js'
import { ID_DTYPES, type Shard } from '../../io/shards/shard.js'
import { invoke, type Invocation } from '../../run/check.js'
import { commented } from '../code.js'
import type { DataSet } from '../identify.js'
import { measure } from '../survey.js'
import { atLeast, sourceOf, suiteOf, titleOf, type Job } from './shared.js'
import { eosOf } from './tokenizer.js'

const MOST_BYTES = 2 ** 30

export async function addShards(job: Job, set: DataSet): Promise<void> {
  const { flags, survey, file, tokenizer, rows } = job
  const options = { dtype: flags.oneOf('dtype', ID_DTYPES), ...flags.pick('format', 'field', 'split', 'subset') }
  const handle = shards(sourceOf(set), options)
  const source = shardsOf('init', handle)
  survey.begin('Token shards', titleOf(set), set)
  const stated = statedIds(job)
  if (!job.writesTest) {
    const calls = (tuning: object): Invocation =>
      invoke(toHaveSoundShards, handle, { tokenizer: tokenizer?.loaded, ...stated, ...tuning })
    return survey.run(suiteOf('shards', `the shards of ${titleOf(set)} are sound`, calls))
  }

  const first: Shard[] = []
  let [bytes, isWhole] = [0, true]
  const listing = createContext()
  for await (const shard of source.list(listing)) {
    bytes += (await stat(shard.path)).size
    isWhole = bytes <= MOST_BYTES || rows === Infinity
    if (!isWhole) break
    first.push(shard)
  }
  for (const note of listing.notes) survey.say(note)
  survey.partial ||= !isWhole

  let tokens
  if (first.length === 0) {
    for await (const _ of handle) break
    survey.say('The first shard is over 1 GiB, so only its start was read. With --rows all, init reads everything.')
  } else {
    // Not an attempt: what throws here, such as a missing dtype, would keep the test from ever running.
    async function* list({ faults }: RunContext): AsyncIterable<Shard> {
      faults.merge(listing.faults.counts())
      yield* first
    }
    const feed = feedOf(handle)!
    const part = createHandle({ ...feed, traits: { shards: { ...source, list, read: feed.read } } })
    const report = await measure(invoke(toHaveSoundShards, part, { tokenizer: tokenizer?.loaded, ...stated }), {
      redact: survey.redact,
    })
    survey.say(`Read ${isWhole ? 'all of it:' : 'the first'} ${plural(first.length, 'shard')}, ${report.measured}.`)
    survey.tell?.(report)
    const count = report.metrics.tokens as number
    if (isWhole && report.pass)
      tokens = commented([atLeast(count), Infinity], `Counted ${figure(count)}. It may shrink by 10%.`)
  }
  const code = file.declare('tokenFiles', file.call('shards', sourceOf(set), options), handle)
  const expected = { tokenizer: tokenizer?.code, ...stated, tokens }
  file.test(`the shards of ${titleOf(set)} are sound`, code, 'toHaveSoundShards', [], expected)
}

/** What the tokenizer does not tell. Neither is guessed from the ids, which are what is being tested. */
function statedIds({ flags, tokenizer }: Job): { vocabularySize?: number; eosId?: number | null } {
  const [size, eos] = [flags.count('vocabularySize'), eosOf(flags)]
  const vocabularySize = size ?? tokenizer?.loaded.vocabularySize
  const eosId = eos === null || !tokenizer ? eos : tokenizer.loaded.special.eos
  if (vocabularySize === undefined)
    throw new UsageError('Shards need the tokenizer that made them. Add its path, or give --vocabulary-size and --eos.')
  if (eosId === undefined || typeof eosId === 'string')
    throw new UsageError(
      'The id that ends a document is not known. Give it with --eos, or --eos none if there is none.',
    )
  if (eosId !== null && eosId >= vocabularySize)
    throw new UsageError(`The EOS id ${eosId} is not in a vocabulary of ${vocabularySize}.`)
  return { vocabularySize: size, eosId: eos === null || !tokenizer ? eosId : undefined }
}
