import { unpadded } from '../../batches/padding.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { listSome, quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { fold } from '../../io/arrays/field-names.js'
import { TensorError, toTensor, type Tensor } from '../../io/arrays/tensor.js'

/** One side of a pair in a trainer's own tensors: prompt and answer, without padding. */
export interface TokenSide {
  ids: number[]
  promptLength: number
}

export interface TokenPair {
  location: Location
  chosen: TokenSide
  rejected: TokenSide
  /** Its prompt length was a number of its own, which a marker can confirm. */
  stored?: boolean
}

type Sides = Omit<TokenPair, 'location'>
type Fields = (...names: string[]) => Tensor | undefined

const ID_FIELDS = ['chosenids', 'choseninputids', 'inputids']

/** The pairs of a batch or of a prepared row. Undefined for a value that is neither. */
export function readTokenPairs({ value, location }: Entry<unknown>, padId = 0): TokenPair[] | undefined {
  if (!isRecord(value)) return undefined
  const raw = Symbol.iterator in value ? Object.fromEntries(value as unknown as Map<string, unknown>) : value
  const keys = new Map(Object.keys(raw).flatMap((key) => (raw[key] == null ? [] : [[fold(key), key] as const])))
  if (!ID_FIELDS.some((name) => keys.has(name))) return undefined

  let size: number | undefined
  let batched = false
  const field: Fields = (...names) => {
    const name = names.map((each) => keys.get(fold(each))).find((key) => key !== undefined)
    if (name === undefined) return undefined
    const isLengths = fold(name).startsWith('promptlen')
    try {
      const cell = raw[name]
      const tensor = toTensor(typeof cell === 'number' || typeof cell === 'bigint' ? [cell] : cell)
      const rows = isLengths ? tensor.rows.flatMap((row) => Array.from(row, (length) => [length])) : tensor.rows
      batched ||= !isLengths && tensor.shape.length > 1
      size ??= rows.length
      if (rows.length !== size) throw new TensorError(`has ${rows.length} rows, but the other fields have ${size}.`)
      return { ...tensor, rows }
    } catch (error) {
      throw error instanceof TensorError ? new InputError(`The field ${name} ${error.message}`, { location }) : error
    }
  }

  const pairs = apart(field, padId) ?? stacked(field, location)
  if (!pairs) {
    if (keys.has('chosen') && keys.has('rejected')) return undefined
    throw new InputError('These token ids are in no layout of preference pairs that is known.', {
      location,
      evidence: `Its fields: ${listSome(Object.keys(raw).map((key) => quote(key)))}`,
      fix: 'Give chosen_ids and rejected_ids with prompt_ids or prompt_lens, or input_ids with completion_mask.',
    })
  }
  const batch = location.row === undefined ? location : { ...location, batch: location.row }
  return pairs.map((pair, row) => ({ ...pair, location: batched ? { ...batch, row } : location }))
}

/** A field for each side: after a field for the prompt, as TRL prepares rows, or whole with `prompt_lens`. */
function apart(field: Fields, padId: number): Sides[] | undefined {
  const read = (name: string): number[][] | undefined => {
    const [ids, mask] = [field(`${name}_ids`, `${name}_input_ids`), field(`${name}_attention_mask`)]
    const fill = ids?.shape.length === 1 || name === 'prompt' ? undefined : padId
    return ids?.rows.map((values, row) => unpadded(values, mask?.rows[row], fill, 'right'))
  }
  const [chosen, rejected] = [read('chosen'), read('rejected')]
  if (!chosen || !rejected) return undefined
  const lengths = field('prompt_lens', 'prompt_len', 'prompt_lengths', 'prompt_length')
  const prompts = lengths ? undefined : read('prompt')
  if (!lengths && !prompts) return undefined
  return chosen.map((_, row) => {
    const prompt = prompts?.[row] ?? []
    const promptLength = lengths?.rows[row]![0] ?? prompt.length
    const side = (rows: number[][]): TokenSide => ({ ids: prompt.concat(rows[row]!), promptLength })
    return { chosen: side(chosen), rejected: side(rejected), stored: lengths !== undefined }
  })
}

/** TRL's batch: all chosen rows, and then all rejected. */
function stacked(field: Fields, location: Location): Sides[] | undefined {
  const [ids, attention, completion] = [field('input_ids'), field('attention_mask'), field('completion_mask')]
  if (!ids || !completion) return undefined
  const half = ids.rows.length / 2
  if (!Number.isInteger(half)) {
    throw new InputError(`A batch of pairs has an even number of rows, but this one has ${ids.rows.length}.`, {
      location,
      fix: 'Give all chosen rows, and then all rejected rows.',
    })
  }
  const side = (row: number): TokenSide => {
    // Without an attention mask, what follows the completion is padding.
    const mask = unpadded(completion.rows[row]!, attention?.rows[row], 0, 'right')
    const start = mask.indexOf(1)
    const kept = unpadded(ids.rows[row]!, attention?.rows[row])
    if (start === -1) return { ids: kept, promptLength: kept.length }
    return { ids: attention ? kept : kept.slice(0, mask.length), promptLength: start }
  }
  return Array.from({ length: half }, (_, row) => ({ chosen: side(row), rejected: side(half + row) }))
}
