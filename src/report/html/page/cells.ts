import type { Fault, Mark, Piece } from '../../../core/views.js'
import { decode, endOfCharacter } from './pieces.js'

export interface Tokens {
  pieces: Piece[]
  /** One for each token. */
  marks?: Mark[]
  faults?: Fault[]
  documents?: number[]
}

/** Tokens that are drawn as one: a single token, those that share a character, or a run of padding. */
export interface Cell {
  start: number
  end: number
  text: string
  isFold: boolean
  isHit?: boolean
}

export function toCells({ pieces, marks, documents }: Tokens, faults: Map<number, Fault[]>): Cell[] {
  const cells: Cell[] = []
  const starts = new Set(documents)
  const folds = (at: number): boolean => marks?.[at] === 'p' && !faults.has(at) && !starts.has(at)
  for (let start = 0, end = 1; start < pieces.length; start = end++) {
    while (folds(start) && folds(end) && pieces[end]?.id === pieces[start]!.id) end++
    const isFold = end > start + 1
    if (!isFold) end = endOfCharacter(pieces, start)
    cells.push({ start, end, isFold, text: decode(pieces.slice(start, isFold ? start + 1 : end)) })
  }
  return cells
}

export function findHits(cells: Cell[], query: RegExp): void {
  const whole = cells.map(({ text }) => text).join('')
  const isHit = new Uint8Array(whole.length)
  for (const { index, 0: found } of whole.matchAll(query)) isHit.fill(1, index, index + found.length)
  let offset = 0
  for (const cell of cells) cell.isHit = isHit.subarray(offset, (offset += cell.text.length)).includes(1)
}
