// The report's page runs this too, so it uses no Node API.

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }
// `##[` is here because CI runners obey it anywhere in a line of the log.
const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]|(?<=##)\[/gu
const COMBINING = /[\p{M}\u1100-\u11ff]/gu

export function escapeCharacter(character: string): string {
  const hex = character.codePointAt(0)!.toString(16)
  return SHORT_ESCAPES[character] ?? (hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, '0')}`)
}

/** Makes text safe for one line of a terminal: what cannot be seen, or could act, is spelled out. */
export function escapeInvisible(text: string): string {
  return text.replace(INVISIBLE, escapeCharacter)
}

/** A whole line of output. GitHub's runner obeys one that starts with `::`, also after spaces. */
export function escapeLine(line: string): string {
  return escapeInvisible(line).replace(/^( *):(?=:)/, '$1\\u003a')
}

/** Output of several lines. */
export function escapeLines(text: string): string {
  return text.split('\n').map(escapeLine).join('\n')
}

export interface QuoteOptions {
  /** The UTF-16 index to keep in view when the text is cut. */
  around?: number
  /** Also spell out combining marks, which tells `e\u0301` from `é`. */
  marks?: boolean
}

const BEFORE = 24
export const WIDTH = 72

/** Text in double quotes, escaped, and cut to one short line. */
export function quote(text: string, { around = 0, marks = false }: QuoteOptions = {}): string {
  const start = onBoundary(text, around > BEFORE + 8 ? around - BEFORE : 0)
  const end = onBoundary(text, start + WIDTH)
  let shown = escapeInvisible(text.slice(start, end).replace(/["\\]/g, '\\$&'))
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
