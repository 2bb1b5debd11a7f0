import { isRecord } from '../../core/values.js'
import { mergesOf, stepsOf, type Definition } from '../../tokenizers/files/tokenizer-json.js'
import { everyCharacter, mixtures, PIECES, placesOfToken } from '../../tokenizers/probe-texts.js'
import { isByteLevel, speller } from '../../tokenizers/spelling.js'
import { definitionOf, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

const MIXTURES = 3000
const MOST_MERGE_PROBES = 20_000

/** Texts that show a difference between two tokenizers, if short text can. */
export function probesFor(current: LoadedTokenizer, previous: LoadedTokenizer): string[] {
  const definitions = [previous, current].flatMap((tokenizer) => definitionOf(tokenizer) ?? [])
  const ownTexts = tokenTexts([previous, current].find(definitionOf))
  const all = [
    '',
    ...PIECES,
    ...mixtures(PIECES, MIXTURES),
    ...ownTexts,
    ...mixtures(ownTexts, MIXTURES),
    ...(partsOf(previous).engine.vocabulary ? tokenTexts(current, previous) : []),
    ...everyCharacter(),
    ...definitions.flatMap(literals),
    ...reordered(definitions),
  ]
  return [...new Set(all)]
}

/** A merge that is gone, or new, shows in the text of its token. An added token is tried between spaces too. */
function tokenTexts(tokenizer: LoadedTokenizer | undefined, except?: LoadedTokenizer): string[] {
  const definition = tokenizer && definitionOf(tokenizer)
  if (!definition) return []
  const known = except && partsOf(except).engine.vocabulary!.ids
  const spell = speller(definition)
  const { tokens, specialIds, addedIds } = partsOf(tokenizer).engine.vocabulary!
  const byteLevel = isByteLevel(definition)
  return [...tokens].flatMap(([id, token]) => {
    if (known?.has(token)) return []
    if (specialIds.has(id) || addedIds.has(id)) return placesOfToken(token)
    const { text } = spell(token)
    if (text === undefined) return []
    // Where the start of a text gets a space or begins a word, the token needs something before it.
    return byteLevel ? [text] : [text, `q${text}`]
  })
}

/** The strings that a normalizer or pre-tokenizer looks for. */
function literals({ normalizer, pre_tokenizer }: Definition): string[] {
  return [normalizer, pre_tokenizer]
    .flatMap(stepsOf)
    .flatMap(({ pattern }) => (isRecord(pattern) && typeof pattern.String === 'string' ? `a${pattern.String}b` : []))
}

/** Two merges that changed places matter only where they compete for a token: `a b` and `b c`, in "abc". */
function reordered([before, after]: Definition[]): string[] {
  if (!before || !after) return []
  const ranks = new Map(mergesOf(after).map((merge, rank) => [merge.join(' '), rank]))
  const kept = mergesOf(before).flatMap(([left, right], rank) => {
    const now = ranks.get(`${left} ${right}`)
    return now === undefined ? [] : [{ left, right, rank, now }]
  })
  if (kept.every(({ now }, i) => i === 0 || now > kept[i - 1]!.now)) return []

  const byLeft = new Map<string, typeof kept>()
  for (const merge of kept) (byLeft.get(merge.left) ?? byLeft.set(merge.left, []).get(merge.left)!).push(merge)
  const spell = speller(before)
  const probes: string[] = []
  for (const first of kept) {
    for (const second of byLeft.get(first.right) ?? []) {
      const text =
        first.rank < second.rank === first.now < second.now
          ? undefined
          : spell(first.left + first.right + second.right).text
      if (text !== undefined && probes.push(text, `q${text}`) >= MOST_MERGE_PROBES) return probes
    }
  }
  return probes
}
