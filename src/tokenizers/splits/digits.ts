// TokEval's "three-digit place-value boundary alignment" and "digit split variability".
import { sum } from '../../core/numbers.js'
import { countCharacters } from '../../core/text.js'
import type { Spans } from './spans.js'
import { cutsIn, isLost } from './stretch.js'
import { addFraction, count, countedPairs, score, WHOLE_SCORE, type SplitTally } from './tally.js'

/** The ways to split a longer number are too many to count. */
const MOST_DIGITS = 16
const LOST = -1

export function countDigits(spans: Spans, tally: SplitTally): void {
  let [scores, numbers] = [0, 0]
  for (const { 0: number, index: from } of spans.text.matchAll(/\p{Nd}+/gu)) {
    const [to, digits] = [from + number.length, countCharacters(number)]
    const width = number.length / digits
    const cuts = isLost(spans, from, to)
      ? undefined
      : cutsIn(spans, from, to).map((at) => Math.round((at - from) / width))
    numbers++
    if (cuts) scores += score(placeValueF1(cuts, digits))
    if (digits === 1) continue
    count(tally, 'long')
    if (digits > MOST_DIGITS) continue
    count(tally, `${digits} ${cuts ? sum(cuts, (cut) => 2 ** cut) : LOST}`)
    noteKind(tally, number, digits)
  }
  if (numbers > 0) addFraction(tally, 'digitBoundaryF1', scores, numbers * WHOLE_SCORE)
}

/** Keeps a hash of the first two different numbers of each length. Without two, any tokenizer is consistent. */
function noteKind(tally: SplitTally, number: string, digits: number): void {
  if (tally.counts.get(`kinds of ${digits}`) === 2) return
  const key = `${digits}=${Buffer.from(number).reduce((hash, byte) => (hash * 257 + byte) % 65_521, 0)}`
  if (!tally.counts.has(key)) count(tally, `kinds of ${digits}`)
  count(tally, key)
}

export function hasVariedNumbers({ counts }: SplitTally): boolean {
  const lengths = [...counts.keys()].filter((key) => key.includes('=')).map((key) => Number.parseInt(key))
  return new Set(lengths).size < lengths.length
}

/** Against the cuts of `1|234|567`. */
function placeValueF1(cuts: number[], digits: number): number {
  const ideal = Math.ceil(digits / 3) - 1
  const right = cuts.filter((cut) => (digits - cut) % 3 === 0).length
  return ideal + cuts.length === 0 ? 1 : (2 * right) / (ideal + cuts.length)
}

export function hasLongNumbers({ counts }: SplitTally): boolean {
  return counts.has('long')
}

/** The entropy of the patterns of cuts at each length, averaged over the numbers. A lost one has all the bits that it could. */
export function splitEntropy(tally: SplitTally): number {
  // In an order that makes the sum the same for two tokenizers that differ only in where they cut.
  const patterns = countedPairs(tally).sort((a, b) => a[0] - b[0] || a[2] - b[2])
  const numbers = sum(patterns, ([, , times]) => times)
  const kept = new Map<number, number>()
  for (const [digits, cuts, times] of patterns) kept.set(digits, (kept.get(digits) ?? 0) + (cuts === LOST ? 0 : times))
  const bits = sum(
    patterns,
    ([digits, cuts, times]) => times * (cuts === LOST ? digits - 1 : Math.log2(kept.get(digits)! / times)),
  )
  return bits / numbers
}
