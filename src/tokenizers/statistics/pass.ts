import type { RunContext } from '../../core/context.js'
import { readForCheck, type Chunks, type Feed } from '../../core/feed.js'
import { encodeAll } from '../encode.js'
import type { LoadedTokenizer } from '../tokenizer.js'
import { Accumulator, type Edits, type Statistics } from './accumulator.js'
import { codePoints, editDistance } from './edit-distance.js'

export type { Statistics }

export async function runPass(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  withEdits: boolean,
  context: RunContext,
): Promise<Statistics> {
  const accumulator = await accumulate(tokenizer, (inner) => readForCheck(feed, 'document', inner), withEdits, context)
  return accumulator.finish(feed.description, context.signal)
}

/** Encodes and decodes all that `read` gives, which may be nothing. The notes of the reading go to the accumulator. */
export async function accumulate(
  tokenizer: LoadedTokenizer,
  read: (context: RunContext) => Chunks<string>,
  withEdits: boolean,
  context: RunContext,
): Promise<Accumulator> {
  const { signal } = context
  const accumulator = new Accumulator(tokenizer, withEdits, context.groupBy)
  const chunks = read({ ...context, notes: accumulator.notes })
  for await (const { documents, ids, changed } of encodeAll(tokenizer, chunks, { roundTrip: true, signal })) {
    for (const [i, document] of documents.entries()) {
      const decoded = changed.get(i)
      const edits = withEdits && decoded !== undefined ? await editsBetween(document.value, decoded, signal) : undefined
      accumulator.add(document, ids[i]!, decoded, edits)
    }
  }
  return accumulator
}

async function editsBetween(text: string, decoded: string, signal: AbortSignal | undefined): Promise<Edits> {
  const [before, after] = [Buffer.from(text), Buffer.from(decoded)]
  const byteEdits = await editDistance(before, after, signal)
  const ascii = before.length === text.length && after.length === decoded.length
  return {
    byteEdits,
    characterEdits: ascii ? byteEdits : await editDistance(codePoints(text), codePoints(decoded), signal),
  }
}
