// Where a loss's targets are right: how much each counts, and what else is in it.
import type { Held, LossReading } from '../../benchmarks/pytorch/protocol.js'
import type { RowFault } from '../../core/faults.js'
import { median, percent, sum } from '../../core/numbers.js'
import { LOSS_FAULTS } from './faults.js'
import { valueAt } from './influence.js'

/** A weight is read to within this, in bfloat16 too. */
const WEIGHT_ERROR = 0.006
/** Weights that differ by less are the same. */
const SAME = 0.05
/** Of a z-loss or a regulariser, as a share of the cross-entropy. */
const SMALL_TERM = 0.05
/** A GradScaler multiplies by a power of two that is greater. */
const LEAST_SCALER = 200

const isNear = (a: number, b: number, within: number): boolean => Math.abs(a - b) <= within * Math.abs(b)

/** Where the weights cannot be read, smoothing or another term may add this much. */
const MOST_ADDED = 1.5

/** Counts of positions. */
export interface Sizes {
  /** By row: those that the loss falls on. */
  trained: number[]
  /** By row: those that are no padding. */
  real: number[]
  width: number
  /** In all: those that the batch has a label for. */
  labelled: number
}

interface Verdict {
  fault?: RowFault
  notes: string[]
}

const total = (counts: number[]): number => sum(counts, (each) => each)

/** Whether all weights add up to the share that trained positions have of all, or of the real ones. A whole number of accumulated steps goes first. */
function isDiluted(weight: number, { trained, real, width }: Sizes): boolean {
  const rows = trained.length
  const all = [rows * width, rows * (width - 1), total(real), total(real) - rows]
  const isAccumulated = isNear(weight, 1 / Math.round(1 / weight), WEIGHT_ERROR)
  return weight < 0.9 && !isAccumulated && all.some((each) => isNear(weight, total(trained) / each, WEIGHT_ERROR))
}

/** A mean has 1, or less where it is over the tokens of several batches. */
function scaleFault(weight: number, most: number, sizes: Sizes, isStep: boolean): RowFault | undefined {
  const count = total(sizes.trained)
  const isSum = [count, count / sizes.trained.length].some((each) => weight > each / most && weight < each * most)
  if (isDiluted(weight, sizes)) return LOSS_FAULTS.diluted
  return (weight > 0 && weight < most) || isSum || (isStep && weight > LEAST_SCALER) ? undefined : LOSS_FAULTS.value
}

/** For a loss whose weights cannot be read one by one. */
export function judgeTotal({ loss, auxiliary, sums, isStep }: LossReading, sizes: Sizes): Verdict {
  // Where the loss leaves out positions that it may, our sum is over others than its own.
  if (total(sizes.trained) !== sizes.labelled) return { notes: [] }
  return { fault: scaleFault(loss / (sums[0]! / sizes.labelled + auxiliary), MOST_ADDED, sizes, isStep), notes: [] }
}

export function judgeWeights(
  { loss, auxiliary, sums, isStep, trained, weighing }: Required<LossReading>,
  sizes: Sizes,
  { routes }: Held,
): Verdict {
  const count = total(sizes.trained)
  const rows = sizes.trained.flatMap((_, row) => {
    const read = Array.from({ length: sizes.width }, (_, i) => i).filter((i) => valueAt(trained, row, i)! >= 0)
    const [weights, slopes] = [weighing.weights, weighing.slopes].map((each) => read.map((i) => valueAt(each, row, i)!))
    return read.length > 0 ? { row, weights: weights!, slopes: slopes!, usual: median(weights!) } : []
  })
  const uneven = sum(rows, ({ weights, usual }) => weights.filter((each) => !isNear(each, usual, SAME)).length)
  if (uneven > count / 10) return { fault: LOSS_FAULTS.uneven, notes: [] }
  const areAlike = (counts?: number[]): boolean => {
    const totals = rows.map(({ row, usual }) => usual * (counts?.[row] ?? 1))
    return totals.every((each) => isNear(each, totals[0]!, SAME))
  }
  if (!areAlike()) {
    return areAlike(sizes.real) && !areAlike(sizes.trained)
      ? { fault: LOSS_FAULTS.diluted, notes: [] }
      : { notes: ['The loss gives the tokens of some rows more weight than those of others.'] }
  }

  const weight = median(rows.flatMap(({ weights }) => weights)) * count
  const unsmoothed = median(rows.flatMap(({ slopes }) => slopes)) * count
  if (isDiluted(weight, sizes) && !isNear(unsmoothed, 1, SAME)) return { fault: LOSS_FAULTS.diluted, notes: [] }
  const smoothing = Number((1 - weight / unsmoothed).toFixed(2))
  const isSmoothed = smoothing > 0.02 && smoothing < 0.35 && !isNear(weight, 1, WEIGHT_ERROR)
  if (isSmoothed) return { notes: [`The loss smooths its labels, by about ${percent(smoothing)}.`] }
  const fault = scaleFault(weight, 1 + SAME, sizes, isStep)
  const further = count === sizes.labelled ? Math.abs(loss / weight / (sums[0]! / count) - 1) : 0
  if (fault || further <= 2 * WEIGHT_ERROR) return { fault, notes: [] }
  return further <= (routes || auxiliary ? 1 : SMALL_TERM)
    ? { notes: ['The loss has a further term beside the cross-entropy, such as one that balances experts.'] }
    : { fault: LOSS_FAULTS.further, notes: [] }
}
