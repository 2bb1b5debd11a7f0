import { isPair } from '../../batches/batch.js'
import { traitsOf } from '../../batches/batches.js'
import type { Entry } from '../../core/entry.js'
import { isRecord } from '../../core/values.js'
import { isAnyExample } from '../../formats/example.js'
import { fold, KNOWN } from '../../io/arrays/field-names.js'
import { hasDims, isFloat, rankOf, TensorError, toTensor } from '../../io/arrays/tensor.js'
import { cellOf } from '../../io/columns.js'
import { stringsIn } from '../common/compared-part.js'
import type { Reading } from './reading.js'

/** `both`: ids, beside the text that they were made of. */
export type Contents = 'text' | 'tokens' | 'both'

const NAMES_TOKENS = /^(tokens|(prompt|chosen|rejected)ids)$|(input|token)ids$/

/** What is compared of an entry that may hold tokens. */
export function comparedOf({ part, options }: Reading, entry: Entry<unknown>): unknown {
  const { value } = entry
  const hasNoColumn = part.columns?.every((name) => !isRecord(value) || cellOf(value, name) === undefined)
  if (part.by === undefined || (options.byIsShared && hasNoColumn)) return value
  const picked = part.of(entry)
  return rankOf(picked) > 0 ? { input_ids: picked } : picked
}

/** Whether a value holds token ids, in a field of a usual name or in the `named` one. */
export function contentsOf(value: unknown, named?: string): Contents {
  if (isAnyExample(value) || isPair(value) || countIds(value) > 0) return 'tokens'
  if (!isRecord(value)) return 'text'
  const fields = value instanceof Map ? [...(value as Map<string, unknown>)] : Object.entries(value)
  const sure = fields.filter(([name]) => name === named || NAMES_TOKENS.test(fold(name)))
  const possible = sure.length > 0 ? sure : fields.filter(([name]) => KNOWN.ids.includes(fold(name)))
  const ids = Math.max(0, ...possible.map(([, field]) => countIds(field)))
  if (ids === 0) return 'text'
  const text = stringsIn(fields.map(([, field]) => (hasDims(field) ? null : field))).join('')
  // A column called `ids` or `x` may be anything.
  if (sure.length === 0)
    return /\S+ \S+ \S|\p{Lo}{6}/u.test(text.slice(0, 1000)) || text.length >= ids ? 'text' : 'tokens'
  return text.length >= ids ? 'both' : 'tokens'
}

/** By the side's first entry. */
export async function contentsIn(reading: Reading): Promise<Contents> {
  const first = await reading.first()
  if (typeof first.value === 'string' && reading.part.columns) return 'text'
  const compared = comparedOf(reading, first)
  const contents = contentsOf(compared, traitsOf(reading.options.feed).fields?.ids)
  // Where `by` was passed over, the text side has to say that its column is missing.
  return contents === 'both' && reading.part.columns && compared === first.value ? 'text' : contents
}

/** 0 for what is no tensor of whole numbers. */
function countIds(value: unknown): number {
  if (rankOf(value) === 0) return 0
  try {
    const { dtype, rows } = toTensor(value)
    const isWhole = !isFloat(dtype) || rows.every((row) => Array.from(row).every(Number.isInteger))
    return isWhole && dtype !== 'bool' ? rows.reduce((sum, { length }) => sum + length, 0) : 0
  } catch (error) {
    if (error instanceof TensorError) return 0
    throw error
  }
}
