import type { RunContext } from '../../core/context.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { median } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { Tally } from '../../core/report.js'
import { encodeGroup, groupDocuments } from '../encode.js'
import { firstMismatch, showTokens } from '../show.js'
import type { LoadedTokenizer } from '../tokenizer.js'

export interface Repeats {
  /** All that were read. */
  documents: number
  /** Those that were encoded, and their size. */
  repeated: number
  bytes: number
  /** Over the median of the repeats' times. */
  throughputMibS: number
  /** Documents whose ids differed between two repeats. */
  unstable: Tally
}

/** Encodes each document several times, compares the ids and takes the time. Past `byteLimit` it only reads, or stops. */
export async function encodeRepeatedly(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  { repeats, byteLimit = Infinity, stop = false }: { repeats: number; byteLimit?: number; stop?: boolean },
  context: RunContext,
): Promise<Repeats> {
  const times = Array.from({ length: repeats }, () => 0)
  const result = { documents: 0, repeated: 0, bytes: 0, unstable: new Tally() }
  for await (const group of groupDocuments(readForCheck(feed, 'document', context))) {
    if (stop && result.bytes >= byteLimit) break
    result.documents += group.length
    if (result.bytes >= byteLimit) continue
    const runs: ArrayLike<number>[][] = []
    for (let run = 0; run < repeats; run++) {
      const { ids, milliseconds } = await encodeGroup(tokenizer, group, { signal: context.signal })
      runs.push(ids)
      times[run]! += milliseconds
    }
    for (const [i, { value: text, location }] of group.entries()) {
      result.repeated++
      result.bytes += Buffer.byteLength(text)
      const first = runs[0]![i]!
      const other = runs.slice(1).find((run) => firstMismatch(first, run[i]!) !== undefined)?.[i]
      if (!other) continue
      const position = firstMismatch(first, other)!
      const show = (ids: ArrayLike<number>): string => showTokens(tokenizer, ids, position)
      result.unstable.add(() => ({
        location: { ...location, position },
        evidence: { text: quote(text), first: show(first), later: show(other) },
      }))
    }
  }
  return { ...result, throughputMibS: result.bytes / 2 ** 20 / (median(times) / 1000) }
}
