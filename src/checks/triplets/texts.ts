import type { Entry } from '../../core/entry.js'
import type { RowFault } from '../../core/faults.js'
import { formatLocation, type Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showsNothing } from '../../data/messages.js'
import { withTitle, type TripletParts, type TripletText } from '../../data/triplets.js'
import type { Clash, Marks } from '../check.js'
import { ValueHash } from '../common/hash.js'
import { hashIn, HashTable, Locations } from '../common/tables.js'
import {
  EMPTY_LIST,
  EMPTY_TEXT,
  FALSE_NEGATIVE,
  FALSE_NEGATIVE_ACROSS,
  QUERY_AS_PASSAGE,
  REPEATED_PASSAGE,
} from './faults.js'
import { instructionOf, keyOf } from './identity.js'

interface Keyed extends TripletText {
  key: string
  /** That of its text alone, by which it equals a copy that has no title. */
  bare: string
  isPositive: boolean
}

function keyed(texts: TripletText[], isPositive: boolean): Keyed[] {
  return texts.flatMap((each) => {
    if (showsNothing(each.text)) return []
    const bare = keyOf(each.text)
    return { ...each, key: keyOf(each.title ?? '') + bare, bare, isPositive }
  })
}

export function flagEmpty({ query, positives, negatives, columns }: TripletParts, { flag }: Marks): void {
  const blank = [query, ...positives, ...negatives].find(({ text }) => showsNothing(text))
  if (blank) flag(EMPTY_TEXT, () => ({ note: `in ${blank.path}` }))
  const lacking = positives.length === 0 ? [columns.positive] : negatives.length === 0 ? columns.negatives : []
  if (lacking.length > 0) flag(EMPTY_LIST, () => ({ note: `nothing in ${lacking.join(' or ')}` }))
}

/** Finds the texts that a query has twice: in its row, and with the other role in an earlier one. */
export class RepeatedTexts {
  private readonly hashes = new ValueHash()
  private readonly positives = new HashTable()
  private readonly negatives = new HashTable()
  private readonly locations = new Locations()

  add({ value }: Entry<TripletParts>, { flag, compare }: Marks): void {
    const [query] = keyed([value.query], false)
    const texts = [...keyed(value.positives, true), ...keyed(value.negatives, false)]
    const contradicted = flagWithinRow(query, texts, flag)
    if (!query) return
    const { a, b, c } = this.hashes.of([query.key, instructionOf(value.row)])
    // Such a text says nothing of its role, and one faulty row must not fail the others of its query.
    for (const [i, text] of texts.filter((each) => !contradicted.has(each)).entries()) {
      const own = this.hashes.of(text.key)
      compare([own.a ^ a, own.b ^ b, own.c ^ c, Number(text.isPositive), Number(i === 0)], (earlier) => ({
        note: `${text.path} is a ${text.isPositive ? 'negative' : 'positive'} in ${formatLocation(earlier)}`,
        evidence: { query: quote(query.text), text: quote(withTitle(text)) },
      }))
    }
  }

  readonly compare = (key: ArrayLike<number>, location: Location): Clash | undefined => {
    const [hash, isPositive, opensRow] = [hashIn(key), key[3], key[4]]
    if (opensRow) this.locations.add(location)
    const [alike, opposite] = isPositive ? [this.positives, this.negatives] : [this.negatives, this.positives]
    const earlier = opposite.get(hash)
    if (earlier !== 0) return { fault: FALSE_NEGATIVE_ACROSS, earlier: this.locations.get(earlier) }
    alike.add(hash, this.locations.count)
    return undefined
  }
}

/** Returns the negatives that are the row's own positives. */
function flagWithinRow(query: Keyed | undefined, texts: Keyed[], flag: Marks['flag']): Set<Keyed> {
  const contradicted = new Set<Keyed>()
  const [byKey, byBare] = [new Map<string, Keyed>(), new Map<string, Keyed>()]
  for (const text of texts) {
    const same = (fault: RowFault, other: Keyed): void =>
      flag(fault, () => ({ note: `${text.path} equals ${other.path}`, evidence: { text: quote(withTitle(text)) } }))
    if (query && [text.key, text.bare].includes(query.key)) same(QUERY_AS_PASSAGE, query)
    const earlier = byKey.get(text.key) ?? byKey.get(text.bare) ?? byBare.get(text.key)
    if (earlier) {
      if (earlier.isPositive !== text.isPositive) contradicted.add(text)
      same(contradicted.has(text) ? FALSE_NEGATIVE : REPEATED_PASSAGE, earlier)
      continue
    }
    byKey.set(text.key, text)
    if (!byBare.has(text.bare)) byBare.set(text.bare, text)
  }
  return contradicted
}
