// Where a row ends inside an example, a few bytes may be all that one side has of it. No seed finds those.
import { Fingerprints, firstWhere, HashedBytes } from './fingerprints.js'
import { splitsWord, type Span } from './loose-parts.js'
import type { Matching } from './matching.js'
import type { Unclaimed } from './unclaimed.js'
import { LONGEST_BY_CHANCE } from './whole-documents.js'

const trim = (text: string): string => text.replace(/^[\t-\r ]+|[\t-\r ]+$/g, '')
const reversed = (bytes: Buffer): string => Buffer.from(bytes).reverse().toString('latin1')

export type ScrapPlace = { leftover: number; span: Span } | 'split'

/** The place of each scrap that the ranges hold, whole or at the end of one and the start of another. */
export function findScraps(scraps: Iterable<string>, ranges: Unclaimed[], matching: Matching): Map<string, ScrapPlace> {
  const { leftovers, index } = matching
  const [texts, hashed] = [new Fingerprints(), new HashedBytes()]
  const numberOf = (table: Fingerprints, text: string): number =>
    table.numberOf(hashed.set(Buffer.from(trim(text), 'latin1')))
  const wanted = new Set(scraps)
  let longest = LONGEST_BY_CHANCE
  for (const scrap of wanted) {
    if (trim(scrap) !== '') texts.add(hashed.set(Buffer.from(trim(scrap), 'latin1')))
    longest = Math.max(longest, scrap.length)
  }
  if (wanted.size === 0) return new Map()
  texts.seek(() => true)

  const places = new Map<number, ScrapPlace>()
  const [heads, tails]: [string[], string[]] = [[], []]
  for (const {
    leftover,
    span: [from, to],
  } of ranges) {
    const { bytes } = hashed.set(leftovers.bytesOf(leftover, from, to))
    for (let at = 0; at < bytes.length; at++) {
      if (splitsWord(bytes[at - 1], bytes[at]) && at > longest) continue
      for (const number of texts.startingAt(hashed, at) ?? [])
        if (!places.has(number))
          places.set(number, { leftover, span: [from + at, from + at + texts.lengths.get(number)] })
    }
    if (from === 0 && leftovers.has(leftover, 'openStart')) heads.push(bytes.toString('latin1', 0, longest))
    if (to === leftovers.lengthOf(leftover) && leftovers.has(leftover, 'openEnd'))
      tails.push(reversed(bytes.subarray(-longest)))
  }
  heads.sort()
  tails.sort()

  /** It was taken for a whole document that came once too often. */
  const isSpare = (text: string): boolean => {
    const number = index.kind === 'document' ? numberOf(index.texts, text) : 0
    return number > 0 && matching.seenInDoubt.get(number) > 0 && matching.lacks(number) < 0
  }
  const starts = (sorted: string[], text: string): boolean =>
    sorted[firstWhere(sorted.length, (i) => sorted[i]! >= text)]?.startsWith(text) === true
  function isSplit(scrap: string): boolean {
    const backwards = reversed(Buffer.from(scrap, 'latin1'))
    for (let cut = 1; cut < scrap.length; cut++) {
      if (!starts(tails, backwards.slice(-cut)) && !isSpare(scrap.slice(0, cut))) continue
      // Both sides may have the token at the cut.
      for (let from = cut; from >= Math.max(1, cut - 16); from--)
        if (starts(heads, scrap.slice(from)) || isSpare(scrap.slice(from))) return true
    }
    return false
  }

  const found = new Map<string, ScrapPlace>()
  for (const scrap of wanted) {
    const place =
      places.get(numberOf(texts, scrap)) ??
      (trim(scrap) === '' || isSpare(scrap) || isSplit(scrap) ? 'split' : undefined)
    if (place) found.set(scrap, place)
  }
  return found
}
