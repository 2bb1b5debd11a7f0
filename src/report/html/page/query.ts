/** What is searched for, or nothing. */
export type Query = RegExp | undefined

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** A character as it is, and in each stage of being composed: `ệ`, `ẹ` with a circumflex, and `e` with two marks. */
function inAnyForm(character: string): string {
  const parts = Array.from(character.normalize('NFD'))
  if (parts.length === 1) return literal(character)
  const forms = parts.map(
    (_, i) =>
      parts
        .slice(0, i + 1)
        .join('')
        .normalize() + parts.slice(i + 1).join(''),
  )
  // Decomposed, 하 is the start of 한.
  return `(?:${[...new Set(forms)].map(literal).join('|')})(?![\\u11a8-\\u11ff])`
}

/** Case, Unicode's normal form and the kind of space make no difference. `a.jsonl:1` is not in `a.jsonl:17`. */
export function toQuery(typed: string): Query {
  const text = typed.trim()
  if (text === '') return undefined
  const words = text
    .split(/\s+/)
    .map(
      (word) =>
        `(?:${Array.from(word.normalize(), inAnyForm).join('')}${word === word.normalize() ? '' : `|${literal(word)}(?![\\u11a8-\\u11ff])`})`,
    )
  return new RegExp(words.join('\\s+') + (/(:|\b(row|batch) )\d+$/.test(text) ? '(?!\\d)' : ''), 'giu')
}

/** Whether any string in a value of plain JSON holds the query. */
export function holds(value: unknown, query: RegExp): boolean {
  if (typeof value === 'string') return value.search(query) >= 0
  return typeof value === 'object' && value !== null && Object.values(value).some((part) => holds(part, query))
}

/**
 * The items that hold the query. If none does, the test has matched elsewhere, by its
 * name perhaps, and all are still wanted.
 */
export function narrowed<T>(items: T[], query: Query, textOf: (item: T) => unknown): { items: T[]; found: number } {
  const some = query ? items.filter((item) => holds(textOf(item), query)) : []
  return { items: some.length > 0 ? some : items, found: some.length }
}
