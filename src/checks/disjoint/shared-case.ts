import { formatLocation } from '../../core/location.js'
import { hideFragments } from '../../core/private/hide.js'
import { quote } from '../../core/quote.js'
import type { Case } from '../../core/report.js'
import { shownText, type Passage } from '../common/passages.js'
import { Words, type Unit } from '../common/words.js'
import type { Match } from './text-index.js'

export interface Overlap {
  own: Passage
  other: Passage
  match: Match
}

/** Names both rows, and shows what they share. */
export function describeOverlap({ own, other, match }: Overlap, unit: Unit): Case {
  const { kind, scanned, indexed, from, to } = match
  const { location } = own.item
  const there = `${formatLocation(other.item.location)} of the other side`
  if (kind === 'same' || kind === 'short')
    return {
      location,
      note: `the same text as ${there}`,
      evidence: { this: quote(shownText(own)), other: quote(shownText(other)) },
    }

  const words = new Words(unit).read(scanned.text)
  const inIndexed = offsetOf(words, from, to, new Words(unit).read(indexed.text))
  const show = (passage: Passage): string =>
    quote(passage.text, { around: passage === scanned ? words.offsets[from] : inIndexed })
  const how = kind === 'run' ? 'shares a run with' : own === scanned ? 'holds the text of' : 'its text is inside'
  const shared = quote(words.slice(from, to).replace(/[^\p{L}\p{N}\p{M}]{1,20}$/u, ''))
  return {
    location,
    note: `${how} ${there}`,
    evidence: { ...hideFragments({ shared }, scanned.text), this: show(own), other: show(other) },
  }
}

/** Where some pieces of one text begin in another. */
function offsetOf(source: Words, from: number, to: number, target: Words): number {
  const length = source.starts[to]! - source.starts[from]!
  const { a, b } = source.hash(source.starts[from]!, source.starts[to]!)
  for (let piece = 0; target.starts[piece]! + length <= target.letters; piece++) {
    const hash = target.hash(target.starts[piece]!, target.starts[piece]! + length)
    if (hash.a === a && hash.b === b) return target.offsets[piece]!
  }
  return 0
}
