import { plural } from '../../../core/numbers.js'
import { quote } from '../../../core/quote.js'
import type { Found } from '../../../core/report.js'
import { Tally } from '../../../core/tally.js'
import { speller } from '../../../tokenizers/spelling.js'
import { definitionOf } from '../../../tokenizers/tokenizer.js'
import { sides, type Pair } from '../differences.js'
import { vocabulariesOf } from '../vocabulary.js'
import { EXPORT_AGAIN } from './advice.js'

/** Formats name the ids that they keep free in ways of their own. */
export const RESERVED = /^[<[]\|?(special|unused|reserved|control|pad)[a-z_]*\d+\|?[>\]]$/i

/** Each id must stand for the same bytes, however a format writes them. An export may fill up its embedding with more. */
export function compareTokens(pair: Pair, notes: Set<string>): Found[] {
  const { current, previous } = pair
  const [now, before] = vocabulariesOf(pair, notes) ?? []
  if (!now || !before) return []
  const [spellNow, spellBefore] = [current, previous]
    .map(definitionOf)
    .map((definition) => definition && speller(definition))
  const isSame = (token: string, other: string | undefined): boolean =>
    other !== undefined &&
    (other === token ||
      other === token.replaceAll('▁', ' ') ||
      Boolean(spellNow && spellBefore?.(token).bytes.equals(spellNow(other).bytes)))
  const changed = new Tally()
  for (const [id, token] of before.tokens) {
    const other = now.tokens.get(id)
    if (isSame(token, other) || RESERVED.test(token)) continue
    changed.add({ note: `id ${id}` }, () => ({
      evidence: sides(pair, quote(token), other === undefined ? 'no token' : quote(other)),
    }))
  }
  return changed.findings('token-id-changed', {
    summary: `${plural(changed.count, 'id')} for which the export has another token, or none`,
    cause: 'The export was made from another version of the tokenizer, or before tokens were added.',
    fix: EXPORT_AGAIN,
  })
}
