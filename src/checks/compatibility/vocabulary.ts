import type { Place } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES, type Case, type Found } from '../../core/report.js'
import { Tally, type Describe } from '../../core/tally.js'
import type { Vocabulary } from '../../tokenizers/engines/engine.js'
import { namedIn } from '../../tokenizers/files/config.js'
import { ROLES, type Role } from '../../tokenizers/special.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Pair } from './differences.js'

/** What was seen on text, for the findings about the vocabulary. */
export interface TextEvidence {
  renumbered: Case[]
  appendedInDocuments: number
}

/** Undefined, with a note, unless both list theirs. */
export function vocabulariesOf(
  { current, previous }: Pair,
  notes: Set<string>,
): [now: Vocabulary, before: Vocabulary] | undefined {
  const [now, before] = [current, previous].map((tokenizer) => partsOf(tokenizer).engine.vocabulary)
  if (now && before) return [now, before]
  notes.add(`${(now ? previous : current).name} does not list its vocabulary, so only the ids of text were compared.`)
  return undefined
}

export function compareVocabularies(pair: Pair, shown: TextEvidence, notes: Set<string>): Found[] {
  const [now, before] = vocabulariesOf(pair, notes) ?? []
  if (!now || !before) return []
  const [moved, removed, appended] = [new Tally(), new Tally(), new Tally()]
  const about = (token: string, note: string): [Place, Describe] => [
    { note },
    () => ({ evidence: { token: quote(token) } }),
  ]
  for (const [token, id] of before.ids) {
    const newId = now.ids.get(token)
    if (newId === undefined)
      removed.add(...about(token, `id ${id}${now.tokens.has(id) ? ', which now is another token' : ''}`))
    else if (newId !== id) moved.add(...about(token, `id ${id} is now ${newId}`))
  }
  for (const [token, id] of now.ids)
    if (!before.ids.has(token) && !before.tokens.has(id)) appended.add(...about(token, `id ${id}`))

  const affected = shown.appendedInDocuments > 0 ? `, used in ${plural(shown.appendedInDocuments, 'document')}` : ''
  return [
    ...moved
      .findings('token-id-changed', {
        summary: `${plural(moved.count, 'token')} with another id`,
        cause:
          'The vocabulary was retrained or sorted, or a token was inserted before its end. A trained model would read other words.',
        fix: 'Keep every id, and add new tokens at the end. Otherwise release it as a new tokenizer.',
      })
      .map((found) => ({ ...found, cases: [...shown.renumbered.slice(0, 1), ...found.cases].slice(0, MAX_CASES) })),
    ...removed.findings('token-removed', {
      summary: `${plural(removed.count, 'token')} removed or renamed`,
      cause: 'A trained model can still produce these ids, and they now mean something else, or nothing.',
      fix: "Keep them. If a reserved token was renamed on purpose, allow: ['token-removed'].",
    }),
    ...appended.findings('tokens-appended', {
      summary: `${plural(appended.count, 'new token')}${affected}`,
      cause: 'A model trained with the previous tokenizer has not learned them, and may have no embedding for them.',
      fix: `Resize the embedding to ${figure(now.size)} rows or more, and train it, before text with these tokens reaches the model.`,
    }),
  ]
}

export function compareSpecialTokens({ current, previous }: Pair, notes: Set<string>): Found[] {
  const changed = new Tally()
  // A bare tokenizer.json or an object names none, which is no sign that they are gone.
  const [ours = {}, theirs = {}] = [current, previous].map((tokenizer) => sourceOf(partsOf(tokenizer)).settings)
  const isStated = (role: Role): boolean =>
    Object.keys(namedIn(ours)).length > 0 || (Object.keys(ours).length > 0 && role in namedIn(theirs))
  const show = (tokenizer: LoadedTokenizer, id: number | undefined): string =>
    id === undefined ? 'none' : `${id} ${quote(tokenizer.idToToken(id) ?? '')}`
  for (const role of ROLES) {
    const [now, before] = [current.special[role], previous.special[role]]
    if (before === undefined || now === before) continue
    if (now === undefined && !isStated(role))
      notes.add(`${current.name} names no ${role} token, so that was not compared.`)
    else
      changed.add({ note: role }, () => ({
        evidence: { previous: show(previous, before), now: show(current, now) },
      }))
  }
  return changed.findings('special-token-changed', {
    summary: `${plural(changed.count, 'special token')} changed`,
    cause: 'A trained model starts, stops and pads with the previous ids. With another EOS, generation does not stop.',
    fix: 'Restore it in tokenizer_config.json.',
  })
}
