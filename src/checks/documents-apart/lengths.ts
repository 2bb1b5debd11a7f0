import { isTrained, type Batch } from '../../batches/batch.js'
import { offsetsOf } from '../../batches/documents.js'
import { figure } from '../../core/numbers.js'

/** What is wrong with the stated lengths in themselves, by row. `spans` is the part of each row between its padding. */
export function lengthFaults(batch: Batch, spans: [start: number, end: number][]): Map<number, string> {
  const { rows } = batch.ids
  const limit = batch.field('max_length_q', 'max_seqlen')
  const limits = limit?.rows.flatMap((row) => Array.from(row)) ?? []
  const faults = new Map<number, string>()
  for (const { field, lists } of rows.length > 0 ? offsetsOf(batch) : []) {
    lists.forEach((list, index) => {
      const row = lists.length === rows.length ? index : rows.length - 1
      const before = lists.length === rows.length ? 0 : rows.slice(0, -1).reduce((sum, { length }) => sum + length, 0)
      const [total, last] = [before + rows[row]!.length, list.at(-1) ?? 0]
      const lengths = list.slice(1).map((offset, i) => offset - list[i]!)
      const longest = lengths.reduce((a, b) => Math.max(a, b), 0)
      const allowed = limits[limits.length === lists.length ? index : 0] ?? Infinity

      if (list[0] !== 0) faults.set(row, `${field.name} does not start at 0`)
      else if (lengths.some((length) => length < 0)) faults.set(row, `${field.name} does not rise`)
      else if (last > total || last < before + spans[row]![1] || goesOn(batch, row, last - before))
        faults.set(row, `${field.name} covers ${figure(last)} tokens, but there are ${figure(total)}`)
      else if (longest > allowed)
        faults.set(row, `${limit!.name} is ${figure(allowed)}, but ${field.name} has a length of ${figure(longest)}`)
    })
  }
  return faults
}

/** Whether a trained token continues the last document. If it is EOS, lengths that leave it out make it look like padding. */
function goesOn(batch: Batch, row: number, at: number): boolean {
  const positions = batch.positions?.rows[row]
  if (!batch.labels || !positions || positions[at] !== positions[at - 1]! + 1) return false
  return isTrained(batch, row, at) === true && batch.ids.rows[row]![at] !== batch.ids.rows[row]![at - 1]
}
