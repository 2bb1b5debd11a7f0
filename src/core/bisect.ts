/** The first index from `low` and below `high` that passes a test which all later ones pass too, or else `high`. */
export function firstWhere(low: number, high: number, passes: (index: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1
    if (passes(middle)) high = middle
    else low = middle + 1
  }
  return low
}
