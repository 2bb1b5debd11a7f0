// The report's page runs this too, so it uses no Node API.

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }
// `##[` is here because CI runners obey it anywhere in a line of the log.
const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]|(?<=##)\[/gu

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

/** `U+00E9` */
export function codePointOf(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`
}
