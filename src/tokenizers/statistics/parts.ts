import type { RunContext } from '../../core/context.js'
import type { Job } from '../../core/executor.js'
import { Faults } from '../../core/faults.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { NeedsWhole } from '../../core/part.js'
import type { Measure } from '../splits/measures.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'
import { Accumulator, type PartialStatistics } from './accumulator.js'
import { accumulate } from './pass.js'

/** On the fast engine, less than this is done before a thread has started, or a cache would pay. */
const LEAST_FAST_BYTES = 16e6

export interface PassCall {
  tokenizer: LoadedTokenizer
  feed: Feed<string>
  withEdits: boolean
  groupBy: string | undefined
  measures: readonly Measure[]
}

/** The work on one part, wherever that is done. */
export async function measurePart(
  { tokenizer, feed, withEdits, groupBy, measures }: PassCall,
  context: RunContext,
): Promise<PartialStatistics> {
  const read = (inner: RunContext): ReturnType<typeof feed.read> => readForCheck(feed, 'document', inner)
  return (await accumulate(tokenizer, read, withEdits, { ...context, groupBy }, measures)).partial()
}

/** Undefined if the corpus has to be read in order, or is too small for anything else. */
export async function accumulateInParts(call: PassCall, context: RunContext): Promise<Accumulator | undefined> {
  const accumulator = new Accumulator(call.tokenizer, call.withEdits, call.groupBy, call.measures)
  const { progress, spread } = context
  const isFast = partsOf(call.tokenizer).engine.fast !== undefined
  const isDear = call.measures.length > 0
  Object.assign(progress, { done: 0, unit: 'document', share: undefined })
  const job: Job<PartialStatistics> = {
    recipe: { step: 'measurePart', args: [call], secondsPerMb: (isFast ? 0.04 : 0.4) + (isDear ? 0.07 : 0) },
    leastBytes: isFast && !isDear ? LEAST_FAST_BYTES : undefined,
    here: (own) => measurePart(call, own),
    merge(part) {
      accumulator.merge(part)
      progress.done = accumulator.documents
    },
    finish() {
      if (accumulator.documents === 0) throw new NeedsWhole('no document was found')
    },
  }
  // Those who share the pass report what its reading found.
  const [notes, faults] = [new Set<string>(), new Faults()]
  const isDone = await spread?.inParts(job, { ...context, notes, faults })
  for (const note of notes) (isDone ? accumulator : context).notes.add(note)
  accumulator.faults.merge(faults.counts())
  return isDone ? accumulator : undefined
}
