import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { percent, plural } from '../../core/numbers.js'
import type { Found } from '../../core/report.js'
import { showValue } from '../../core/show-value.js'
import type { Describe } from '../../core/tally.js'
import { isEmptyCell } from '../../data/conversations/cells.js'
import { LABELS, type TripletParts } from '../../data/triplets.js'
import { unpack } from '../../io/text/cells.js'
import type { Marks, Read } from '../check.js'
import { HeldFaults } from '../common/held-faults.js'
import { judgeLimit } from '../common/limit.js'
import { REVERSED_SCORES, UNFIT_SCORES } from './faults.js'

/** A teacher often scores a hard negative above the positive. That it scores all of them so, in most rows, is no judgement. */
const MOST_REVERSED = 0.8
const FEWEST_ROWS = 10

type Counted = Record<'scored' | 'reversed', number>

const areReversed = ({ scored, reversed }: Counted): boolean =>
  scored >= FEWEST_ROWS && reversed > MOST_REVERSED * scored

const isScore = (value: unknown): boolean => Number.isFinite(value) || typeof value === 'bigint'

function listOf(cell: unknown): unknown[] {
  const value = unpack(cell)
  return isEmptyCell(value) ? [] : ArrayBuffer.isView(value) ? Array.from(value as Float32Array) : [value].flat()
}

/** What is wrong with a list of scores, which should have one of these lengths. */
function misfitOf(column: string, scores: unknown[], lengths: number[]): string | undefined {
  if (!lengths.includes(scores.length))
    return `${column} has ${plural(scores.length, 'score')} for ${plural(lengths[0]!, 'text')}`
  const odd = scores.findIndex((score) => !isScore(score))
  return odd === -1 ? undefined : `${column}[${odd}] is no finite number`
}

export class Scores {
  private readonly reversed = new HeldFaults(REVERSED_SCORES)
  private rows = 0

  constructor(private readonly eachGroup: boolean | undefined) {}

  add(
    { value: { row, positives, negatives, scored, isFlat }, location }: Entry<TripletParts>,
    { flag, group, count, offer }: Marks,
  ): void {
    const fits = (column: string, scores: unknown[], ...lengths: number[]): boolean => {
      const note = misfitOf(column, scores, lengths)
      if (note) flag(UNFIT_SCORES, () => ({ note, evidence: { scores: showValue(row[column] ?? null) } }))
      return !note
    }
    // sentence-transformers takes a score for each text, or a margin for each negative.
    for (const column of isFlat ? scored.filter((name) => LABELS.includes(name)) : []) {
      const label = unpack(row[column])
      if (Array.isArray(label)) fits(column, label, 1 + negatives.length, negatives.length)
      else if (isEmptyCell(label) || typeof label === 'number') fits(column, [label], 1)
    }
    if (!scored.includes('pos_scores') && !scored.includes('neg_scores')) return
    const [above, below] = [listOf(row.pos_scores), listOf(row.neg_scores)]
    if (!fits('pos_scores', above, positives.length) || !fits('neg_scores', below, negatives.length)) return
    if (above.length === 0 || below.length === 0) return
    this.rows++
    const best = above.map(Number).reduce((most, score) => Math.max(most, score))
    const isReversed = below.every((score) => Number(score) > best)
    if (this.eachGroup) {
      count('scored', 1)
      count('reversed', Number(isReversed))
    }
    if (!isReversed) return
    const describe: Describe = () => ({ evidence: { pos_scores: showValue(above), neg_scores: showValue(below) } })
    this.reversed.add(location, group, describe)
    offer(REVERSED_SCORES.code, describe)
  }

  merge(later: Scores): void {
    this.reversed.merge(later.reversed)
    this.rows += later.rows
  }

  /** Reports the whole. Where that is sound, it returns the findings of groups that are not. */
  finish(read: Read, context: RunContext): Found[] {
    if (areReversed({ scored: this.rows, reversed: this.reversed.count })) {
      this.reversed.report(read)
      return []
    }
    return judgeLimit<keyof Counted>(context, read.groups.finish(), {
      holds: true,
      findings: this.reversed.findings(),
      broken: `every negative scores above the positives in over ${percent(MOST_REVERSED)} of the rows`,
      breachOf: (own) => areReversed(own) && percent(own.reversed / own.scored),
    })
  }
}
