import { sum } from '../../core/numbers.js'
import type { Examined } from './examine.js'
import type { Gap } from './gaps.js'
import type { PartKind } from './parts.js'
import type { Trace } from './trace.js'

/** `part` counts among the parts in order, and `offset` is in its bytes. */
export interface Loss {
  kind: 'missing' | 'cut' | 'changed' | 'dropped' | 'scattered'
  copies: number
  bytes: number
  part?: number
  offset?: number
  /** Of a part without a fixed place. */
  loose?: { kind: PartKind; turn?: number }
  /** What is cut off. */
  side?: Gap['side']
  /** The rest could have been in another row. */
  isAtRowEnd?: boolean
  leftover?: number
  at?: number
}

/** Each worker, file or batch of a `map` may be a stream that loses its own last part of a row. */
const [FEWEST_STREAMS, ROWS_IN_STREAM] = [8, 1000]

function bytesInLastBatches({ loaders }: Trace): number {
  return sum(loaders, (each) =>
    Math.min(each.spareRows * each.mostBytes.inRow, (each.facts?.streams ?? 1) * each.mostBytes.inBatch),
  )
}

function mostStreams({ loaders, matching: { index } }: Trace): number {
  return Math.max(
    FEWEST_STREAMS,
    sum(loaders, ({ facts }) => facts?.streams ?? 1),
    index.files,
    Math.ceil(index.rows / ROWS_IN_STREAM),
  )
}

/** The most that last batches and rows can take with them. */
export function spareBytesOf(trace: Trace): number {
  return bytesInLastBatches(trace) + mostStreams(trace) * Math.max(...trace.loaders.map(({ spareBytes }) => spareBytes))
}

/** Whether a trainer that drops its last batch, or the last part of a row, explains all that is missing or cut there. */
export function fitsLastRows(
  trace: Trace,
  byExample: ReadonlyMap<number, Loss[]>,
  { isSplit, lostBytes = Infinity }: Examined,
): boolean {
  const { loaders, matching } = trace
  const all = [...byExample.values()].flat()
  const [missing, cut] = [all.filter(({ kind }) => kind === 'missing'), all.filter(({ isAtRowEnd }) => isAtRowEnd)]
  const spareRows = sum(loaders, (each) => each.spareRows)
  const isPacked = loaders.some((each) => each.isPacked || (each.facts?.dropsLast && each.sizes.size > 1))
  if (!isSplit && !isPacked) return sum(missing, ({ copies }) => copies) <= spareRows

  const lost = sum([...missing, ...cut], ({ bytes }) => bytes)
  const inLastBatches = bytesInLastBatches(trace)
  if (!isSplit) return lost <= inLastBatches

  const row = Math.max(...loaders.map(({ spareBytes }) => spareBytes))
  // Far fewer bytes are lost than these rows have, so most of them were only not recognised.
  if (lostBytes < lost / 2) return lostBytes <= row + inLastBatches
  const ends = cut.filter(({ side }) => side === 'end').length
  const { index, counts } = matching
  const isInSourceOrder = counts.neighbours >= 5 && counts.neighboursInSource > 0.8 * counts.neighbours
  const isAlone = ([number, losses]: [number, Loss[]]): boolean =>
    losses[0]!.kind === 'missing' &&
    number < index.count &&
    index.copies.get(number) === 1 &&
    index.locations.get(number).file === index.locations.get(number + 1).file &&
    matching.lacks(number - 1) <= 0 &&
    matching.lacks(number + 1) <= 0
  return (
    lost <= Math.max(1, ends) * row + inLastBatches &&
    ends <= mostStreams(trace) + spareRows &&
    cut.length - ends <= spareRows &&
    cut.every(({ side, bytes }) => side !== 'middle' || bytes >= row / 4) &&
    !(isInSourceOrder && [...byExample].some(isAlone))
  )
}
