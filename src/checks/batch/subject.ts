import type { Batch } from '../../batches/batch.js'
import { readBatches } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'

export interface BatchesRead {
  batches: number
  rows: number
  /** The parts that every report on batches has. */
  summary: { checked: number; read: string }
}

/** Shows every batch to `visit`. Batches without a single token are nothing to check. */
export async function visitBatches(
  feed: Feed<unknown>,
  context: RunContext,
  visit: (batch: Batch) => void | Promise<void>,
): Promise<BatchesRead> {
  let [batches, rows] = [0, 0]
  let empty = true
  for await (const batch of readBatches(feed, context)) {
    batches++
    rows += batch.ids.rows.length
    empty &&= batch.ids.rows.every(({ length }) => length === 0)
    await visit(batch)
  }
  if (empty) throw new InputError(`There is nothing to check: the batches from ${feed.description} hold no token.`)
  return {
    batches,
    rows,
    summary: { checked: rows, read: `${plural(rows, 'row')} in ${plural(batches, 'batch')} from ${feed.description}` },
  }
}
