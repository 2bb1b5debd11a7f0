// Judges a model's loss on one batch: by its gradient where that can be had, and otherwise by its value.
import type { Calls, LossReading } from '../../benchmarks/pytorch/protocol.js'
import { sendRows } from '../../benchmarks/pytorch/send-batch.js'
import type { RowFault } from '../../core/faults.js'
import { median, percent, sum } from '../../core/numbers.js'
import type { Evidence } from '../../core/report.js'
import type { PythonCalls } from '../../io/python/calls.js'
import { LOSS_FAULTS } from './faults.js'
import { roundingOf, valueAt, type Influence } from './influence.js'
import type { Layout } from './layout.js'
import { mistakesOf, NONE, targetsOf, type Mistake, type Targets } from './targets.js'

export interface WrongLoss {
  fault: RowFault
  row: number
  positions: number[]
  note: string
  evidence?: Evidence
}

export interface LossVerdict {
  wrong: WrongLoss[]
  notes: string[]
}

type Gradient = NonNullable<LossReading['gradient']>

/** gradient.py's mark for a position whose target cannot be read. */
const UNCLEAR = -2
/** Two sums of the same float32 terms. */
const EXACT = 2e-5
/** A weight is read to within this, in bfloat16 too. */
const WEIGHT_ERROR = 0.006
/** Of a z-loss or a regulariser, as a share of the cross-entropy. */
const SMALL_TERM = 0.05
const MOST_ACCUMULATED = 64

const isNear = (a: number, b: number, within: number): boolean => Math.abs(a - b) <= within * Math.abs(b)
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

  if (!reading.gradient) {
    const fit = fitByValue(reading, counts, roundingOf(influence.held))
    const mistake = fit === undefined ? undefined : mistakes[fit - 1]
    const wrong = fit === 0 ? [] : ofRows(mistake?.fault ?? LOSS_FAULTS.value, both, mistake?.ids)
    return {
      wrong,
      notes: ['The loss is not computed from logits that can be seen, so it was judged by its value alone.'],
    }
  }
  const wrong = wrongTargets(layout, targets, reading.gradient)
  if (wrong.length > 0) return { wrong, notes: [] }
  const { fault, notes } = judgeWeights(reading, reading.gradient, targets, counts[0]!, influence.held.routes)
  return { wrong: fault ? ofRows(fault, both) : [], notes }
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

function wrongTargets(layout: Layout, targets: Targets, gradient: Gradient): WrongLoss[] {
  const readAt = (row: number, i: number): number => valueAt(gradient.targets, row, i) ?? UNCLEAR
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
  const left = ({ ids }: Pick<Mistake, 'ids'>): number => sum(differ(ids), ({ length }) => length)
  const ranked = mistakesOf(layout, targets, suspects).sort((a, b) => left(a) - left(b))
  const mistake = left(ranked[0]!) <= left(targets) / 4 ? ranked[0] : undefined
  const name = (id: number): string => (id === NONE ? 'nothing' : `id ${id}`)
  return wrong.flatMap((positions, row) => {
    const [at] = positions
    if (at === undefined) return []
    const evidence = { expected: name(targets.ids[row]![at]!), trained: name(readAt(row, at)) }
    const note = `the loss has another target at ${positions.length} of its positions`
    return { fault: mistake?.fault ?? LOSS_FAULTS.other, row, positions, note, evidence }
  })
}

/** The targets are right. What is left is how much each counts, and what else is in the loss. */
function judgeWeights(
  { loss, auxiliary, sums, isStep }: LossReading,
  gradient: Gradient,
  targets: Targets,
  expected: number,
  routes: boolean,
): { fault?: RowFault; notes: string[] } {
  const read = targets.ids.map((ids, row) => [...ids.keys()].filter((i) => valueAt(gradient.targets, row, i)! >= 0))
  const [weights, slopes] = [gradient.weights, gradient.slopes].map((matrix) =>
    read.map((positions, row) => positions.map((i) => valueAt(matrix, row, i)!)).filter(({ length }) => length > 0),
  ) as [number[][], number[][]]
  const unclear = countOf(
    targets.ids.map((ids, row) => ids.filter((_, i) => valueAt(gradient.targets, row, i) === UNCLEAR)),
  )
  const trained = weights.flat().length + unclear
  if (trained === 0) return { fault: LOSS_FAULTS.value, notes: [] }
  if (weights.length === 0) return { notes: [] }

  const usual = weights.map(median)
  const uneven = sum(
    [...weights.entries()],
    ([row, own]) => own.filter((each) => !isNear(each, usual[row]!, 0.05)).length,
  )
  if (uneven > 0.1 * trained) return { fault: LOSS_FAULTS.uneven, notes: [] }
  if (usual.some((each) => !isNear(each, usual[0]!, 0.05)))
    return { notes: ['The loss gives the tokens of some rows more weight than those of others.'] }

  const [weight, slope] = [median(weights.flat()) * trained, median(slopes.flat()) * trained]
  const smoothing = 1 - weight / slope
  const steps = Math.max(1, Math.round(1 / weight))
  const isMean = isNear(weight, 1 / steps, WEIGHT_ERROR)
  const isSum = [trained, trained / read.length].some((each) => isNear(weight, each, WEIGHT_ERROR))
  // A GradScaler multiplies by a large power of two.
  if (!isMean && !isSum && !(isStep && weight > 200)) {
    if (smoothing > 0.008 && smoothing < 0.35)
      return { notes: [`The loss smooths its labels, by about ${percent(Number(smoothing.toFixed(2)))}.`] }
    const width = gradient.targets.dims[1]!
    const isDiluted = [width, width - 1].some((each) => isNear(weight, trained / read.length / each, WEIGHT_ERROR))
    return { fault: isDiluted ? LOSS_FAULTS.diluted : LOSS_FAULTS.value, notes: [] }
  }
  // Without labels, it is not known which positions the sum should be over.
  if (trained !== expected) return { notes: [] }
  const share = loss / weight / (sums[0]! / expected) - 1
  if (Math.abs(share) <= 2 * WEIGHT_ERROR) return { notes: [] }
  return Math.abs(share) <= (routes || auxiliary ? 1 : SMALL_TERM)
    ? { notes: ['The loss has a further term beside the cross-entropy, such as one that balances experts.'] }
    : { fault: LOSS_FAULTS.value, notes: [] }
}
