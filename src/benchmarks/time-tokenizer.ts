import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import { readForCheck, type Feed } from '../core/feed.js'
import { encodeGroup, groupDocuments } from '../tokenizers/encode.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { timeSteps } from './time-steps.js'

export interface TokenizerTiming {
  documents: number
  tokens: number
  seconds: number
  tokensPerSecond: number
  throughputMibS: number
}

/** Encodes each document once. Reading the text, and getting it to the engine, is not timed. */
export async function timeTokenizer(
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  context: RunContext,
): Promise<TokenizerTiming> {
  const { signal } = context
  const groups = groupDocuments(readForCheck(feed, 'document', context))[Symbol.asyncIterator]()
  let [documents, tokens, bytes] = [0, 0, 0]
  try {
    // Starts the engine's threads, without filling its cache with the text that is to be timed.
    await tokenizer.encode('Warm up.')
    const { totalMs } = await timeSteps(
      async () => {
        const { done, value: group } = await groups.next()
        if (done) return 'ended'
        const { ids, milliseconds } = await encodeGroup(tokenizer, group, { signal })
        documents += group.length
        for (const { length } of ids) tokens += length
        for (const { value } of group) bytes += Buffer.byteLength(value)
        return milliseconds
      },
      Infinity,
      signal,
    )
    if (tokens === 0) throw new InputError(`There is nothing to time: ${feed.description} gave no tokens.`)
    const seconds = totalMs / 1000
    return { documents, tokens, seconds, tokensPerSecond: tokens / seconds, throughputMibS: bytes / 2 ** 20 / seconds }
  } finally {
    await groups.return?.()
  }
}
