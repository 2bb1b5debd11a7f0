import { findPrivate, HIDDEN } from '../../core/private/hide.js'
import { HIDDEN_ID, type Piece } from '../../core/views.js'

/** The ids would tell as much as the text. */
const HIDDEN_PIECE: Piece = { id: HIDDEN_ID, text: HIDDEN }

/** Points the tokens of a secret or of personal data to one piece that shows nothing, which is added to `pieces`. */
export function hideTokens(indexes: Uint32Array, pieces: Piece[]): Uint32Array {
  const texts = Array.from(indexes, (index) => pieces[index]!.text ?? ' ')
  const matches = findPrivate(texts.join('')).sort((a, b) => a.from - b.from)
  if (matches.length === 0) return indexes
  const known = pieces.lastIndexOf(HIDDEN_PIECE)
  const hidden = known === -1 ? pieces.push(HIDDEN_PIECE) - 1 : known
  let [token, start] = [0, 0]
  for (const { from, to } of matches) {
    for (; start < to; start += texts[token++]!.length) if (start + texts[token]!.length > from) indexes[token] = hidden
  }
  return indexes
}
