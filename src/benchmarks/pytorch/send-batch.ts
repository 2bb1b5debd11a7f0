import { isPair, type Batch } from '../../batches/batch.js'
import { InputError, NotApplicable } from '../../core/errors.js'
import { isRecord } from '../../core/values.js'
import { hasDims, rankOf, TensorError, toTensor, type Tensor } from '../../io/arrays/tensor.js'
import type { Sent, SentBatch } from './protocol.js'

const COLLATED = "Give the batches of the trainer's loader, after its collator."

export function sendRows(rows: ArrayLike<number>[], type = 'int64', dims = [rows.length, rows[0]!.length]): Sent {
  const width = dims.at(-1)!
  const data = new Float64Array(rows.length * width)
  rows.forEach((row, i) => data.set(row, i * width))
  return { data, dims, type }
}

function isRagged({ rows }: Tensor): boolean {
  return rows.some(({ length }) => length !== rows[0]!.length)
}

/** Whatever is rectangular numbers becomes a tensor. One row becomes a batch of one. */
function sendField(value: unknown, isRow: boolean): unknown {
  if (rankOf(value) === 0) {
    if (!isRecord(value) || hasDims(value)) return value
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, sendField(each, isRow)]))
  }
  const outer = isRow ? [1] : []
  if (hasDims(value) && typeof value.type === 'string')
    return { data: value.data, dims: [...outer, ...value.dims], type: value.type }
  try {
    const tensor = toTensor(value)
    if (isRagged(tensor)) return tensor.rows.map((row) => Array.from(row))
    return sendRows(tensor.rows, tensor.dtype === 'float64' ? 'float32' : tensor.dtype, [...outer, ...tensor.shape])
  } catch (error) {
    if (error instanceof TensorError) return value
    throw error
  }
}

function formOf({ given, raw, partNames }: Batch): SentBatch['form'] {
  if (partNames?.join() === Object.keys(raw).join()) return 'tuple'
  if (isPair(given)) return 'x' in raw && Object.keys(raw).length === 2 ? 'pair' : 'named pair'
  return hasDims(given) || !isRecord(given) ? 'tensor' : 'named'
}

/** The batch as its loader gave it, with all its fields. */
export function sendBatch(batch: Batch): SentBatch {
  const { ids, attentionMask, positions, raw, location } = batch
  if (ids.shape.length > 2 || isRagged(ids))
    throw new InputError(`A model cannot take this batch: ${ids.name} is no matrix of rows of one length.`, {
      location,
      fix: COLLATED,
    })
  if (ids.shape.length === 1 && !positions && batch.field('seq_lengths', 'seq_lens'))
    throw new NotApplicable('This packed row has yet to pass the collator, which makes its positions.', {
      location,
      fix: COLLATED,
    })
  const roles = { ids, labels: (batch.decoder ?? batch).labels, attentionMask, positions }
  const named = Object.entries(roles).flatMap(([role, field]) => (field ? [{ role, field }] : []))
  // The sides of pairs that came in separate fields are joined, as the trainer joins them.
  const joined = named.flatMap(({ field }) => (field.name in raw ? [] : [[field.name, sendRows(field.rows)]]))
  const own = Object.entries(raw).map(([name, value]) => [name, sendField(value, ids.shape.length === 1)])
  return {
    fields: Object.fromEntries([...(ids.name in raw ? own : []), ...joined]) as SentBatch['fields'],
    roles: Object.fromEntries(named.map(({ role, field }) => [role, field.name])),
    form: formOf(batch),
  }
}
