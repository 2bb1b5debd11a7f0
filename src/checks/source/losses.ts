// What became of each example.
import { isCutShort, type Examined } from './examine.js'
import { fitsLastRows, spareBytesOf, type Loss } from './last-rows.js'
import type { Lacking } from './remains.js'
import type { Trace } from './trace.js'

export interface Losses {
  byExample: Map<number, Loss[]>
  /** Examples that are split between rows, and have no text of their own by which to tell that they are there. */
  untold: number
  /** All that is missing, or cut at the end of a row, fits into a last row or batch. */
  isLastDropped: boolean
  /** Bytes that the trainer lacks, where no row could be named for them. */
  unplacedBytes: number
}

/** A window that holds only whitespace is not kept, and some whitespace counts as bytes. */
const FEWEST_LOST = 16

export function lossesOf(trace: Trace, examined: Examined): Losses {
  const { matching, reading } = trace
  const { isSplit, isRandom, isElsewhere, lostBytes = 0 } = examined
  const judgesCoverage = reading !== 'part' && !isRandom
  const hidden = [...examined.remains.values()].filter(({ absent }) => absent && isElsewhere(absent.gap))
  const untold = hidden.reduce((sum, { absent }) => sum + (absent!.gap.elsewhere!.isShared ? absent!.copies : 0), 0)
  // The end of a row splits one example at most.
  const mayHide = untold <= matching.counts.sequences
  const { leftovers } = matching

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
    const isAtRowEnd = isSplit && (side !== 'end' || !beside || leftovers.has(beside.leftover, 'last'))
    // A row that ends as it should has lost a turn, or has other text in its place.
    const isUncut = gap.isWholeParts && !isAtRowEnd && beside !== undefined && !isCutShort(trace, beside.leftover)
    const otherAt = isUncut ? examined.foreign.get(beside.leftover) : undefined
    if (otherAt !== undefined) {
      examined.foreign.delete(beside!.leftover)
      return [{ kind: 'changed', copies: 1, bytes: 0, part, offset, leftover: beside!.leftover, at: otherAt }]
    }
    const kind = lacking.isScattered ? 'scattered' : isUncut ? 'dropped' : 'cut'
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
    const real = losses.filter(({ kind }) => examined.lostBytes !== 0 || kind === 'changed')
    if (real.length > 0) byExample.set(number, real)
  }
  return {
    byExample,
    unplacedBytes: byExample.size === 0 && lostBytes > FEWEST_LOST + spareBytesOf(trace) ? lostBytes : 0,
    untold: mayHide && isSplit && judgesCoverage ? untold : 0,
    isLastDropped: fitsLastRows(trace, byExample, examined),
  }
}
