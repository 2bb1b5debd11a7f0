import { NotApplicable } from '../../core/errors.js'
import { figure, plural, sum } from '../../core/numbers.js'
import { finding, MAX_CASES, type Advice, type Found } from '../../core/report.js'
import { Numbers } from '../common/tables.js'
import { amountRead, countEach, type Epoch, type Reading } from './reading.js'
import { epochCheck } from './readings.js'

const UNSHUFFLED: Advice = {
  cause: 'set_epoch is not called, the seed does not depend on the epoch, or nothing is shuffled.',
  fix: 'Call set_epoch(epoch) on the sampler or the dataset before each epoch. If the order is meant to stay, set shuffled: false.',
}
const IN_BLOCKS: Advice = {
  cause: 'Only whole batches or files are shuffled, as a sampler that groups by length may mean to.',
  fix: "Shuffle the rows before they are batched. If it is meant, set allow: ['same-order'].",
}

/** The logarithm of the number of orders from which the same one is no chance. Ten rows have so many. */
const ENOUGH_ORDERS = Math.log(1e6)
const NEARLY_ALL = 0.9
/** Batches of two that stay whole keep half of all neighbours. */
const KEPT_NEIGHBOURS = 0.45
const FEWEST_NEIGHBOURS = 20

/** No epoch has the order of an earlier one. */
export const newOrder = epochCheck((epochs) => {
  const findings: Found[] = []
  const notes: string[] = []
  for (let epoch = 1; epoch < epochs.length; epoch++) {
    const ranks = epochs[epoch]!
    const [found] = epochs.slice(0, epoch).flatMap((earlier) => repeatedOrder(ranks, earlier))
    findings.push(...(found ? [found] : keptBlocks(ranks, epochs[epoch - 1]!)))
    if (!found && ranks.length > 1 && ranks.every((reading, rank) => hasSameRows(reading, epochs[0]![rank]!)))
      notes.push(`In epoch ${epoch}, each rank has the rows that it had in epoch 0.`)
  }
  const isAlwaysSame = epochs.every((ranks) => ranks.every((each, rank) => hasSameOrder(each, epochs[0]![rank]!)))
  if (findings.length === 0 && isAlwaysSame)
    throw new NotApplicable('The order stays the same, but with so few different rows that may be chance.')
  const repeating = findings.filter(({ severity }) => severity === 'error').length
  return {
    ...amountRead(epochs),
    expected: 'a new order in each epoch',
    measured: `${figure(repeating)} of ${plural(epochs.length, 'epoch')} in the order of an earlier one`,
    metrics: { repeating },
    findings,
    notes,
  }
})

function repeatedOrder(ranks: Epoch, earlier: Epoch): Found[] {
  const same = ranks.filter((reading, rank) => hasSameOrder(reading, earlier[rank]!))
  const orders = (reading: Reading): number => logOrders(reading.rows.slice(0, earlier[reading.call.rank]!.rows.length))
  const isAll = same.length === ranks.length && sum(same, orders) >= ENOUGH_ORDERS
  const stuck = isAll ? same : same.filter((reading) => orders(reading) >= ENOUGH_ORDERS)
  if (stuck.length === 0) return []
  const where = isAll ? '' : `, on ${figure(stuck.length)} of ${plural(ranks.length, 'rank')}`
  return [
    finding('same-order', {
      summary: `epoch ${ranks[0]!.call.epoch} has the order of epoch ${earlier[0]!.call.epoch}${where}`,
      cases: stuck.slice(0, MAX_CASES).map(({ name }) => ({ location: { batch: 0 }, note: name })),
      ...UNSHUFFLED,
    }),
  ]
}

/** Whether nearly all sequences are in their old place, beyond those that duplicates put there anyway. */
function hasSameOrder({ sequences }: Reading, { sequences: before }: Reading): boolean {
  const both = sequences.slice(0, before.length)
  const inPlace = both.filter((number, i) => number === before[i]).length
  const byChance = sum([...countEach(both).values()], (count) => count ** 2) / Math.max(1, both.length)
  return inPlace - byChance >= NEARLY_ALL * (both.length - byChance)
}

function logOrders(rows: number[]): number {
  const seen = new Numbers()
  return rows.reduce((total, row, i) => {
    seen.set(row, seen.get(row) + 1)
    return total + Math.log((i + 1) / seen.get(row))
  }, 0)
}

function hasSameRows({ rows }: Reading, { rows: before }: Reading): boolean {
  const had = new Set(before)
  return rows.length >= FEWEST_NEIGHBOURS && rows.filter((row) => had.has(row)).length >= NEARLY_ALL * rows.length
}

/** Whether rows keep their neighbours from the epoch before. A duplicate has several, and is left out. */
function keptBlocks(ranks: Epoch, earlier: Epoch): Found[] {
  const [times, next] = [new Numbers(), new Numbers()]
  for (const { rows } of earlier) {
    for (const [i, row] of rows.entries()) {
      times.set(row, times.get(row) + 1)
      next.set(row, rows[i + 1] ?? 0)
    }
  }
  const kept = ranks.flatMap(({ rows }) =>
    rows.flatMap((row, i) => (times.get(row) > 1 ? [] : next.get(row) === rows[i + 1])),
  )
  const count = sum(kept, Number)
  if (count < Math.max(FEWEST_NEIGHBOURS, kept.length * KEPT_NEIGHBOURS)) return []
  const summary = `in epoch ${ranks[0]!.call.epoch}, ${figure(count)} of ${plural(kept.length, 'row')} are followed by the same row as in the epoch before`
  return [finding('same-order', { summary, severity: 'warning', ...IN_BLOCKS })]
}
