import { isShared, locate, type Batch, type Field } from '../../batches/batch.js'
import { batchesOf } from '../../batches/batches.js'
import type { RowFault } from '../../core/faults.js'
import { either, is, listOf, oneOf, wholeFrom } from '../../core/options.js'
import { listSome } from '../../core/quote.js'
import type { Case } from '../../core/report.js'
import { DTYPES, formatShape, isFloat, shapedAlike, type Dtype } from '../../io/arrays/tensor.js'
import type { Check } from '../check.js'
import { foldBatches } from '../common/batches.js'

export interface BatchShape {
  /** Of the ids. `null` is any size. The last of several batches may have fewer rows. */
  shape?: readonly (number | null)[]
  /** Of the ids. Plain arrays of whole numbers count as `int64`. */
  dtype?: Dtype
}

const MOST_KINDS = 100

const WRONG_SHAPE: RowFault = {
  code: 'batch-shape',
  before: 'wrong shape in',
  unit: 'batch',
  what: '',
  cause:
    'Rows or fields were not padded or cut to one length, or the loader has another batch size or sequence length.',
  fix: 'Pad and cut every field together, in the collator. For a size that may vary, write null in shape.',
}

const wrongDtype = (wanted: Dtype = 'int64'): RowFault => ({
  code: 'batch-dtype',
  before: 'wrong dtype in',
  unit: 'batch',
  what: '',
  cause:
    'The tensor was made with a default dtype, as by torch.Tensor(), np.zeros() or np.full(), or cast with the rest of the batch.',
  fix: `Make ids and labels with dtype ${wanted}.`,
})

interface ShapesSoFar {
  kinds: Set<string>
  /** Of several, the one that is being read. */
  loader?: number
  firstFields?: string[]
  /** A batch with too few rows, which is a fault only if another follows it. */
  short?: Case
}

const SIZE = either(wholeFrom(1), is.null)

export const toHaveBatchShape: Check<[], BatchShape> = {
  name: 'toHaveBatchShape',
  subject: 'batches',
  options: { shape: listOf('an array of sizes, with null for any size', SIZE), dtype: oneOf(...DTYPES) },
  plan({ name, subject, options: { shape, dtype } }) {
    const otherDtype = wrongDtype(dtype)
    return foldBatches({
      feed: batchesOf(name, subject),
      faults: [WRONG_SHAPE, otherDtype],
      start: (): ShapesSoFar => ({ kinds: new Set() }),
      add(seen, batch, { flag }) {
        const { ids, location } = batch
        const misshapen = ({ note, location: place }: Case): void => flag(WRONG_SHAPE, () => ({ note }), place)
        if (location.loader !== seen.loader)
          Object.assign(seen, { loader: location.loader, short: undefined, firstFields: undefined })
        if (seen.short) misshapen(seen.short)
        seen.short = undefined
        if (seen.kinds.size < MOST_KINDS) seen.kinds.add(`${formatShape(ids.shape)} ${ids.dtype}`)

        const present = [(batch.decoder ?? batch).labels, batch.attentionMask, ...batch.lossMasks].flatMap(
          (field) => field?.name ?? [],
        )
        const first = (seen.firstFields ??= present)
        const lost = first.find((field) => !present.includes(field)) ?? present.find((field) => !first.includes(field))
        const fault =
          structuralFault(batch) ??
          (batch.decoder && decoderFault(batch, batch.decoder)) ??
          (lost && {
            location,
            note: `${lost} is in ${present.includes(lost) ? 'this batch, but not in the first' : 'the first batch, but not in this one'}`,
          })
        if (fault) misshapen(fault)
        else if (shape && !fits(ids.shape, shape)) {
          const wrong = { location, note: `${ids.name} is ${formatShape(ids.shape)}, not ${formatShape(shape)}` }
          const fewerRows =
            shape.length > 1 && ids.shape[0]! < (shape[0] ?? 0) && fits(ids.shape, [null, ...shape.slice(1)])
          if (fewerRows && first !== present) seen.short = wrong
          else misshapen(wrong)
        }
        const note = dtypeFault(batch, dtype) ?? (batch.decoder && dtypeFault(batch.decoder, undefined))
        if (note) flag(otherDtype, () => ({ note }), location)
      },
      finish: ({ kinds }, { batches, rows }) => ({
        checked: batches,
        expected: `${shape ? formatShape(shape) : 'rectangular'} ${dtype ?? 'integer'} ids, and fields that agree with them`,
        measured: listSome([...kinds], 4),
        metrics: { batches, rows, shapes: [...kinds] },
      }),
    })
  },
}

function fits(actual: number[], wanted: readonly (number | null)[]): boolean {
  return actual.length === wanted.length && wanted.every((size, axis) => size === null || size === actual[axis])
}

function structuralFault(batch: Batch): Case | undefined {
  const { ids, labels, lossMasks, attentionMask, positions, location } = batch
  if (ids.shape.includes(0)) return { location, note: `${ids.name} is empty` }
  // Masks with more axes, and positions that all rows share, are laid out differently on purpose.
  const noMoreAxes = (field: Field | undefined): field is Field =>
    field !== undefined && field.shape.length <= ids.shape.length
  const fields = [
    ids,
    labels,
    ...lossMasks,
    noMoreAxes(attentionMask) && attentionMask,
    noMoreAxes(positions) && !isShared(positions, batch) && positions,
  ]
  for (const field of fields) {
    if (!field) continue
    if (field.rows.some(({ length }) => length !== field.shape.at(-1))) return raggedRow(batch, field)
    if (!shapedAlike(field, ids) || field.shape.length !== ids.shape.length) {
      return {
        location,
        note: `${field.name} is ${formatShape(field.shape)}, but ${ids.name} is ${formatShape(ids.shape)}`,
      }
    }
  }
  return undefined
}

function decoderFault({ ids, location }: Batch, decoder: Batch): Case | undefined {
  if (decoder.ids.rows.length === ids.rows.length) return structuralFault(decoder)
  return {
    location,
    note: `${decoder.ids.name} is ${formatShape(decoder.ids.shape)}, but ${ids.name} is ${formatShape(ids.shape)}`,
  }
}

/** The first row without the most common length, which may be row 0. */
function raggedRow(batch: Batch, { name, rows }: Field): Case {
  const counts = new Map<number, number>()
  for (const { length } of rows) counts.set(length, (counts.get(length) ?? 0) + 1)
  const [usual] = [...counts].reduce((best, each) => (each[1] > best[1] ? each : best))
  const row = rows.findIndex(({ length }) => length !== usual)
  const other = row === 0 ? 'the usual row' : 'the first'
  return {
    location: locate(batch, row),
    note: `${name} is ragged: this row has ${rows[row]!.length} values, and ${other} ${usual}`,
  }
}

function dtypeFault({ ids, labels }: Batch, wanted: Dtype | undefined): string | undefined {
  const inexact = [ids, labels].find((field) => field && (isFloat(field.dtype) || field.dtype === 'bool'))
  if (inexact) return `${inexact.name} is ${inexact.dtype}, but token ids are integers`
  return wanted && ids.dtype !== wanted ? `${ids.name} is ${ids.dtype}, not ${wanted}` : undefined
}
