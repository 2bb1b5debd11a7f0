import { readBatch, type Batch } from '../batches/batch.js'
import { traitsOf } from '../batches/batches.js'
import type { RunContext } from '../core/context.js'
import { readForCheck, type Feed } from '../core/feed.js'
import type { Size } from './onnx/protocol.js'
import type { LoaderTiming } from './time-loader.js'

interface Watch {
  /** The feed to time. */
  watched: Feed<unknown>
  /** After the timing: the rows of the first batch, and the mean length of a row. */
  usualSize: (timing: LoaderTiming, context: RunContext) => Promise<Size>
}

function countsOf({ ids }: Batch): { rows: number; tokens: number } {
  return { rows: Math.max(1, ids.rows.length), tokens: ids.rows.reduce((sum, { length }) => sum + length, 0) }
}

/** Looks at the first batch as it passes, because an iterator cannot be read again for it. */
export function watchSize(feed: Feed<unknown>): Watch {
  let first: ReturnType<typeof countsOf> | undefined
  return {
    watched: {
      ...feed,
      async *read(context) {
        for await (const chunk of feed.read(context)) {
          const [entry] = chunk
          if (entry && !entry.timing) first ??= countsOf(readBatch(entry, traitsOf(feed)))
          yield chunk
        }
      },
    },
    async usualSize({ tokens, batches }, context) {
      // A loader that is timed in its own process sends no batches.
      if (!first) {
        for await (const [entry] of readForCheck(feed, 'batch', context)) {
          first = countsOf(readBatch(entry!, traitsOf(feed)))
          break
        }
      }
      const { rows, tokens: full } = first!
      // A last batch that lacks rows does not make the others shorter.
      const usual = Math.ceil(tokens / full) === batches ? full : tokens / batches
      return { batchSize: rows, sequenceLength: Math.ceil(usual / rows) }
    },
  }
}
