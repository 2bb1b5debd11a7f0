import type { Entry } from '../core/entry.js'
import { InputError, NotApplicable } from '../core/errors.js'
import { IN_BASELINE, type Location } from '../core/location.js'
import { quote, quoteSome } from '../core/quote.js'
import { isRecord, kindOf } from '../core/values.js'
import { fold, KNOWN, type FieldNames } from '../io/arrays/field-names.js'
import { hasDims, rankOf, shapedAlike, TensorError, toTensor, type Tensor } from '../io/arrays/tensor.js'
import { withDecoder } from './decoder.js'
import { joinParts } from './pairs.js'

/** A batch as a loader yields it: named tensors, an `[x, y]` pair, or a tensor of ids. */
export type BatchLike = object

/** `shifted`: the label at i is the input at i + 1. `aligned`: it is the input at i, and the model shifts. */
export type Convention = 'shifted' | 'aligned'

export interface BatchSettings {
  /** The names of fields that are not recognised by themselves. */
  fields?: FieldNames
  padId?: number
  /** The label that is left out of the loss. By default -100, and beside `y` or `targets` also -1. */
  ignoreIndex?: number
}

export interface Field extends Tensor {
  name: string
}

/** A batch with its fields recognised. */
export interface Batch {
  location: Location
  madeOf?: Entry<unknown>['madeOf']
  ids: Field
  labels: Field | undefined
  attentionMask: Field | undefined
  /** A token is trained only where every one of them is set. */
  lossMasks: Field[]
  positions: Field | undefined
  /** The one that the field names imply. */
  convention: Convention
  ignored: readonly number[]
  /** Its rows were joined from a field for each side: all chosen, and then all rejected. */
  isStacked?: boolean
  /** Of an encoder-decoder model's batch: its other half, which has the labels. */
  decoder?: Batch
  /** Of such a half that has only labels: the model makes its inputs from them, so they stand in for the ids. */
  shiftsItself?: boolean
  /** The first of these fields that the batch has, in snake or camel case. */
  field(...names: string[]): Field | undefined
  raw: Record<string, unknown>
  /** As the loader yielded it. */
  given: unknown
  /** Where it was a tuple before its parts got these names. */
  partNames?: readonly string[]
}

/** Names that a dataset also gives to columns of text or to a row's key. */
const MAY_BE_TEXT = new Set(['text', 'input', 'inputs', 'target', 'targets', 'ids'])
const MAY_BE_SCALAR = new Set(['maxlengthq', 'maxseqlen'])

/** `previous` is the batch before it in its source, which tells what one batch alone may not. */
export function readBatch(
  { value, location, madeOf }: Entry<unknown>,
  { fields = {}, ignoreIndex, partNames }: BatchSettings & Pick<Batch, 'partNames'>,
  previous?: Batch,
): Batch {
  const raw = fieldsOf(value, location)
  const keys = new Map(Object.keys(raw).flatMap((key) => (raw[key] == null ? [] : [[fold(key), key] as const])))
  const lacking = (problem: string, fix: string): InputError => {
    const evidence = `Its fields: ${quoteSome(Object.keys(raw), 12)}`
    return new InputError(problem, { location, evidence, fix })
  }

  function field(...names: string[]): Field | undefined {
    const name = names
      .map((each) => keys.get(fold(each)))
      .find((key) => key !== undefined && !(MAY_BE_TEXT.has(fold(key)) && isText(raw[key])))
    if (name === undefined) return undefined
    try {
      const isScalar = ['number', 'bigint'].includes(typeof raw[name]) && MAY_BE_SCALAR.has(fold(name))
      return { name, ...toTensor(isScalar ? [raw[name]] : raw[name]) }
    } catch (error) {
      throw error instanceof TensorError ? new InputError(`The field ${name} ${error.message}`, { location }) : error
    }
  }
  function find(role: keyof FieldNames, names: string[] = KNOWN[role]): Field | undefined {
    const chosen = fields[role]
    const found = chosen === undefined ? field(...names) : field(chosen)
    if (found || chosen === undefined) return found
    throw lacking(`This batch has no tensor named ${quote(chosen)}.`, `Check fields.${role}.`)
  }

  const own = find('ids')
  const pairs = own ? undefined : joinParts(field)
  const ids = own ?? pairs?.ids
  if (!ids && field('chosen_ids', 'chosen_input_ids') && field('rejected_ids', 'rejected_input_ids'))
    throw new NotApplicable('No field of this batch holds token ids for both sides of its pairs.', {
      location,
      fix: "Name one side: batches(source, { fields: { ids: 'chosen_ids' } }).",
    })
  if (!ids)
    throw lacking('No field of this batch holds token ids.', `Name it: batches(source, { fields: { ids: 'my_ids' } }).`)
  const labels = find('labels')
  const labelsName = fold(labels?.name ?? '')
  const positions = find('positions')
  const isTorchtune = fold(positions?.name ?? '') === 'inputpos'
  const isAligned =
    labelsName === 'labels' && (fold(ids.name) === 'inputids' || (isTorchtune && mostlyEqual(ids, labels!)))
  const batch: Batch = {
    location,
    madeOf,
    ids,
    labels,
    attentionMask: find('attentionMask') ?? (isTorchtune && rankOf(raw.mask) > 2 ? field('mask') : undefined),
    lossMasks: (fields.lossMask ? [fields.lossMask] : KNOWN.lossMask).flatMap((name) => find('lossMask', [name]) ?? []),
    positions,
    convention: isAligned ? 'aligned' : 'shifted',
    ignored: ignoreIndex !== undefined ? [ignoreIndex] : labelsName.endsWith('labels') ? [-100] : [-100, -1],
    field,
    raw,
    given: value,
    partNames,
    ...pairs,
  }
  return withDecoder(batch, paddingMask(batch), previous)
}

