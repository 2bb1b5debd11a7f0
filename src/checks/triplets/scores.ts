import type { Entry } from '../../core/entry.js'
import { plural } from '../../core/numbers.js'
import { showValue } from '../../core/show-value.js'
import { isEmptyCell } from '../../data/conversations/cells.js'
import { LABELS, type TripletParts } from '../../data/triplets.js'
import { unpack } from '../../io/text/cells.js'
import type { Marks, Read } from '../check.js'
import { HeldFaults } from '../common/held-faults.js'
import { REVERSED_SCORES, UNFIT_SCORES } from './faults.js'

/** A teacher often scores a hard negative above the positive. That it scores all of them so, in most rows, is no judgement. */
const MOST_REVERSED = 0.8
const FEWEST_ROWS = 10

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

  add(
    { value: { row, positives, negatives, scored, isFlat }, location }: Entry<TripletParts>,
    { flag, group }: Marks,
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
    if (below.every((score) => Number(score) > best))
      this.reversed.add(location, group, () => ({
        evidence: { pos_scores: showValue(above), neg_scores: showValue(below) },
      }))
  }

  merge(later: Scores): void {
    this.reversed.merge(later.reversed)
    this.rows += later.rows
  }

  finish(read: Read): void {
    if (this.rows >= FEWEST_ROWS && this.reversed.count > MOST_REVERSED * this.rows) this.reversed.report(read)
  }
}
