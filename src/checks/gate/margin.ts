import { percent } from '../../core/numbers.js'

/** How much worse than a value is still within the margin of it. 1.05 is within 5% of 1, however the two are rounded. */
export function slackOf(value: number, margin: number): number {
  return margin && Math.abs(value) * margin * (1 + 1e-9)
}

/** Where the candidate has to stand. */
export function placeInWords(margin: number): string {
  return margin > 0 ? `within ${percent(margin)} of the best` : 'first'
}
