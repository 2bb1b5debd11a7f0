import { escapeCharacter, escapeInvisible } from './escape.js'
import { hiddenSlice } from './private/hide.js'

const COMBINING = /[\p{M}\u1100-\u11ff]/gu

export interface QuoteOptions {
  /** The UTF-16 index to keep in view when the text is cut. */
  around?: number
  /** Also spell out combining marks, which tells `e\u0301` from `é`. */
  marks?: boolean
}

const BEFORE = 24
export const WIDTH = 72

/** Text in double quotes, escaped, cut to one short line, and without secrets or personal data. */
export function quote(text: string, { around = 0, marks = false }: QuoteOptions = {}): string {
  const start = onBoundary(text, around > BEFORE + 8 ? around - BEFORE : 0)
  const end = onBoundary(text, start + WIDTH)
  let shown = escapeInvisible(hiddenSlice(text, start, end).replace(/["\\]/g, '\\$&'))
  if (marks) shown = shown.replace(COMBINING, escapeCharacter)
  return `${start > 0 ? '…' : ''}"${shown}"${end < text.length ? '…' : ''}`
}

/** The index itself, or the one before where it falls inside a surrogate pair. */
export function onBoundary(text: string, index: number): number {
  return index > 0 && (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index
}

/** `"a", "b" and 4 more`, or `none`. */
export function quoteSome(names: readonly string[], most = 6): string {
  return (
    listSome(
      names.map((name) => quote(name)),
      most,
    ) || 'none'
  )
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], most = 12): string {
  const rest = items.length - most
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '')
}
