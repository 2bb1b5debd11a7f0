import { paddingMask, type Batch, type Field } from './batch.js'
import { shapedAlike } from './tensor.js'

/** For each row, the positions at which any field of the batch says that a packed document starts. */
export function documentStarts(batch: Batch): Set<number>[] {
  const { rows } = batch.ids
  const starts = rows.map(() => new Set<number>())

  function markWhere(field: Field | undefined, isStart: (before: number, value: number) => boolean): void {
    if (!field || !shapedAlike(field, batch.ids)) return
    field.rows.forEach((values, row) => {
      const marked: number[] = []
      for (let i = 1; i < values.length; i++) if (isStart(values[i - 1]!, values[i]!)) marked.push(i)
      // A field that starts a document at every token says nothing about documents.
      if (marked.length < values.length - 1) for (const i of marked) starts[row]!.add(i)
    })
  }
  markWhere(batch.positions, (before, value) => value <= before)
  // Some packers number the documents in the attention mask: 1 1 2 2 2 0.
  for (const field of [batch.field('seq_idx', 'segment_ids'), paddingMask(batch)])
    markWhere(field, (before, value) => value !== before)

  const ends = batch.field('cu_seq_lens_q', 'cu_seqlens')
  const lengths = batch.field('seq_lengths')
  let offset = 0
  rows.forEach(({ length }, row) => {
    // One list of ends may run through all rows.
    const [stated, shift] = ends?.rows.length === rows.length ? [ends.rows[row], 0] : [ends?.rows[0], offset]
    for (const end of Array.from(stated ?? [])) starts[row]!.add(end - shift)
    let total = 0
    if (lengths?.rows.length === rows.length)
      for (const each of Array.from(lengths.rows[row]!)) starts[row]!.add((total += each))
    offset += length
  })
  return starts
}
