// What became of each example, and whether a trainer that drops its last rows explains it.
import type { Examined } from './examine.js'
import type { Gap } from './gaps.js'
import type { PartKind } from './parts.js'
import type { Lacking } from './remains.js'
import type { BatchSizes, Trace } from './trace.js'

/** `part` counts among the parts in order, and `offset` is in its bytes. */
export interface Loss {
  kind: 'missing' | 'cut' | 'changed' | 'dropped'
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

export interface Losses {
  byExample: Map<number, Loss[]>
  /** Examples that are split between rows, and have no text of their own by which to tell that they are there. */
  untold: number
  /** All that is missing, or cut at the end of a row, fits into a last row or batch. */
  isLastDropped: boolean
}

export function lossesOf(trace: Trace, examined: Examined): Losses {
  const { matching, reading } = trace
  const { isSplit, isRandom, isElsewhere } = examined
  const judgesCoverage = reading !== 'part' && !isRandom
  const hidden = [...examined.remains.values()].filter(({ absent }) => absent && isElsewhere(absent.gap))
  const untold = hidden.reduce((sum, { absent }) => sum + (absent!.gap.elsewhere!.isShared ? absent!.copies : 0), 0)
  // The end of a row splits one example at most.
  const mayHide = untold <= matching.counts.sequences
  const longest = [...matching.lengths.keys()].reduce((a, b) => Math.max(a, b), 0)

  function differenceOf({ differing }: Lacking): Loss[] {
    if (!differing) return []
    const { difference, leftover } = differing
    return [{ ...difference!, leftover, copies: 1, bytes: 0, side: difference!.offset === 0 ? 'start' : 'end' }]
  }
  function damageOf(lacking: Lacking): Loss[] {
    const { gaps, dropped, differing } = lacking
    if (differing && !gaps.every(isElsewhere)) return differenceOf(lacking)
    const lost = gaps.filter((gap) => !isElsewhere(gap) && (judgesCoverage || !isSplit))
    const [gap] = lost
    if (!gap) {
      const own = dropped.filter((each) => !examined.isBeyond(each) && (judgesCoverage || !isSplit || !each.ends))
      const first = own.find(({ kind }) => kind !== 'earlier reasoning') ?? own[0]
      return first ? [{ kind: 'dropped', copies: 1, bytes: 0, loose: first, leftover: first.leftover }] : []
    }
    const { part, offset, side, beside } = gap
    const isFull =
      beside !== undefined &&
      matching.leftovers.tokens.get(beside.leftover) === longest &&
      matching.lengths.get(longest)! > 1
    const isAtRowEnd = isSplit && (side !== 'end' || !beside || matching.leftovers.has(beside.leftover, 'last'))
    const kind = gap.isWholeParts && !isFull && !isAtRowEnd ? 'dropped' : 'cut'
    const bytes = lost.reduce((sum, each) => sum + each.bytes, 0)
    return [
      {
        kind,
        copies: 1,
        bytes,
        part,
        offset,
        side: lost.length > 1 && side === 'end' ? 'middle' : side,
        isAtRowEnd,
        ...beside,
      },
    ]
  }

  const byExample = new Map<number, Loss[]>()
  for (const [number, remains] of examined.remains) {
    const { absent, guess } = remains
    const losses = damageOf(remains)
    if (absent && !(isElsewhere(absent.gap) && (mayHide || !absent.gap.elsewhere!.isShared))) {
      const guessed = guess && !isSplit ? [...differenceOf(guess), ...damageOf(guess)] : []
      const damaged = remains.differing && losses.length === 0 ? differenceOf(remains) : guessed
      const copies = judgesCoverage ? absent.copies - damaged.length : 0
      losses.push(
        ...damaged,
        ...(copies > 0 ? [{ kind: 'missing' as const, copies, bytes: copies * absent.gap.bytes }] : []),
      )
    }
    if (losses.length > 0) byExample.set(number, losses)
  }
  return {
    byExample,
    untold: mayHide && isSplit && judgesCoverage ? untold : 0,
    isLastDropped: fitsLastRows(trace, byExample, isSplit),
  }
}

/** How many rows the last batches that were dropped may have had. */
function spareRowsOf({ sizes, batches, facts: { dropsLast, streams = 1 } = {} }: BatchSizes): number {
  const most = Math.max(...sizes)
  return (dropsLast ?? (sizes.size === 1 && batches > 1)) ? streams * Math.max(0, most - 1) : 0
}

/** Each worker, file or batch of a `map` may be a stream that loses its own last part of a row. */
const [FEWEST_STREAMS, ROWS_IN_STREAM] = [8, 1000]

function fitsLastRows({ loaders, matching }: Trace, byExample: Losses['byExample'], isSplit: boolean): boolean {
  const all = [...byExample.values()].flat()
  const [missing, cut] = [all.filter(({ kind }) => kind === 'missing'), all.filter(({ isAtRowEnd }) => isAtRowEnd)]
  const sum = <T>(items: T[], of: (item: T) => number): number => items.reduce((total, item) => total + of(item), 0)
  const spareRows = sum(loaders, spareRowsOf)
  const isPacked = loaders.some((each) => each.isPacked || (each.facts?.dropsLast && each.sizes.size > 1))
  if (!isSplit && !isPacked) return sum(missing, ({ copies }) => copies) <= spareRows

  const lost = sum([...missing, ...cut], ({ bytes }) => bytes)
  const inLastBatches = sum(loaders, (each) =>
    Math.min(spareRowsOf(each) * each.mostBytes.inRow, (each.facts?.streams ?? 1) * each.mostBytes.inBatch),
  )
  if (!isSplit) return lost <= inLastBatches

  const row = Math.max(...loaders.map(({ mostBytes }) => mostBytes.inRow))
  const ends = cut.filter(({ side }) => side === 'end').length
  const { index, counts } = matching
  const mostStreams = Math.max(
    FEWEST_STREAMS,
    sum(loaders, ({ facts }) => facts?.streams ?? 1),
    index.files,
    Math.ceil(index.rows / ROWS_IN_STREAM),
  )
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
    ends <= mostStreams + spareRows &&
    cut.length - ends <= spareRows &&
    cut.every(({ side, bytes }) => side !== 'middle' || bytes >= row / 4) &&
    !(isInSourceOrder && [...byExample].some(isAlone))
  )
}
