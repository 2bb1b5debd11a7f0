import { readBatch, type Batch } from '../../batches/batch.js'
import { traitsOf } from '../../batches/batches.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import { createFold, type Conclusion, type Fold, type Marks, type Plan, type Read } from '../check.js'

export interface BatchesRead extends Pick<Read, 'faults'> {
  batches: number
  rows: number
  /** In words. */
  read: string
}

export interface BatchMarks extends Pick<Marks, 'pointAt'> {
  /** The place is that of a row, `locate(batch, row)`, or else the batch's own `location`. */
  flag: (...given: Required<Parameters<Marks['flag']>>) => void
}

interface BatchFold<State> extends Omit<Fold<unknown, State>, 'add' | 'finish' | 'merge' | 'flush'> {
  add(state: State, batch: Batch, marks: BatchMarks): void | Promise<void>
  finish(state: State, read: BatchesRead): Conclusion | Promise<Conclusion>
}

/** A fold over batches, in order, with their fields recognised. Batches without a single token are nothing to check. */
export function foldBatches<State>(fold: BatchFold<State>): Plan {
  const { feed } = fold
  let batch: Batch | undefined
  return createFold({
    ...fold,
    unit: 'batch',
    start: () => ({ own: fold.start(), rows: 0, hasTokens: false }),
    add(state, entry, marks) {
      batch = readBatch(entry, traitsOf(feed), batch)
      state.rows += batch.ids.rows.length
      state.hasTokens ||= batch.ids.rows.some(({ length }) => length > 0)
      return fold.add(state.own, batch, marks)
    },
    async finish({ own, rows, hasTokens }, all) {
      if (!hasTokens) throw noTokens(feed)
      const read = batchesRead(rows, all.checked, feed)
      return { checked: rows, read, ...(await fold.finish(own, { ...all, batches: all.checked, rows, read })) }
    },
  })
}

export function batchesRead(rows: number, batches: number, { description }: Feed<unknown>): string {
  return `${plural(rows, 'row')} in ${plural(batches, 'batch')} from ${description}`
}

export function noTokens({ description }: Feed<unknown>): InputError {
  return new InputError(`There is nothing to check: the batches from ${description} hold no token.`)
}
