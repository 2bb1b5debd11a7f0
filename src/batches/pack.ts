import { letTimersRun, type RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { InputError, UsageError } from '../core/errors.js'
import { withStep, type Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { figure, plural } from '../core/numbers.js'
import { checkOptions, is, required, wholeFrom } from '../core/options.js'
import { documentsOf, type Text } from '../data/text.js'
import { warnOfClassLater } from '../tokenizers/class-difference.js'
import { encodeAll, requestOf } from '../tokenizers/encode.js'
import type { EncoderDecoder } from '../tokenizers/engines/foreign.js'
import { asTokenizer, type LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { madeOfMapped } from './collate.js'

export interface PackOptions {
  tokenizer: EncoderDecoder
  sequenceLength: number
  /** Default 8. The last batch may be smaller. */
  batchSize?: number
}

export type PackedBatch = {
  input_ids: number[][]
  /** The inputs one position on. */
  targets: number[][]
}

/** Documents, each followed by EOS, as one stream of tokens cut into full rows. */
export function pack(data: Text, options: PackOptions): Handle<PackedBatch> {
  const feed = documentsOf('pack', data)
  checkOptions('pack', options, {
    tokenizer: required(is.checkedLater),
    sequenceLength: required(wholeFrom(1)),
    batchSize: wholeFrom(1),
  })
  const tokenizer = asTokenizer('pack', options.tokenizer)
  const eosId = tokenizer.special.eos
  if (eosId === undefined) {
    throw new UsageError(
      `pack: ${tokenizer.name} names no EOS token to end documents with. Name one: loadTokenizer(source, { eos: '<|endoftext|>' }).`,
    )
  }
  const { sequenceLength, batchSize = 8 } = options
  return createHandle({
    description: withStep(feed, 'packed'),
    traits: { eosId, padId: tokenizer.special.pad, tokenizer },
    madeOfMapped,
    fingerprint: () => Promise.resolve(undefined),
    read: (context) => inBatches(windows(feed, tokenizer, sequenceLength, context), batchSize),
  })
}

interface Window {
  window: number[]
  documents: NonNullable<Entry<unknown>['madeOf']>[number]
}

/** Runs of `length + 1` tokens, each starting on the last token of the one before. */
async function* windows(
  feed: Feed<string>,
  tokenizer: LoadedTokenizer,
  length: number,
  context: RunContext,
): AsyncIterable<Window> {
  const { signal } = context
  warnOfClassLater(tokenizer, context)
  let window: number[] = []
  let documents: Window['documents'] = []
  let rows = 0
  // Encoding is the work that a timing measures here, so the text may be in memory, and little is encoded ahead.
  const pace = context.timed && { lanes: 1, groupSize: length }
  for await (const group of encodeAll(
    tokenizer,
    feed.read({ ...context, timed: context.timed && 'input' }),
    requestOf(context),
    pace,
  )) {
    for (const [index, ids] of group.ids.entries()) {
      const document = group.documents[index]!
      documents.push({ ...document, start: window.length })
      for (let i = 0; i <= ids.length; i++) {
        if (window.push(ids[i] ?? tokenizer.special.eos!) <= length) continue
        const last = window[length]!
        yield { window, documents }
        window = [last]
        documents = [{ ...document, start: 0 }]
        rows++
      }
    }
    await letTimersRun(signal)
  }
  if (rows === 0) {
    throw new InputError(
      `${feed.description} gives ${plural(window.length, 'token')}, and one row takes ${figure(length + 1)}.`,
      {
        fix: 'Lower sequenceLength, or give more text.',
      },
    )
  }
  if (window.length > 1)
    context.notes.add(`pack left out the last ${plural(window.length - 1, 'token')}, too few for a row.`)
}

async function* inBatches(windows: AsyncIterable<Window>, batchSize: number): Chunks<PackedBatch> {
  const rows: Window[] = []
  let batch = 0
  const entryOf = (all: Window[]): Entry<PackedBatch> => ({
    value: {
      input_ids: all.map(({ window }) => window.slice(0, -1)),
      targets: all.map(({ window }) => window.slice(1)),
    },
    location: { batch: batch++ },
    madeOf: all.map(({ documents }) => documents),
  })
  for await (const window of windows) if (rows.push(window) === batchSize) yield [entryOf(rows.splice(0))]
  if (rows.length > 0) yield [entryOf(rows)]
}
