import type { Twins } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import type { RowFault } from '../../core/faults.js'
import { formatLocation } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showsNothing } from '../../data/messages.js'
import { withTitle, type TripletParts, type TripletText } from '../../data/triplets.js'
import type { Marks } from '../check.js'
import { ValueHash } from '../common/hash.js'
import { HashTable, Locations } from '../common/tables.js'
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

  constructor(private readonly twins: Twins | undefined) {}

  add({ value, location }: Entry<TripletParts>, { flag }: Marks): void {
    const [query] = keyed([value.query], false)
    const texts = [...keyed(value.positives, true), ...keyed(value.negatives, false)]
    const contradicted = flagWithinRow(query, texts, flag)
    if (!query) return
    const row = this.locations.add(location)
    const { a, b, c } = this.hashes.of([query.key, instructionOf(value.row)])
    for (const text of texts) {
      // Such a text says nothing of its role, and one faulty row must not fail the others of its query.
      if (contradicted.has(text)) continue
      const own = this.hashes.of(text.key)
      const hash = { a: own.a ^ a, b: own.b ^ b, c: own.c ^ c }
      const [alike, opposite] = text.isPositive ? [this.positives, this.negatives] : [this.negatives, this.positives]
      const earlier = opposite.get(hash)
      if (earlier === 0) {
        alike.add(hash, row)
        continue
      }
      const other = this.locations.get(earlier)
      this.twins?.add(FALSE_NEGATIVE_ACROSS.code, location, other)
      flag(FALSE_NEGATIVE_ACROSS, () => ({
        note: `${text.path} is a ${text.isPositive ? 'negative' : 'positive'} in ${formatLocation(other)}`,
        evidence: { query: quote(query.text), text: quote(withTitle(text)) },
      }))
    }
  }
}

/** Returns the negatives that are the row's own positives. */
function flagWithinRow(query: Keyed | undefined, texts: Keyed[], flag: Marks['flag']): Set<Keyed> {
  const contradicted = new Set<Keyed>()
  const [byKey, byBare] = [new Map<string, Keyed>(), new Map<string, Keyed>()]
  for (const text of texts) {
    const same = (fault: RowFault, other: Keyed): void =>
      flag(fault, () => ({ note: `${text.path} is ${other.path}`, evidence: { text: quote(withTitle(text)) } }))
    if (text.key === query?.key) same(QUERY_AS_PASSAGE, query)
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
