import { isSpace } from '../../core/text.js'
import type { Fingerprints, HashedBytes } from './fingerprints.js'
import { splitsWord, type Span } from './loose-parts.js'
import type { Whole } from './whole-conversations.js'

/** So many documents in a row are no chance, also where no special token sets them apart from the text around them. */
const FEWEST_IN_CHAIN = 3
/** A shorter document may equal the piece of another that ends a row. */
export const LONGEST_BY_CHANCE = 64
const LINE_FEED = 10

/**
 * The documents that a range between special tokens holds whole: one that fills it, or several with whitespace between.
 * `specials` has the end, by its start, of each special token that some document spells, and that may also part two.
 */
export function wholeDocuments(
  texts: Fingerprints,
  text: HashedBytes,
  range: Span,
  specials: ReadonlyMap<number, number>,
): Whole[] {
  const { bytes } = text
  const [from, to] = [skipSpace(bytes, ...range), skipSpaceBack(bytes, ...range)]
  if (from >= to) return []
  const only = texts.numberOf(text, from, to)
  if (only) return [{ example: only, spans: [[from, to]] }]

  const isBound = (at: number): boolean => at >= to || specials.has(at)
  function longestAt(at: number): number | undefined {
    const endsWell = (end: number, next = skipSpace(bytes, end, to)): boolean =>
      end <= to &&
      (isBound(next) ||
        bytes.subarray(end, next).includes(LINE_FEED) ||
        (!splitsWord(bytes[end - 1], bytes[end]) && texts.startingAt(text, next) !== undefined))
    return texts
      .startingAt(text, at)
      ?.sort((a, b) => texts.lengths.get(b) - texts.lengths.get(a))
      .find((each) => endsWell(at + texts.lengths.get(each)))
  }

  const found: Whole[] = []
  for (let [at, isAfterBound] = [from, true]; at < to;) {
    const chain: Whole[] = []
    for (let example; at < to && (example = longestAt(at));) {
      const end = at + texts.lengths.get(example)
      chain.push({ example, spans: [[at, end]], isNested: end - at < LONGEST_BY_CHANCE })
      at = skipSpace(bytes, end, to)
    }
    const isLong = chain.length >= FEWEST_IN_CHAIN && at - chain[0]!.spans[0]![0] >= LONGEST_BY_CHANCE
    if (isLong || (isAfterBound && isBound(at))) for (const whole of chain) found.push(whole)
    while (!isBound(at) && bytes[at] !== LINE_FEED) at++
    isAfterBound = specials.has(at)
    at = skipSpace(bytes, specials.get(at) ?? at, to)
  }
  return found
}

/** The size in UTF-8 of the whitespace at a place, or 0. */
function spaceAt(bytes: Buffer, at: number): number {
  const first = bytes[at]!
  if (first < 0x80) return isSpace(first) ? 1 : 0
  const size = first === 0xc2 ? 2 : first >= 0xe1 && first <= 0xe3 ? 3 : 0
  return size > 0 && isSpace(bytes.toString('utf8', at, at + size).charCodeAt(0)) ? size : 0
}

export function skipSpace(bytes: Buffer, from: number, to: number): number {
  for (let size; from < to && (size = spaceAt(bytes, from)) > 0;) from += size
  return from
}

function skipSpaceBack(bytes: Buffer, from: number, to: number): number {
  for (let size = 1; size <= 3 && to - size >= from; size++)
    if (spaceAt(bytes, to - size) === size) [to, size] = [to - size, 0]
  return to
}
