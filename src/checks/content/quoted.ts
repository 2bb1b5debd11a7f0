// Text that explains a fault is not one. These tell where it does.
import { countOccurrences } from '../../core/text.js'

/** Whether an index lies in a block of code that is closed again, or between backticks on its line. */
export function isInCode(text: string, index: number): boolean {
  if (!text.includes('`')) return false
  const before = text.slice(0, index)
  if (countOccurrences(before, '```') % 2 === 1) return text.includes('```', index)
  return countOccurrences(before.slice(before.lastIndexOf('\n') + 1).replaceAll('```', ''), '`') % 2 === 1
}

/** Whether a tag from `from` to `to` is spoken of: in code, in quotes, or as a word of a sentence. */
export function isMention(text: string, from: number, to: number): boolean {
  const [before, after] = [text.slice(Math.max(0, from - 2), from), text.slice(to, to + 2)]
  const isQuoted = /["'“‘「(]$/.test(before) && /^["'”’」)\\]/.test(after)
  const isWord = /(^|\s)$/.test(before) && /^( \p{Ll}|[.,;:?](\s|$))/u.test(after)
  const isUnspacedWord = /\p{Lo}$/u.test(before) && /^[\p{Lo}。，、]/u.test(after)
  return isQuoted || isWord || isUnspacedWord || /^\p{Ll} $/u.test(before) || isInCode(text, from)
}

/** A text with so many mentions is about the thing, and looking further would cost time by the square. */
const MOST_MENTIONS = 50

/** The first match of a global pattern that is not just spoken of. */
export function firstUse(
  text: string,
  pattern: RegExp,
  counts?: (match: RegExpExecArray) => boolean,
): RegExpExecArray | undefined {
  let mentions = 0
  for (const match of text.matchAll(pattern)) {
    if (counts && !counts(match)) continue
    if (!isMention(text, match.index, match.index + match[0].length)) return match
    if (++mentions === MOST_MENTIONS) break
  }
  return undefined
}
