import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, transform, type Feed } from '../../core/feed.js'
import { median, plural } from '../../core/numbers.js'
import { onBoundary, quote } from '../../core/quote.js'
import { Tally } from '../../core/tally.js'
import { encodeGroup, groupDocuments } from '../encode.js'
import { firstMismatch, showTokens } from '../show.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'

export interface Repeats {
  /** Those that were encoded, and their size. */
  documents: number
  bytes: number
  /** Whether more documents followed. */
  stoppedEarly: boolean
  /** Over the median of the repeats' times. */
  throughputMibS: number
  /** Documents whose ids differed between two repeats. */
  unstable: Tally
  /** The BPE dropout of the tokenizer's file, where there were repeats. A small one may by chance change none. */
  dropout: number | undefined
}

export const DROPOUT_FIX =
  'If this is BPE dropout, set "dropout": null in tokenizer.json, and turn it on only while training.'

/** Why the ids cannot be relied on to come again, if they cannot. */
export function instability({ unstable, dropout }: Repeats): string | undefined {
  if (unstable.count > 0) return `${plural(unstable.count, 'document')} got other ids on a repeat`
  return dropout === undefined
    ? undefined
    : `its file sets a dropout of ${dropout}, though by chance no repeat differed`
}

/** Figures that would come out differently next time are no measurement. */
export function refuseUnstable(tokenizer: string, repeats: Repeats): void {
  const reason = instability(repeats)
  if (reason === undefined) return
  throw new InputError(`The tokenizer ${tokenizer} is non-deterministic: ${reason}.`, {
    location: repeats.unstable.cases[0]?.location,
    fix: DROPOUT_FIX,
  })
}

/** Encodes each document several times, compares the ids and takes the time. It stops soon after `byteLimit`. */
export async function encodeRepeatedly(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  { repeats, byteLimit = Infinity }: { repeats: number; byteLimit?: number },
  context: RunContext,
): Promise<Repeats> {
  const times = Array.from({ length: repeats }, () => 0)
  const result = { documents: 0, bytes: 0, stoppedEarly: false, unstable: new Tally() }
  // A first part needs no more than that of one long document either.
  const shorten = (entry: Entry<string>): Entry<string> =>
    entry.value.length > byteLimit
      ? { ...entry, value: entry.value.slice(0, onBoundary(entry.value, byteLimit)) }
      : entry
  for await (const group of groupDocuments(transform(readForCheck(feed, 'document', context), shorten))) {
    result.stoppedEarly = result.bytes >= byteLimit
    if (result.stoppedEarly) break
    result.documents += group.length
    const runs: ArrayLike<number>[][] = []
    for (let run = 0; run < repeats; run++) {
      const { ids, milliseconds } = await encodeGroup(tokenizer, group, { signal: context.signal })
      runs.push(ids)
      times[run]! += milliseconds
    }
    for (const [i, { value: text, location }] of group.entries()) {
      result.bytes += Buffer.byteLength(text)
      const first = runs[0]![i]!
      const other = runs.slice(1).find((run) => firstMismatch(first, run[i]!) !== undefined)?.[i]
      if (!other) continue
      const position = firstMismatch(first, other)!
      const show = (ids: ArrayLike<number>): string => showTokens(tokenizer, ids, position)
      result.unstable.add(location, () => ({
        position,
        evidence: { text: quote(text), first: show(first), later: show(other) },
      }))
    }
  }
  const dropout = partsOf(tokenizer).files?.file.definition.model.dropout ?? 0
  return {
    ...result,
    throughputMibS: result.bytes / 2 ** 20 / (median(times) / 1000),
    dropout: repeats > 1 && dropout > 0 && dropout < 1 ? dropout : undefined,
  }
}
