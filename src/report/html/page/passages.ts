// A row of tokens as text. A mask does not say who speaks, so each stretch is named for what the loss does with it.
import type { Mark, Piece } from '../../../core/views.js'
import { decode, endOfCharacter } from './pieces.js'

const LABELS = { t: 'Trained', m: 'Masked', u: 'Text' }

/** Without its special tokens, unless it has nothing else. Words that only such a token parts stand on two lines. */
export function plainText(pieces: Piece[]): string {
  const parts: Piece[][] = [[]]
  for (const piece of pieces) {
    if (piece.special) parts.push([])
    else parts.at(-1)!.push(piece)
  }
  const texts = parts.map(decode).filter(Boolean)
  const text = texts
    .map((own, i) => (/^\S\S$/.test(`${texts[i - 1]?.at(-1) ?? ''}${own[0]}`) ? `\n${own}` : own))
    .join('')
  return text.trim() === '' ? decode(pieces) : text
}

/** The stretches of one mark, less padding and those that are blank. A character goes with the last of its tokens. */
export function passagesOf(pieces: Piece[], marks: Mark[], documents: number[] = []): [label: string, text: string][] {
  const stretches: { mark: keyof typeof LABELS; pieces: Piece[] }[] = []
  const starts = new Set(documents)
  for (let start = 0, end = 0; start < pieces.length; start = end) {
    end = endOfCharacter(pieces, start)
    // Nothing predicts the first token of a document, which makes it no prompt.
    const opens = (stretches.length === 0 || starts.has(start)) && marks[end - 1] === 'm' && marks[end] === 't'
    const mark = opens ? 't' : marks[end - 1]!
    if (mark === 'p') continue
    if (stretches.at(-1)?.mark !== mark || starts.has(start)) stretches.push({ mark, pieces: [] })
    stretches.at(-1)!.pieces.push(...pieces.slice(start, end))
  }
  return stretches
    .map(({ mark, pieces: own }): [string, string] => [LABELS[mark], plainText(own).replace(/^\n+/, '').trimEnd()])
    .filter(([, text]) => text !== '')
}
