// Finds code, and its indentation and identifiers, without a parser.

/** `[from, to)` in a text. */
export type Stretch = [from: number, to: number]

const INDENTED = /^(?:\t| {2})[ \t]*\S/m
/** A call, an assignment, or a brace that opens or closes a block. */
const STATEMENT = /\w\(|\S [-+*/:]?= \S|\{\r?$|^[ \t]*\}/
const LEAST_STATEMENTS = 0.15

const LEXEME = new RegExp(
  [
    /\/\*[^]*?(?:\*\/|$)|(?:\/\/|#)[^\n]*/,
    /(?:[bfru]|[bf]r|r[bf])?(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:[^"\\\n]+|\\[^])*"?|'(?:[^'\\\n]+|\\[^])*'?)/,
    /`[^`]*`?|\d\w*/,
    /([\p{L}_][\p{L}\p{M}\p{N}_]*)/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gu',
)

/** Those of Python, JavaScript and the C family that are seldom names in any of them. */
const KEYWORDS = new Set(
  `False None True and as assert async await break case catch class const continue def default del do elif else enum
  except export extends extern false finally for from function global goto if implements import in inline instanceof interface is lambda
  let new nonlocal not null of or pass private protected public raise readonly return sizeof static struct switch this throw true try
  typedef typeof undefined unsigned var void while with yield`.split(/\s+/),
)

export function isCode(text: string): boolean {
  if (!INDENTED.test(text)) return false
  const lines = text.split('\n').filter((line) => /\S/.test(line))
  return lines.filter((line) => STATEMENT.test(line)).length >= LEAST_STATEMENTS * lines.length
}

/** Of the lines that have one, and are not blank. */
export function indentsOf(text: string): Stretch[] {
  return Array.from(text.matchAll(/(?<![^\n])[ \t]+(?=\S)/g), ({ 0: indent, index }) => [index, index + indent.length])
}

/** The names outside comments and strings. */
export function* identifiersOf(text: string): Iterable<Stretch> {
  for (const { 1: name, index } of text.matchAll(LEXEME))
    if (name !== undefined && !KEYWORDS.has(name)) yield [index, index + name.length]
}
