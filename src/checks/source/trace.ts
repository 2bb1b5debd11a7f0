// Reads a pipeline once, beside the fingerprints of its source. Each batch that it passes on knows its rows' lines.
import { traitsOf } from '../../batches/batches.js'
import { paddingIdsOf } from '../../batches/padding.js'
import { createContext, type RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { listSome } from '../../core/quote.js'
import { TokenText } from '../../tokenizers/token-text.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { SpecialIdOptions } from '../common/options.js'
import { Matching, type Matched } from './matching.js'
import { batchReader, sequencesOfShards, type ReadBatch, type Sequence } from './sequences.js'
import { Shapes } from './shapes.js'
import { SourceIndex } from './source-index.js'
import { readSourceRows } from './source-rows.js'

export interface Trace {
  matching: Matching
  /** What reading the source found, apart from what the checks of batches report. */
  sourceContext: RunContext
  loaders: Shapes[]
  /** `part`: `take` or `sample` left some of it unread. */
  reading: 'all' | 'part' | 'endless'
}

declare module '../../core/feed.js' {
  interface Traits {
    /** Of a feed from `traced`: the trace of the reading that an entry comes from. */
    traceOf?: (entry: Entry<unknown>) => Trace
  }
}

/** A loader that gives all twice is told from an endless one by reading on, for at most so many bytes of text. */
const MOST_BEYOND = 16 * 2 ** 20
/** One that repeats rows early is read further, because each of its workers may give all. */
const MOST_WORKERS = 16

export interface TraceOptions extends Omit<SpecialIdOptions, 'tokenizer'> {
  tokenizer: LoadedTokenizer
  /** Of `shards(...)`, read every id of the files, and pass on no batches. */
  readsFiles?: boolean
  onSequence?: (sequence: Sequence) => void
}

export function traced(loaders: Feed<unknown>[], source: Feed<unknown>, options: TraceOptions): Feed<unknown> {
  const traces = new WeakMap<Entry<unknown>, Trace>()
  async function* read(context: RunContext): Chunks<unknown> {
    const trace = await indexSource(source, options.tokenizer, context)
    for (const [i, feed] of loaders.entries()) {
      for await (const entry of readLoader(feed, loaders.length > 1 ? i : undefined, trace, options, context)) {
        traces.set(entry, trace)
        context.progress.share = Math.min(1, trace.matching.given / trace.matching.index.total.bytes)
        yield [entry]
      }
    }
  }
  return {
    description: listSome(
      loaders.map(({ description }) => description),
      3,
    ),
    fingerprint: () => Promise.resolve(undefined),
    traits: { ...loaders[0]!.traits, inPython: undefined, traceOf: (entry) => traces.get(entry)! },
    read,
  }
}

async function indexSource(source: Feed<unknown>, tokenizer: LoadedTokenizer, context: RunContext): Promise<Trace> {
  const { signal, progress, readShared, redact, rowHooks } = context
  const sourceContext = { ...createContext(signal), progress, redact, rowHooks }
  const [index, text] = [new SourceIndex(), new TokenText(tokenizer)]
  for await (const row of readSourceRows(source, text, { ...sourceContext, readShared })) index.add(row)
  if (index.count === 0)
    throw new InputError(`There is nothing to match: the rows of ${source.description} hold no text.`)
  index.finish()
  Object.assign(progress, { done: 0, unit: 'batch', share: 0 })
  return { matching: new Matching(index, text), sourceContext, loaders: [], reading: 'all' }
}

async function* readLoader(
  feed: Feed<unknown>,
  loader: number | undefined,
  trace: Trace,
  options: TraceOptions,
  outer: RunContext,
): AsyncIterable<Entry<unknown>> {
  const { matching } = trace
  const { total, kind } = matching.index
  const shapes = new Shapes()
  trace.loaders.push(shapes)
  const onPart = feed.isChosenPart ? () => (trace.reading = 'part') : undefined
  const context = { ...outer, progress: createContext().progress, onPart }
  const { shards } = traitsOf(feed)
  const known = paddingIdsOf(feed, options, options.tokenizer)
  const match = (sequence: Sequence): Promise<Matched> => (options.onSequence?.(sequence), matching.add(sequence))
  if (options.readsFiles && shards) {
    for await (const sequences of sequencesOfShards(shards, known.eosId, context)) {
      for (const sequence of sequences) shapes.add({ sequences: [sequence], rows: 0 }, [await match(sequence)])
      shapes.flat ??= sequences.find(({ flat }) => flat)?.flat
      yield { value: sequences, location: {} }
    }
    return
  }

  const readBatch = batchReader(traitsOf(feed), known, kind)
  const givenBefore = matching.given
  let batchesBeyond = 0
  for await (const chunk of readForCheck(feed, 'batch', context)) {
    for (const own of chunk) {
      const entry = loader === undefined ? own : { ...own, location: { loader, ...own.location } }
      const mayBeEndless = !feed.inMemory && !feed.stored && !shards && entry.loader?.length === undefined
      const beyond = matching.given - givenBefore - total.bytes
      const most = Math.min(1.05 * total.bytes, MOST_BEYOND) * (matching.repeatsEarly ? MOST_WORKERS : 1)
      if (mayBeEndless && beyond > most && batchesBeyond++ > 0) {
        trace.reading = 'endless'
        return
      }
      const batch = readBatch(entry)
      const matched: Matched[] = []
      for (const sequence of batch.sequences) matched.push(await match(sequence))
      shapes.facts = entry.loader
      shapes.add(batch, matched)
      comparePairs(matching, batch, matched)
      yield { ...entry, madeOf: entry.madeOf ?? madeOf(matching, batch, matched, mayBeEndless) }
    }
  }
}

function comparePairs(matching: Matching, { sequences }: ReadBatch, matched: Matched[]): void {
  const half = sequences.length / 2
  for (let i = 0; i < half && sequences[i]!.side === 'chosen' && !sequences[i]!.isLabelled; i++) {
    const [chosen, rejected] = [i, half + i].map(
      (each) => matched[each]!.origins.find(({ isWhole }) => isWhole)?.example,
    )
    if (
      chosen &&
      rejected &&
      matching.index.sideOf(rejected) === 'rejected' &&
      !matching.index.arePair(chosen, rejected)
    )
      matching.notice(chosen, 'mispaired', matching.leftovers.sequences.add(sequences[i]!.location))
  }
}

function madeOf(
  matching: Matching,
  { sequences, rows }: ReadBatch,
  matched: Matched[],
  mayBeEndless: boolean,
): Entry<unknown>['madeOf'] {
  const isLate = mayBeEndless && matching.lateFrom < Infinity
  const all = Array.from({ length: Math.max(1, rows) }, (): NonNullable<Entry<unknown>['madeOf']>[number] => [])
  for (const [i, { row, start: first }] of sequences.entries()) {
    const { origins } = matched[i]!
    const inRow = all[row] ?? []
    for (const { start, example, isWhole } of origins.length > 0
      ? origins
      : [{ start: first, example: 0, isWhole: false }]) {
      const location = example ? matching.index.locations.get(example) : {}
      const mayRepeat = isLate || (isWhole && matching.lacks(example) >= 0)
      inRow.push({ value: undefined, location, start: inRow.length === 0 ? 0 : start, mayRepeat })
    }
  }
  return all
}