/** torchtune 0.6 shifts the labels in its recipes, and later versions in their datasets, under the same names. */
function mostlyEqual(ids: Field, labels: Field): boolean {
  let lead = 0
  for (const [row, values] of labels.rows.entries())
    for (let i = 0; i < values.length; i++) if (values[i]! >= 0) lead += values[i] === ids.rows[row]?.[i] ? 1 : -1
  return lead > 0
}

function isText(value: unknown): boolean {
  return Array.isArray(value) ? isText(value[0]) : typeof value === 'string'
}

function isNamed(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !hasDims(value)
}

/** `[x, y]`, or torchtitan's `[{ input, positions }, labels]`. */
export function isPair(value: unknown): value is [unknown, unknown] {
  return (
    Array.isArray(value) && value.length === 2 && rankOf(value[1]) > 0 && (rankOf(value[0]) > 0 || isNamed(value[0]))
  )
}

function fieldsOf(value: unknown, location: Location): Record<string, unknown> {
  if (Object.prototype.toString.call(value) === '[object Map]') return Object.fromEntries(value as Map<string, unknown>)
  if (isNamed(value)) return value
  if (isPair(value)) return isNamed(value[0]) ? { ...value[0], y: value[1] } : { x: value[0], y: value[1] }
  if (Array.isArray(value) && value.length === 1 && rankOf(value[0]) > 0) return { x: value[0] }
  if (hasDims(value) || rankOf(value) === 1) return { x: value }
  // Bare rows are refused at every size, because two of them could not be told from an [x, y] pair.
  throw new InputError(
    `This batch is ${Array.isArray(value) ? `an array of ${value.length}` : kindOf(value)}, not named tensors or an [x, y] pair.`,
    {
      location,
      fix: 'Name its parts, as in { input_ids, labels }.',
    },
  )
}

/** Where one row of a batch is. An unbatched row is where its batch is. A file's row that holds several is a batch. */
export function locate({ location, ids, madeOf }: Batch, row: number, position?: number): Location {
  const inner = ids.shape.length > 1 && { ...(location.row !== undefined && { batch: location.row }), row }
  return { ...fileOfRow(madeOf, row, position), ...location, ...inner, ...(position !== undefined && { position }) }
}

/** Where in a file a batch's row comes from, if that is known. */
export function fileOfRow(madeOf: Batch['madeOf'], row: number, position = 0): Location {
  // Of a batch of pairs, the rejected rows follow the chosen ones.
  const from = madeOf?.[row % madeOf.length]?.findLast(({ start }) => start <= position)?.location
  if (from?.file === undefined) return {}
  return {
    file: from.file,
    ...(from.line && { line: from.line }),
    ...(from.row !== undefined && { fileRow: from.row }),
    ...(from[IN_BASELINE] && { [IN_BASELINE]: true as const }),
  }
}

/** The attention mask, where it marks padding. One of another shape, such as Megatron's `[1, T, T]`, does not. */
export function paddingMask({ attentionMask, ids }: Batch): Field | undefined {
  return attentionMask?.shape.length === ids.shape.length && shapedAlike(attentionMask, ids) ? attentionMask : undefined
}

/** Whether a field is one row that holds for all rows of the ids, as positions may be. */
export function isShared(field: Field, { ids }: Batch): boolean {
  return field.rows.length === 1 && field.shape.at(-1) === ids.shape.at(-1)
}

/** Whether the loss falls on a position's label. Undefined for a batch with neither labels nor a loss mask. */
export function isTrained({ labels, lossMasks, ignored }: Batch, row: number, position: number): boolean | undefined {
  for (const mask of lossMasks) if (mask.rows[row]?.[position] === 0) return false
  const label = labels?.rows[row]?.[position]
  if (label === undefined) return lossMasks.length > 0 || undefined
  return label !== ignored[0] && label !== ignored[1]
}

/** A few values around a position, with that one marked: `… 40 41 [2] 0 0`. */
export function showAround(values: ArrayLike<number>, position: number): string {
  const [from, to] = [Math.max(0, position - 3), Math.min(values.length, position + 5)]
  const shown = Array.from({ length: to - from }, (_, i) =>
    from + i === position ? `[${values[position]}]` : values[from + i],
  )
  return `${from > 0 ? '… ' : ''}${shown.join(' ')}${to < values.length ? ' …' : ''}`
}
