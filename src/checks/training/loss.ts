// Judges a model's loss on one batch: by its gradient where that can be had, and otherwise by its value.
import type { Calls, LossReading, Matrix } from '../../benchmarks/pytorch/protocol.js'
import { sendRows } from '../../benchmarks/pytorch/send-batch.js'
import type { RowFault } from '../../core/faults.js'
import { sum } from '../../core/numbers.js'
import type { Evidence } from '../../core/report.js'
import type { PythonCalls } from '../../io/python/calls.js'
import { LOSS_FAULTS } from './faults.js'
import { roundingOf, valueAt, type Influence, type Moved } from './influence.js'
import type { Layout } from './layout.js'
import { mistakesOf, NONE, targetsOf, type Targets } from './targets.js'
import { judgeTotal, judgeWeights, type Sizes } from './weights.js'

export interface WrongLoss extends Moved {
  fault: RowFault
  evidence?: Evidence
}

export interface LossVerdict {
  wrong: WrongLoss[]
  notes: string[]
}

/** gradient.py's mark for a position whose target cannot be read. */
const UNCLEAR = -2
/** Two sums of the same float32 terms. */
const EXACT = 2e-5
const MOST_ACCUMULATED = 64

const shown = (value: number): number => Number(value.toPrecision(4))
const countOf = (ids: number[][]): number => sum(ids, (row) => row.filter((id) => id !== NONE).length)

/** Undefined if the model gives no loss to judge. */
export async function judgeLoss(
  calls: PythonCalls<Calls>,
  layout: Layout,
  influence: Influence,
): Promise<LossVerdict | undefined> {
  const targets = targetsOf(layout)
  const ends = targets.ids.flatMap((row) => row.findLast((id) => id !== NONE) ?? [])
  const mistakes = mistakesOf(layout, targets, [...new Set([0, layout.known.padId ?? 0, ...ends.slice(0, 2)])])
  const all = [targets, ...mistakes].map(({ ids }) => ids)
  const dims = [all.length, targets.ids.length, targets.ids[0]!.length]
  const reading = await calls.ask('loss', { targets: sendRows(all.flat(), 'int32', dims) }, influence.when)
  if (!reading) return undefined
  // Where the last position is not fed, its label is lost, which costs little.
  const width = influence.held.sizes.dims[1]!
  const counts = all.map((ids) => countOf(ids.map((row) => row.slice(0, width))))
  const ofRows = (fault: RowFault, note: string, ids = targets.ids): WrongLoss[] =>
    targets.ids.flatMap((own, row) => {
      const positions = [...own.keys()].filter((i) => own[i] !== ids[row]![i])
      return (ids === targets.ids ? own.some((id) => id !== NONE) : positions.length > 0)
        ? { fault, row, positions, note }
        : []
    })
  const mean = reading.sums[0]! / counts[0]!
  const both = `the loss is ${shown(reading.loss)}, and the cross-entropy ${shown(mean)}`

  if (reading.isCutOff) return { wrong: ofRows(LOSS_FAULTS.cutOff, both), notes: [] }

  const { trained, weighing } = reading
  const isReadable = trained && Array.from(trained.data).some((id) => id >= 0)
  const wrong = trained ? wrongTargets(layout, targets, trained) : []
  if (wrong.length > 0) return { wrong, notes: [] }
  if (isReadable) {
    const sizes = sizesOf(layout, targets, trained, counts[0]!)
    const { fault, notes } = weighing
      ? judgeWeights({ ...reading, trained, weighing }, sizes, influence.held)
      : judgeTotal(reading, sizes)
    return { wrong: fault ? ofRows(fault, both) : [], notes }
  }
  const fit = fitByValue(reading, counts, roundingOf(influence.held))
  if (fit === undefined && !reading.hasFinalLogits) return undefined
  const mistake = fit === undefined ? undefined : mistakes[fit - 1]
  return {
    wrong: fit === 0 ? [] : ofRows(mistake?.fault ?? LOSS_FAULTS.value, both, mistake?.ids),
    notes: ['The gradient of the loss could not be read, so it was judged by its value alone.'],
  }
}

function sizesOf({ outputRows }: Layout, { ids }: Targets, trained: Matrix, labelled: number): Sizes {
  return {
    trained: ids.map(
      (own, row) => own.filter((id, i) => id !== NONE && (valueAt(trained, row, i) ?? NONE) !== NONE).length,
    ),
    real: outputRows.map(({ length }) => length),
    width: trained.dims[1]!,
    labelled,
  }
}

/** Which matrix of targets gives the loss. With random weights all come near it, so an exact fit goes before a loose one. */
function fitByValue({ loss, auxiliary, sums }: LossReading, counts: number[], rounding: number): number | undefined {
  const errorOf = (i: number): number => {
    const mean = sums[i]! / counts[i]!
    const steps = Math.min(MOST_ACCUMULATED, Math.max(1, Math.round(mean / loss)))
    const forms = [sums[i]!, mean, mean / steps, mean + auxiliary, (mean + auxiliary) / steps]
    return Math.min(...forms.map((form) => Math.abs(loss / form - 1)))
  }
  const errors = sums
    .map((_, i) => errorOf(i) || 0)
    .map((error, i) => (counts[i] && Number.isFinite(loss) ? error : Infinity))
  const best = errors.indexOf(Math.min(...errors))
  if (errors[best]! <= EXACT && errors[best]! * 20 < errors[0]! && errors[0]! > EXACT / 4) return best
  return errors[0]! <= rounding ? 0 : errors[best]! <= rounding ? best : undefined
}

function wrongTargets(layout: Layout, targets: Targets, trained: Matrix): WrongLoss[] {
  const readAt = (row: number, i: number): number => valueAt(trained, row, i) ?? UNCLEAR
  const differ = (ids: number[][]): number[][] =>
    ids.map((own, row) =>
      [...own.keys()].filter((i) => {
        const read = readAt(row, i)
        // A loss that shifts has nothing for the last position, even where the loader has.
        return (
          read !== UNCLEAR &&
          read !== own[i] &&
          !(read === NONE && (targets.isOptional(row, i) || i === own.length - 1))
        )
      }),
    )
  const wrong = differ(targets.ids)
  const faultyRow = wrong.findIndex(({ length }) => length > 0)
  if (faultyRow < 0) return []

  const first = wrong[faultyRow]![0]!
  const suspects = [targets.ids[faultyRow]![first]!, readAt(faultyRow, first)].filter((id) => id !== NONE)
  const best = mistakesOf(layout, targets, suspects)
    .map(({ fault, ids }) => ({ fault, left: differ(ids).flat().length }))
    .reduce((a, b) => (b.left < a.left ? b : a))
  const mistake = best.left <= wrong.flat().length / 4 ? best : undefined
  const name = (id: number): string => (id === NONE ? 'nothing' : `id ${id}`)
  return wrong.flatMap((positions, row) => {
    const [at] = positions
    if (at === undefined) return []
    const evidence = { expected: name(targets.ids[row]![at]!), trained: name(readAt(row, at)) }
    const note = `the loss has another target at ${positions.length} of its positions`
    return { fault: mistake?.fault ?? LOSS_FAULTS.other, row, positions, note, evidence }
  })
}
