// Follows the parts of an example through the trainer's text. Both are strings with one character for each byte.
import { splitsWord } from './loose-parts.js'
import { DISTINCTIVE } from './source-index.js'

/** A place in the parts, and the same place in the text. */
export interface Cursor {
  part: number
  offset: number
  at: number
}

export interface Difference extends Cursor {
  kind: 'changed' | 'cut' | 'dropped'
}

export interface Walk extends Cursor {
  matched: number
  /** The first. */
  difference?: Difference
  /** It ran into the end of the text, and the example may go on in another. */
  isOpen: boolean
}

export interface Limits {
  /** How far the next part may be, and how near the end of the text is, where a part is not looked for any more. */
  reach: number
  near: number
  endsOpen: boolean
}

const NEEDLE = 12
const FARTHEST_SKIP = 4096
/** What follows a text that was cut, read forwards or backwards: nothing, a new line, or a marker. */
const MARKUP = /^(?:\n|\s*(?:$|[<>[\]]))/

export function walk(text: string, parts: readonly string[], start: Cursor, limits: Limits): Walk {
  let { part, offset, at } = start
  let [matched, difference]: [number, Difference | undefined] = [0, undefined]
  const differs = (kind: Difference['kind'], where = { part, offset, at }): unknown =>
    (difference ??= { kind, ...where })
  const ending = (isOpen: boolean): Walk => ({ part, offset, at, matched, difference, isOpen })
  for (;;) {
    const own = parts[part]!
    while (offset < own.length && own.charCodeAt(offset) === text.charCodeAt(at))
      [offset, at, matched] = [offset + 1, at + 1, matched + 1]
    if (offset < own.length) {
      if (limits.endsOpen && text.length - at < 4 && text.slice(at).trim() === '') return ending(true)
      const again = rejoin(text, at, own, offset)
      differs(again || !MARKUP.test(text.slice(at, at + 8)) ? 'changed' : 'cut')
      if (again) {
        ;[offset, at] = again
        continue
      }
    }
    if (part === parts.length - 1) return ending(false)
    const isNearEnd = limits.endsOpen && text.length - at <= limits.near
    let next = startOf(text, at, parts, part + 1, limits)
    if (!next && isNearEnd && offset === own.length) return ending(true)
    let later: Cursor | undefined
    for (let i = part + 2; !next && !later && i < Math.min(parts.length, part + 5); i++)
      if (parts[i]!.length >= DISTINCTIVE / 2) later = startOf(text, at, parts, i, limits)
    next ??= changedStartOf(text.slice(0, later?.at), at, parts, part + 1, limits)
    if (!next) differs('dropped', { part: part + 1, offset: 0, at })
    next ??= later
    if (!next) return ending(false)
    if (next.offset > 0) differs('changed', { part: next.part, offset: 0, at: Math.max(at, next.at - next.offset) })
    ;({ part, offset, at } = next)
  }
}

/** After a difference, the nearest place where both go on alike. */
function rejoin(text: string, at: number, own: string, offset: number): [offset: number, at: number] | undefined {
  for (let skip = 0; skip <= FARTHEST_SKIP; skip = Math.ceil(skip * 1.5) || 1) {
    const from = Math.min(offset + skip, Math.max(offset, own.length - NEEDLE))
    const needle = own.slice(from, from + NEEDLE)
    const found = text.slice(at, at + (needle.length < NEEDLE ? 2 * NEEDLE : 200 + 3 * skip)).indexOf(needle)
    if (found !== -1 && needle.length > 2) return [from, at + found]
    if (from < offset + skip) break
  }
  return undefined
}

/** Where a part starts that is there whole, or up to the end of the text. */
function startOf(
  text: string,
  from: number,
  parts: readonly string[],
  part: number,
  { reach, endsOpen }: Limits,
): Cursor | undefined {
  const own = parts[part]!
  const ahead = text.slice(from, from + reach + own.length)
  const isInWord = (at: number): boolean => at > 0 && splitsWord(ahead.charCodeAt(at - 1), ahead.charCodeAt(at))
  for (let at = ahead.indexOf(own); at !== -1; at = ahead.indexOf(own, at + 1))
    if (own.length >= DISTINCTIVE || !(isInWord(at) || isInWord(at + own.length)))
      return { part, offset: 0, at: from + at }
  if (!endsOpen || from + ahead.length < text.length) return undefined
  for (
    let at = ahead.indexOf(own[0]!, ahead.length - own.length);
    at !== -1 && at <= reach;
    at = ahead.indexOf(own[0]!, at + 1)
  )
    if (!isInWord(at) && own.startsWith(ahead.slice(at, at + NEEDLE)) && own.startsWith(ahead.slice(at)))
      return { part, offset: 0, at: from + at }
  return undefined
}

function changedStartOf(
  text: string,
  from: number,
  parts: readonly string[],
  part: number,
  { reach }: Limits,
): Cursor | undefined {
  const own = parts[part]!
  const ahead = text.slice(from, from + reach + own.length)
  for (let offset = 0; offset + NEEDLE <= own.length && offset <= FARTHEST_SKIP; offset = 2 * offset || NEEDLE / 2) {
    const at = ahead.indexOf(own.slice(offset, offset + NEEDLE))
    if (at !== -1) return { part, offset, at: from + at }
  }
  return undefined
}

/** As a string with one character for each byte, to be walked or sorted from its end. */
export const reversed = (bytes: Buffer): string => Buffer.from(bytes).reverse().toString('latin1')
