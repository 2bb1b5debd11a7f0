import { readBatch, type Batch } from '../batches/batch.js'
import { traitsOf } from '../batches/batches.js'
import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { readForCheck, takeFirst, type Feed } from '../core/feed.js'
import { sum } from '../core/numbers.js'
import type { Size } from './model.js'
import type { LoaderTiming } from './time-loader.js'

interface Usual {
  /** The rows of the first batch, and the mean length of a row. */
  size: Size
  /** Of the first few, the one nearest to that in its tokens. */
  batch: Batch
}

interface Watch {
  /** The feed to time. */
  watched: Feed<unknown>
  /** After the timing. */
  usual: (timing: LoaderTiming, context: RunContext) => Promise<Usual>
}

const LOOKED_AT = 10

function tokensOf({ ids }: Batch): number {
  return sum(ids.rows, ({ length }) => length)
}

/** Keeps the first batches as they pass, because an iterator cannot be read again for them. `whole` has all their fields. */
export function watchSize(feed: Feed<unknown>, whole: Feed<unknown>): Watch {
  const entries: Entry<unknown>[] = []
  return {
    watched: {
      ...feed,
      async *read(context) {
        for await (const chunk of feed.read(context)) {
          if (entries.length < LOOKED_AT) entries.push(...chunk.filter(({ timing }) => !timing))
          yield chunk
        }
      },
    },
    async usual({ tokens, batches }, context) {
      // A loader that is timed in its own process sends no batches.
      if (entries.length === 0) {
        const first = { ...whole, read: (inner: RunContext) => takeFirst(whole, LOOKED_AT, inner) }
        for await (const chunk of readForCheck(first, 'batch', context)) entries.push(...chunk)
      }
      const seen = entries.map((entry) => readBatch(entry, traitsOf(feed)))
      const [rows, full] = [Math.max(1, seen[0]!.ids.rows.length), tokensOf(seen[0]!)]
      // A last batch that lacks rows does not make the others shorter.
      const usual = Math.ceil(tokens / full) === batches ? full : tokens / batches
      const distance = (batch: Batch): number => Math.abs(tokensOf(batch) - usual)
      return {
        size: { batchSize: rows, sequenceLength: Math.ceil(usual / rows) },
        batch: seen.reduce((nearest, batch) => (distance(batch) < distance(nearest) ? batch : nearest)),
      }
    },
  }
}
