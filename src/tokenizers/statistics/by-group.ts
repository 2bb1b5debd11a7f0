import type { Entry } from '../../core/entry.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import type { Describe } from '../../core/tally.js'
import type { Groups } from '../../data/groups.js'
import type { Change } from './changes.js'
import type { Sums } from './units.js'

/**
 * Adds a document to the sums of its group, and offers it as a case. Matchers with and without `eachGroup` share a pass, so
 * this is done for both, and only the groups of faulty documents are remembered.
 */
export function addToGroup(
  groups: Groups,
  document: Entry<string>,
  sums: Omit<Sums, 'documents'>,
  change: Change | undefined,
): void {
  const name = groups.add(document)
  if (name === undefined) return
  for (const [what, amount] of Object.entries(sums)) groups.count(name, what, amount)
  const [{ members }, { value: text, location }, { tokens, words, characters, unknownTokens }] = [
    groups,
    document,
    sums,
  ]
  const sized =
    (size: number, unit: string): Describe =>
    () => ({ note: `${plural(tokens, 'token')} for ${plural(size, unit)}`, evidence: { text: quote(text) } })
  members.offer(name, 'fertility', location, sized(words, 'word'), tokens - words)
  members.offer(name, 'characters-per-token', location, sized(characters, 'character'), characters / (tokens || 1))
  if (change || unknownTokens > 0) members.add(name, location)
  if (unknownTokens > 0) members.offer(name, 'unknown-token', location, change?.describe ?? sized(words, 'word'))
  const code = change?.cause === 'whitespace at the ends' ? 'round-trip-whitespace' : 'round-trip'
  if (change) members.offer(name, code, location, change.describe)
}
