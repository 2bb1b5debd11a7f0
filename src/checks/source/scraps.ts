// Where a row ends inside an example, a few bytes may be all that one side has of it. No seed finds those.
import { firstWhere } from '../../core/bisect.js'
import { Fingerprints, HashedBytes } from './fingerprints.js'
import { splitsWord, type Span } from './loose-parts.js'
import { trim } from './markup.js'
import type { Matching } from './matching.js'
import type { Unclaimed } from './unclaimed.js'
import { reversed } from './walk.js'
import { LONGEST_BY_CHANCE } from './whole-documents.js'

export type ScrapPlace = { leftover: number; span: Span } | 'split'

/** The place of each scrap that the ranges hold, whole or from the end of one to the start of another. */
export function findScraps(
  scraps: Iterable<string>,
  ranges: Unclaimed[],
  matching: Matching,
  looksSplit: boolean,
): Map<string, ScrapPlace> {
  const { leftovers } = matching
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
  const [heads, tails, middles]: [string[], string[], Set<string>] = [[], [], new Set()]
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
    if (to - from < longest && to - from === leftovers.lengthOf(leftover)) middles.add(bytes.toString('latin1'))
    if (from === 0 && leftovers.has(leftover, 'openStart')) heads.push(bytes.toString('latin1', 0, longest))
    if (to === leftovers.lengthOf(leftover) && leftovers.has(leftover, 'openEnd'))
      tails.push(reversed(bytes.subarray(-longest)))
  }
  // A piece of a row that equals a short document was counted as that, and is in no leftover.
  for (const text of looksSplit ? matching.spareTexts : []) {
    const spaced = ['', ' ', '\n'].flatMap((space) => [space + text, text + space])
    for (const each of spaced) middles.add(each)
    for (let at = 0; at < Math.min(16, text.length); at++) heads.push(text.slice(at))
    heads.push(...spaced)
    tails.push(...spaced.map((each) => reversed(Buffer.from(each, 'latin1'))))
  }
  heads.sort()
  tails.sort()

  const starts = (sorted: string[], text: string): boolean =>
    sorted[firstWhere(0, sorted.length, (i) => sorted[i]! >= text)]?.startsWith(text) === true
  function isSplit(scrap: string): boolean {
    const backwards = reversed(Buffer.from(scrap, 'latin1'))
    const cuts = new Set<number>()
    for (let cut = 1; cut < scrap.length; cut++) if (starts(tails, backwards.slice(-cut))) cuts.add(cut)
    for (const cut of cuts) {
      // Both sides may have the token at the cut.
      for (let from = cut; from >= Math.max(1, cut - 16); from--) {
        if (starts(heads, scrap.slice(from))) return true
        for (let to = cut + 1; to < scrap.length; to++) if (middles.has(scrap.slice(from, to))) cuts.add(to)
      }
    }
    return false
  }

  const found = new Map<string, ScrapPlace>()
  for (const scrap of wanted) {
    const place =
      places.get(numberOf(texts, scrap)) ??
      (trim(scrap) === '' ||
      starts(heads, scrap) ||
      starts(tails, reversed(Buffer.from(scrap, 'latin1'))) ||
      isSplit(scrap)
        ? 'split'
        : undefined)
    if (place) found.set(scrap, place)
  }
  return found
}
