// The parts of a source on this machine: from the cache, on threads, or in the test's own thread.
import { stat } from 'node:fs/promises'
import type { RunContext } from '../../core/context.js'
import { sum } from '../../core/numbers.js'
import { stampOf } from '../../io/paths.js'
import { slicesOf } from '../../io/slices.js'
import { CachedResults } from '../cache/results.js'
import { outcomeOf, tokenizersOf, workOf, type Member, type Outcome, type Team } from './team.js'
import { onThreads, threadsFor } from './threads.js'
import { doWork, sameForAll, type Work } from './work.js'

/** With so many slices for each thread, little time is lost at the end, when some have none left. */
const SLICES_FOR_A_THREAD = 16
const [LEAST_SLICE, MOST_SLICE] = [2 ** 20, 2 ** 24]
/** How many parts for each thread may be done, or wait, while an earlier one is not. */
const AHEAD = 8
const READING_SECONDS_PER_MB = 0.005

/** In the order of the source. */
export async function* localOutcomes(team: Team, { signal }: RunContext): AsyncIterable<Outcome> {
  const { listing, members, workers } = team
  const cache = team.cacheFolder === undefined ? undefined : new CachedResults(team)
  const misses = (await cache?.findMisses(signal)) ?? listing.files.map(() => members)
  const toRead = listing.files.map(({ size }, index) => (misses[index]!.length > 0 ? size : 0))
  const seconds = sum([...toRead.entries()], ([index, size]) => (size / 1e6) * secondsPerMbOf(misses[index]!))
  const threads = workers ?? threadsFor(seconds)
  if (threads === 0 && !cache)
    return yield outcomeOf(0, listing.files[0]!, members, sameForAll(members, { needsWhole: '' }))

  const tokenizers = tokenizersOf(members)
  const pool = threads > 0 ? onThreads(threads, tokenizers, signal) : undefined
  const run = pool?.run ?? ((work: Work) => doWork(work, tokenizers, signal, { workers }))
  const even = threads > 0 ? sum(toRead, Number) / (threads * SLICES_FOR_A_THREAD) : MOST_SLICE
  const cutting = { threads, bytes: Math.min(Math.max(even, workers ? 1 : LEAST_SLICE), MOST_SLICE) }

  /** Each is wrapped, so that it is not awaited before the next has started. */
  async function* started(): AsyncIterable<{ outcome: Promise<Outcome> | Outcome }> {
    for (const [index, whole] of listing.files.entries()) {
      const lacking: Member[] = []
      for (const member of members.filter(({ hasLeft }) => !hasLeft)) {
        const kept = misses[index]!.includes(member) ? undefined : await cache!.read(member, index)
        if (!kept) lacking.push(member)
        for (const outcome of kept ?? []) yield { outcome }
      }
      if (lacking.length === 0) continue
      const path = await whole.fetch(signal)
      for await (const slice of slicesOf(whole, path, team.source.options, cutting)) {
        const [file, wanting] = [{ ...whole, slice }, lacking.filter(({ hasLeft }) => !hasLeft)]
        if (wanting.length === 0) break
        const outcome = run(workOf(team, wanting, file, path)).then(async (answer) => {
          const isSame = file.isRemote || (await stat(path).then(stampOf, String)) === file.version
          return outcomeOf(
            index,
            file,
            wanting,
            isSame ? answer : sameForAll(wanting, { needsWhole: `${file.name} has changed` }),
          )
        })
        outcome.catch(() => {})
        yield { outcome }
      }
    }
  }

  const pending: (Promise<Outcome> | Outcome)[] = []
  async function next(): Promise<Outcome> {
    const outcome = await pending.shift()!
    if (!outcome.isFromCache) await cache?.keep(outcome)
    return outcome
  }
  try {
    for await (const { outcome } of started()) if (pending.push(outcome) > threads * AHEAD) yield await next()
    while (pending.length > 0) yield await next()
  } finally {
    pool?.stop()
    await cache?.close()
  }
}

function secondsPerMbOf(members: Member[]): number {
  return sum(members, ({ plan }) => plan.secondsPerMb) + READING_SECONDS_PER_MB
}
