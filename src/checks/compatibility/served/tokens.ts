import { plural } from '../../../core/numbers.js'
import { quote } from '../../../core/quote.js'
import type { Found } from '../../../core/report.js'
import { Tally } from '../../../core/tally.js'
import { isSpecial } from '../../../tokenizers/pieces.js'
import { showTokens } from '../../../tokenizers/show.js'
import { speller } from '../../../tokenizers/spelling.js'
import { definitionOf, partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import { sides, type Pair } from '../differences.js'
import { EXPORT_AGAIN } from './text-findings.js'

/** Formats name the ids that they keep free in ways of their own. */
const RESERVED = /^[<[]\|?(special|unused|reserved|control|pad)[a-z_]*\d+\|?[>\]]$/i

/** Each id must stand for the same bytes, however a format writes them. An export may fill up its embedding with more. */
export function compareTokens(pair: Pair, notes: Set<string>): Found[] {
  const { current, previous } = pair
  const [now, before] = [current, previous].map((tokenizer) => partsOf(tokenizer).engine.vocabulary)
  if (!now || !before) {
    notes.add(`${(now ? previous : current).name} does not list its vocabulary, so only the ids of text were compared.`)
    return []
  }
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

/** Of these ids, the special tokens that a GGUF does not state to be control tokens. */
export async function uncontrolledMarkers(pair: Pair, ids: number[]): Promise<Found[]> {
  const { current, previous } = pair
  const { gguf } = sourceOf(partsOf(current))
  const plain = new Tally()
  for (const id of new Set(ids)) {
    const [text, kind] = [previous.idToToken(id), gguf?.kinds[id]]
    if (!text || gguf?.tokens[id] !== text || !isSpecial(previous, id) || kind === 'control' || kind === 'unknown')
      continue
    const served = showTokens(current, await current.encode(text), 0)
    plain.add({ note: `the shortest text that shows it; id ${id} is of the type ${kind}` }, () => ({
      evidence: { text: quote(text), ...sides(pair, `the special token ${id}`, served) },
    }))
  }
  return plain.findings('marker-not-control', {
    summary: `${plural(plain.count, 'turn marker')} that the GGUF does not make a control token`,
    cause:
      'A normal token is cut into pieces in a prompt. A user-defined one is printed in answers, and any text can spell it. llama.cpp mends only a few, by name.',
    fix: 'Give it the type 3, CONTROL, in tokenizer.ggml.token_type. The converter does so for a token with "special": true in added_tokens_decoder.',
  })
}
