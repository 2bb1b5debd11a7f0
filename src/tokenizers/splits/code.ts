// TokEval's "identifier fragmentation" and "indentation depth proportionality correlation".
import { sum } from '../../core/numbers.js'
import { isBlank } from '../../core/text.js'
import { identifiersOf, indentsOf, isCode } from './code-text.js'
import type { Spans } from './spans.js'
import { costOfLoss, isLost, tokensIn } from './stretch.js'
import { addFraction, count, countedPairs, type SplitTally } from './tally.js'

const LOST = -1
const LEAST_DEPTHS = 3

export function countIdentifiers(spans: Spans, tally: SplitTally): void {
  if (!isCode(spans.text)) return
  let [tokens, split, names] = [0, 0, 0]
  for (const [from, to] of identifiersOf(spans.text)) {
    const cost = isLost(spans, from, to) ? costOfLoss(spans, from, to) : tokensIn(spans, from, to).length
    tokens += cost
    if (cost > 1) split++
    names++
  }
  if (names === 0) return
  addFraction(tally, 'tokensPerIdentifier', tokens, names)
  addFraction(tally, 'identifierFragmentation', split, names)
}

export function countIndents(spans: Spans, tally: SplitTally): void {
  const { text, starts, ends } = spans
  if (!isCode(text)) return
  const indents = indentsOf(text)
  const step = indents.reduce((divisor, [from, to]) => commonDivisor(divisor, to - from), 0)
  let tokens = 0
  for (const [from, to] of indents) {
    const blank = tokensIn(spans, from, to).filter((token) => isBlank(text.slice(starts[token], ends[token])))
    // An indent whose line break is gone is none.
    const isGone = isLost(spans, Math.max(0, from - 1), to)
    tokens += isGone ? costOfLoss(spans, from, to) : blank.length
    count(tally, `${(to - from) / step} ${isGone ? LOST : blank.length}`)
  }
  if (indents.length > 0) addFraction(tally, 'tokensPerIndent', tokens, indents.length)
}

function commonDivisor(a: number, b: number): number {
  return b === 0 ? a : commonDivisor(b, a % b)
}

/** Spearman's, between depth and tokens, and 0 where the tokens never vary. The share of lost indents counts as -1. */
export function depthCorrelation(tally: SplitTally): number | undefined {
  const all = countedPairs(tally)
  if (new Set(all.map(([depth]) => depth)).size < LEAST_DEPTHS) return undefined
  const kept = all.filter(([, tokens]) => tokens !== LOST)
  const [depths, costs] = [centredRanks(kept, 0), centredRanks(kept, 1)]
  const product = (a: number[], b: number[]): number => sum([...kept.keys()], (i) => kept[i]![2] * a[i]! * b[i]!)
  const correlation = product(depths, costs) / Math.sqrt(product(depths, depths) * product(costs, costs)) || 0
  const lostShare = 1 - sum(kept, ([, , lines]) => lines) / sum(all, ([, , lines]) => lines)
  return correlation * (1 - lostShare) - lostShare
}

/** For each cell, the mean rank of its value in that column, less the mean of all ranks. */
function centredRanks(cells: [number, number, number][], column: 0 | 1): number[] {
  const lines = new Map<number, number>()
  for (const cell of cells) lines.set(cell[column], (lines.get(cell[column]) ?? 0) + cell[2])
  const ranks = new Map<number, number>()
  let below = -sum(cells, ([, , times]) => times) / 2
  for (const [value, times] of [...lines].sort((a, b) => a[0] - b[0])) {
    ranks.set(value, below + times / 2)
    below += times
  }
  return cells.map((cell) => ranks.get(cell[column])!)
}
