import { fileOfRow } from '../../batches/batch.js'
import { unpadded } from '../../batches/padding.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import { fold } from '../../io/arrays/field-names.js'
import { TensorError, toTensor, type Tensor } from '../../io/arrays/tensor.js'

/** One sequence in a trainer's own tensors: prompt and answer, without padding. */
export interface TokenSide {
  ids: number[]
  promptLength: number
}

const ID_FIELDS = [
  'chosen_ids',
  'chosen_input_ids',
  'input_ids_chosen',
  'input_ids',
  'completion_ids',
  'completion_input_ids',
].map(fold)

/** The tensors of a preference trainer's batch, or of a row that it has prepared. All have the same number of rows. */
export class TokenFields {
  readonly #keys: Map<string, string>
  #size: number | undefined
  #isBatched = false

  private constructor(
    readonly raw: Record<string, unknown>,
    private readonly entry: Entry<unknown>,
  ) {
    this.#keys = new Map(Object.keys(raw).flatMap((key) => (raw[key] == null ? [] : [[fold(key), key] as const])))
  }

  /** Undefined for a value without token ids. */
  static of(entry: Entry<unknown>): TokenFields | undefined {
    const { value } = entry
    if (!isRecord(value)) return undefined
    const raw = Symbol.iterator in value ? Object.fromEntries(value as unknown as Map<string, unknown>) : value
    const hasIds = Object.keys(raw).some((key) => raw[key] != null && ID_FIELDS.includes(fold(key)))
    return hasIds ? new TokenFields(raw, entry) : undefined
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.#keys.has(fold(name)))
  }

  get(...names: string[]): Tensor | undefined {
    const name = names.map((each) => this.#keys.get(fold(each))).find((key) => key !== undefined)
    if (name === undefined) return undefined
    const isLengths = fold(name).startsWith('promptlen')
    try {
      const cell = this.raw[name]
      const tensor = toTensor(typeof cell === 'number' || typeof cell === 'bigint' ? [cell] : cell)
      const rows = isLengths ? tensor.rows.flatMap((row) => Array.from(row, (length) => [length])) : tensor.rows
      this.#isBatched ||= !isLengths && tensor.shape.length > 1
      this.#size ??= rows.length
      if (rows.length !== this.#size)
        throw new TensorError(`has ${rows.length} rows, but the other fields have ${this.#size}.`)
      return { ...tensor, rows }
    } catch (error) {
      throw error instanceof TensorError ? this.wrong(`The field ${name} ${error.message}`) : error
    }
  }

  wrong(problem: string, fix?: string): InputError {
    return new InputError(problem, { location: this.entry.location, fix })
  }

  locate(row: number): Location {
    const { location, madeOf } = this.entry
    const inner = this.#isBatched && { ...(location.row !== undefined && { batch: location.row }), row }
    return { ...fileOfRow(madeOf, row), ...location, ...inner }
  }

  /** The ids of a part, such as `chosen`, with nothing to say where an answer starts. */
  unmarked(part: string, padId: number | undefined): { ids: number[] }[] | undefined {
    const ids = this.get(`${part}_ids`, `${part}_input_ids`, `input_ids_${part}`)
    const mask = ids && this.get(`${part}_attention_mask`, `attention_mask_${part}`)
    const fill = ids?.shape.length === 1 ? undefined : padId
    return ids?.rows.map((values, row) => ({ ids: unpadded(values, mask?.rows[row], fill, 'right') }))
  }

  /** A part after its prompt. Beside labels of its own, it holds that already. */
  afterPrompt(part: string, padId: number): TokenSide[] | undefined {
    const whole = this.whole(`${part}_`)
    const prompts = whole ? undefined : this.unmarked('prompt', undefined)
    if (!prompts) return whole
    return this.unmarked(part, padId)?.map(({ ids }, row) => ({
      ids: prompts[row]!.ids.concat(ids),
      promptLength: prompts[row]!.ids.length,
    }))
  }

  /** Sequences whose answers are marked by a `completion_mask` or by labels. */
  whole(prefix: string): TokenSide[] | undefined {
    const mask = prefix === '' ? this.get('completion_mask') : undefined
    const marks = mask ?? this.get(`${prefix}labels`)
    const [ids, attention] = marks ? [this.get(`${prefix}input_ids`), this.get(`${prefix}attention_mask`)] : []
    return ids?.rows.map((values, row) => {
      const flags = mask?.rows[row] ?? Array.from(marks!.rows[row]!, (label) => Number(label >= 0))
      // Without an attention mask, what follows the completion is padding.
      const trained = unpadded(flags, attention?.rows[row], 0, 'right')
      const [start, kept] = [trained.indexOf(1), unpadded(values, attention?.rows[row])]
      if (start === -1) return { ids: kept, promptLength: kept.length }
      return { ids: attention ? kept : kept.slice(0, trained.length), promptLength: start }
    })
  }
}
