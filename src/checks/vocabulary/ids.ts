import { figure, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import type { Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import type { Vocabulary } from '../../tokenizers/engines/engine.js'
import { addedTokensOf, modelVocabulary, type Definition } from '../../tokenizers/files/tokenizer-json.js'

export function beyondEmbedding({ tokens, size }: Vocabulary, rows: number): Found[] {
  const beyond = new Tally()
  for (const [id, token] of [...tokens].filter(([each]) => each >= rows).sort(([a], [b]) => a - b)) {
    beyond.add({ note: `id ${id}` }, () => ({ evidence: { token: quote(token) } }))
  }
  return beyond.findings('id-beyond-embedding', {
    summary: `${plural(beyond.count, 'token')} past the embedding's last row, ${figure(rows - 1)}`,
    cause: 'Tokens were added without resizing the model. Training crashes when one first occurs.',
    fix: `Call model.resize_token_embeddings(${size}), or reuse a token that exists.`,
  })
}

/** By the ids that the file states: the engine would move an added token to a free id, in silence. */
export function duplicateIds(definition: Definition): Found[] {
  const owners = new Map<number, string>()
  const duplicates = new Tally()
  const stated = [
    ...modelVocabulary(definition),
    ...addedTokensOf(definition).map(({ content, id }) => [content, id] as const),
  ]
  for (const [token, id] of stated) {
    if (id === undefined) continue
    const owner = owners.get(id) ?? token
    owners.set(id, owner)
    if (owner !== token)
      duplicates.add({ note: `id ${id}` }, () => ({
        evidence: { tokens: `${quote(owner)} and ${quote(token)}` },
      }))
  }
  return duplicates.findings('duplicate-token-id', {
    summary: `${plural(duplicates.count, 'token')} with the id of another`,
    cause: 'The vocabulary was edited or merged by hand. Programs disagree on what such an id means.',
    fix: 'Give each token an id of its own. To rename a reserved token, rename it in both model.vocab and added_tokens.',
  })
}
