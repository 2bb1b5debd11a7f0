import { spellBytes } from '../../../core/utf8.js'
import type { Piece } from '../../../core/views.js'

/** The text of tokens in a row. Bytes that make no character are spelled out, as is the id of a token that has no text. */
export function decode(pieces: readonly Piece[]): string {
  const parts: string[] = []
  let bytes: number[] = []
  const flush = (): void => {
    if (bytes.length > 0) parts.push(spellBytes(Uint8Array.from(bytes)))
    bytes = []
  }
  for (const piece of pieces) {
    if (piece.bytes) bytes.push(...piece.bytes)
    else {
      flush()
      parts.push(piece.text ?? `<id ${piece.id}>`)
    }
  }
  flush()
  return parts.join('')
}

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80

/** How many bytes the last character still lacks. */
function lacking(bytes: number[]): number {
  const start = bytes.findLastIndex((byte) => !isContinuation(byte))
  const lead = bytes[start] ?? 0
  return (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1) - (bytes.length - start)
}

/** Where the tokens end that share a character with the one at `start`: `ed 95`, `9c` are together 한. */
export function endOfCharacter(pieces: readonly Piece[], start: number): number {
  const bytes = [...(pieces[start]!.bytes ?? [])]
  let end = start + 1
  for (; end < pieces.length && bytes.length > 0 && lacking(bytes) > 0; end++) {
    const next = pieces[end]!.bytes
    if (!next || !isContinuation(next[0] ?? 0)) break
    bytes.push(...next)
  }
  return end
}

export function hex(bytes: number[]): string {
  return bytes.map((byte) => byte.toString(16).padStart(2, '0')).join(' ')
}
