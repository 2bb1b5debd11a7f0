import { isShared, locate, type Batch, type Field } from '../../batches/batch.js'
import { formatShape, isFloat, shapedAlike, type Dtype } from '../../batches/tensor.js'
import type { RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { createReport, Tally, type Case, type CheckReport } from '../../core/report.js'
import { visitBatches } from './subject.js'

export interface BatchShape {
  /** Of the ids. `null` is any size. The last of several batches may have fewer rows. */
  shape?: readonly (number | null)[]
  /** Of the ids. Plain arrays of whole numbers count as `int64`. */
  dtype?: Dtype
}

const MOST_KINDS = 100

export async function checkShape(
  feed: Feed<unknown>,
  { shape, dtype }: BatchShape,
  context: RunContext,
): Promise<CheckReport> {
  const [shapes, dtypes] = [new Tally(), new Tally()]
  const seen = new Set<string>()
  let first = true
  let firstFields: string[] | undefined
  /** A batch with too few rows, which is a fault only if another follows it. */
  let short: Case | undefined

  const { summary, batches, rows } = await visitBatches(feed, context, (batch) => {
    const { ids, location } = batch
    if (short) shapes.add(() => short!)
    short = undefined
    if (seen.size < MOST_KINDS) seen.add(`${formatShape(ids.shape)} ${ids.dtype}`)

    const present = [(batch.decoder ?? batch).labels, batch.attentionMask, ...batch.lossMasks].flatMap(
      (field) => field?.name ?? [],
    )
    firstFields ??= present
    const lost =
      firstFields.find((name) => !present.includes(name)) ?? present.find((name) => !firstFields!.includes(name))
    const fault =
      structuralFault(batch) ??
      (batch.decoder && decoderFault(batch, batch.decoder)) ??
      (lost && {
        location,
        note: `${lost} is in ${present.includes(lost) ? 'this batch, but not in the first' : 'the first batch, but not in this one'}`,
      })
    if (fault) shapes.add(() => fault)
    else if (shape && !fits(ids.shape, shape)) {
      const wrong = { location, note: `${ids.name} is ${formatShape(ids.shape)}, not ${formatShape(shape)}` }
      const fewerRows =
        shape.length > 1 && ids.shape[0]! < (shape[0] ?? 0) && fits(ids.shape, [null, ...shape.slice(1)])
      if (fewerRows && !first) short = wrong
      else shapes.add(() => wrong)
    }
    const note = dtypeFault(batch, dtype) ?? (batch.decoder && dtypeFault(batch.decoder, undefined))
    if (note) dtypes.add(() => ({ location, note }))
    first = false
  })

  return createReport({
    check: 'toHaveBatchShape',
    ...summary,
    checked: batches,
    expected: `${shape ? formatShape(shape) : 'rectangular'} ${dtype ?? 'integer'} ids, and fields that agree with them`,
    measured: listSome([...seen], 4),
    metrics: { batches, rows, shapes: [...seen] },
    findings: [
      ...shapes.findings('batch-shape', {
        summary: `wrong shape in ${plural(shapes.count, 'batch')}`,
        cause:
          'Rows or fields were not padded or cut to one length, or the loader has another batch size or sequence length.',
        fix: 'Pad and cut every field together, in the collator. For a size that may vary, write null in shape.',
      }),
      ...dtypes.findings('batch-dtype', {
        summary: `wrong dtype in ${plural(dtypes.count, 'batch')}`,
        cause:
          'The tensor was made with a default dtype, as by torch.Tensor(), np.zeros() or np.full(), or cast with the rest of the batch.',
        fix: `Make ids and labels with dtype ${dtype ?? 'int64'}.`,
      }),
    ],
  })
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
