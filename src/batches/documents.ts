import { shapedAlike } from '../io/arrays/tensor.js'
import { isShared, paddingMask, type Batch, type Field } from './batch.js'

/** What one field of a batch says about its packed documents. */
export interface Statement {
  field: Field
  kind: 'positions' | 'numbers' | 'lengths' | 'square mask'
  /** For each row, the positions at which a document starts. Some may be padding, or lie outside the row. */
  starts: Set<number>[]
}

/** A field of lengths, as offsets from 0 to the end: one list for each row, or one that runs through all rows. */
export interface Offsets {
  field: Field
  lists: number[][]
}

/** The documents of a row's text, of which `documents` has the starts after the first. */
export function documentSpans({
  start,
  documents,
  end,
}: {
  start: number
  documents: number[]
  end: number
}): [from: number, to: number][] {
  return [start, ...documents].map((from, i) => [from, documents[i] ?? end])
}

/** For each row, the positions at which any field of the batch says that a packed document starts. */
export function documentStarts(batch: Batch): Set<number>[] {
  const all = statementsOf(batch)
  return batch.ids.rows.map((_, row) => new Set(all.flatMap(({ starts }) => [...starts[row]!])))
}

/** Those of the starts that lie inside `[start, end)`, in order. */
export function startsWithin(starts: Iterable<number>, start: number, end: number): number[] {
  return [...new Set(starts)].filter((at) => at > start && at < end).sort((a, b) => a - b)
}

export function statementsOf(batch: Batch): Statement[] {
  // Some packers number the documents in the attention mask: 1 1 2 2 2 0.
  const numbered = [batch.field('seq_idx', 'segment_ids'), paddingMask(batch)]
  return [
    byNeighbours(batch, batch.positions, 'positions'),
    ...numbered.map((field) => byNeighbours(batch, field, 'numbers')),
    ...offsetsOf(batch).map((offsets) => byOffsets(batch, offsets)),
    bySquareMask(batch),
  ].filter((statement) => statement !== undefined)
}

export function offsetsOf(batch: Batch): Offsets[] {
  const { length } = batch.ids.rows
  // Lists are filled up with their last value, or with a negative one.
  const listsOf = ({ rows }: Field): number[][] => rows.map((row) => Array.from(row).filter((value) => value >= 0))
  const found = [batch.field('cu_seq_lens_q', 'cu_seqlens'), batch.field('cu_seq_lens_k')].flatMap((field) =>
    field && [1, length].includes(field.rows.length) ? [{ field, lists: listsOf(field) }] : [],
  )
  const field = batch.field('seq_lengths', 'seq_lens')
  if (field?.rows.length !== length) return found
  const lists = listsOf(field).map((lengths) => {
    let total = 0
    return [0, ...lengths.map((each) => (total += each))]
  })
  return [...found, { field, lists }]
}

function byNeighbours(batch: Batch, field: Field | undefined, kind: 'positions' | 'numbers'): Statement | undefined {
  if (!field) return undefined
  const shared = kind === 'positions' && isShared(field, batch)
  if (!shared && !shapedAlike(field, batch.ids)) return undefined
  const starts = batch.ids.rows.map((_, row) => {
    const values = field.rows[shared ? 0 : row]!
    const marked = new Set<number>()
    for (let i = 1; i < values.length; i++)
      if (kind === 'positions' ? values[i]! <= values[i - 1]! : values[i] !== values[i - 1]) marked.add(i)
    // A field that starts a document at every token says nothing about documents.
    return marked.size < values.length - 1 ? marked : new Set<number>()
  })
  return { field, kind, starts }
}

function byOffsets({ ids }: Batch, { field, lists }: Offsets): Statement {
  let next = 0
  const starts = ids.rows.map(({ length }, row) => {
    const [list, shift] = lists.length === ids.rows.length ? [lists[row]!, 0] : [lists[0]!, next]
    next += length
    return new Set(list.map((offset) => offset - shift))
  })
  return { field, kind: 'lengths', starts }
}

/** A token always sees itself, so that tells whether true or false means blocked. Megatron and transformers differ. */
function bySquareMask({ ids, attentionMask: field }: Batch): Statement | undefined {
  const width = ids.shape.at(-1)!
  if (!field || field.shape.length <= ids.shape.length || field.shape.slice(-2).some((size) => size !== width))
    return undefined
  const stride = field.rows.length === width ? 0 : field.rows.length / ids.rows.length
  if (stride % width !== 0) return undefined
  const starts = ids.rows.map((_, row) => {
    const marked = new Set<number>()
    for (let i = 1; i < width; i++) {
      const sees = field.rows[row * stride + i]!
      if (sees[i - 1] !== sees[i]) marked.add(i)
    }
    return marked
  })
  return { field, kind: 'square mask', starts }
}
