/** `given[from, to)` stands where the other list has `[ownFrom, ownTo)`. */
export interface Difference {
  from: number
  to: number
  ownFrom: number
  ownTo: number
}

/** What lies between the longest common subsequence of two lists. `1 2 3 4` and `1 9 4` differ in `2 3` and `9`. */
export function differencesOf(given: readonly number[], own: readonly number[]): Difference[] {
  let same = 0
  while (same < given.length && given[same] === own[same]) same++
  const width = own.length - same + 1
  const common = new Uint16Array((given.length - same + 1) * width)
  const cell = (i: number, j: number): number => (i - same) * width + j - same
  for (let i = given.length - 1; i >= same; i--) {
    for (let j = own.length - 1, at = cell(i, j); j >= same; j--, at--)
      common[at] = given[i] === own[j] ? common[at + width + 1]! + 1 : Math.max(common[at + width]!, common[at + 1]!)
  }

  const found: Difference[] = []
  for (let [i, j] = [same, same]; i < given.length; i++, j++) {
    const [from, ownFrom] = [i, j]
    while (i < given.length && given[i] !== own[j]) {
      if (j < own.length && common[cell(i, j + 1)]! > common[cell(i + 1, j)]!) j++
      else i++
    }
    if (i > from) found.push({ from, to: i, ownFrom, ownTo: i < given.length ? j : own.length })
  }
  return found
}
