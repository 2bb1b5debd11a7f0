// The fields in which preference trainers say what their rows are.
import { isRecord } from '../core/values.js'
import { fold } from '../io/arrays/field-names.js'
import { hasDims } from '../io/arrays/tensor.js'

const LABELS = ['label', 'kto_tags']

export const PROMPT_LENGTHS = ['prompt_lens', 'prompt_len', 'prompt_lengths', 'prompt_length']

/** Beside those of any batch, a Python loader must send these. */
export const PREFERENCE_FIELDS = [
  ...LABELS,
  ...PROMPT_LENGTHS,
  'margin',
  ...['ids', 'input_ids', 'attention_mask', 'labels'].map((name) => `completion_${name}`),
  ...['chosen', 'rejected'].flatMap((side) => [`input_ids_${side}`, `attention_mask_${side}`]),
]

/** A field with one value for each row, of any type. An unbatched row has that value alone. */
export function valuesOfRows(batch: unknown, ...names: string[]): unknown[] | undefined {
  if (!isRecord(batch)) return undefined
  const folded = names.map(fold)
  const key = Object.keys(batch).find((each) => folded.includes(fold(each)))
  if (key === undefined) return undefined
  const cell = batch[key]
  const values = hasDims(cell) ? cell.data : cell
  return Array.isArray(values) || ArrayBuffer.isView(values) ? Array.from(values as unknown[]) : [values]
}

/** KTO's verdict on each row. */
export function labelsOfRows(batch: unknown): unknown[] | undefined {
  return valuesOfRows(batch, ...LABELS)
}
