// Where a loss's targets are right: how much each counts, and what else is in it.
import type { LossReading } from '../../benchmarks/pytorch/protocol.js'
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

/** The loss falls on `count` positions, and the batch has labels for `expected`. `routes`: it is a mixture of experts. */
export function judgeWeights(
  { loss, auxiliary, sums, isStep, trained, weighing }: Required<LossReading>,
  count: number,
  expected: number,
  routes: boolean,
): { fault?: RowFault; notes: string[] } {
  if (count === 0) return { fault: LOSS_FAULTS.value, notes: [] }
  const [rows, width] = trained.dims as [number, number]
  const read = Array.from({ length: rows }, (_, row) =>
    Array.from({ length: width }, (_, i) => i).filter((i) => valueAt(trained, row, i)! >= 0),
  )
  const [weights, slopes] = [weighing.weights, weighing.slopes].map((matrix) =>
    read.map((positions, row) => positions.map((i) => valueAt(matrix, row, i)!)).filter(({ length }) => length > 0),
  ) as [number[][], number[][]]
  if (weights.length === 0) return { notes: [] }

  const usual = weights.map(median)
  const uneven = weights.map((own, row) => own.filter((each) => !isNear(each, usual[row]!, SAME)))
  if (sum(uneven, ({ length }) => length) > count / 10) return { fault: LOSS_FAULTS.uneven, notes: [] }
  if (usual.some((each) => !isNear(each, usual[0]!, SAME)))
    return { notes: ['The loss gives the tokens of some rows more weight than those of others.'] }

  // Of all tokens together: 1 for a mean, or less by the steps over which gradients are accumulated.
  const total = median(weights.flat()) * count
  const fits = (...totals: number[]): boolean => totals.some((each) => isNear(total, each, WEIGHT_ERROR))
  if (!fits(1 / Math.max(1, Math.round(1 / total)), count, count / rows) && !(isStep && total > LEAST_SCALER)) {
    const smoothing = Number((1 - total / (median(slopes.flat()) * count)).toFixed(2))
    if (smoothing > 0 && smoothing < 0.35)
      return { notes: [`The loss smooths its labels, by about ${percent(smoothing)}.`] }
    const isDiluted = fits(count / rows / width, count / rows / (width - 1))
    return { fault: isDiluted ? LOSS_FAULTS.diluted : LOSS_FAULTS.value, notes: [] }
  }
  const further = count === expected ? Math.abs(loss / total / (sums[0]! / count) - 1) : 0
  if (further <= 2 * WEIGHT_ERROR) return { notes: [] }
  return further <= (routes || auxiliary ? 1 : SMALL_TERM)
    ? { notes: ['The loss has a further term beside the cross-entropy, such as one that balances experts.'] }
    : { fault: LOSS_FAULTS.value, notes: [] }
}
