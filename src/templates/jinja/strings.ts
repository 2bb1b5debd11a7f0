import { checkCharacters, checkItems, joined } from '../../core/python/limits.js'
import { repr, str } from '../../core/python/print.js'
import { bind, fail, integerOf, itemsOf, lengthOf, tuple, typeName, type Keywords } from '../../core/python/values.js'

/** What Python counts as whitespace. JavaScript differs on U+001C to U+001F, U+0085 and U+FEFF. */
const SPACES =
  ' \n\t\r\v\f\x1C\x1D\x1E\x1F\x85\xA0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000'
const WORD = new RegExp(`[^${SPACES}]+`, 'g')

function textArgument(value: unknown): string {
  return typeof value === 'string' ? value : fail(`must be str, not ${typeName(value)}`)
}

export function strip(text: string, characters: unknown, left = true, right = true): string {
  const set = textArgument(characters ?? SPACES)
  let [start, end] = [0, text.length]
  if (left) {
    for (const point of text) {
      if (!set.includes(point)) break
      start += point.length
    }
  }
  while (end > start) {
    const width = end - start > 1 && text.codePointAt(end - 2)! > 0xffff ? 2 : 1
    if (!right || !set.includes(text.slice(end - width, end))) break
    end -= width
  }
  return text.slice(start, end)
}

function split(text: string, [separator, limit]: unknown[], fromRight: boolean): string[] {
  const most = integerOf(limit ?? -1)
  if (separator === undefined || separator === null) {
    const words = [...text.matchAll(WORD)]
    const pieces = words.map(([word]) => word)
    if (most < 0 || most >= words.length) return pieces
    if (!fromRight) return [...pieces.slice(0, most), text.slice(words[most]!.index)]
    const last = words.at(-most - 1)!
    return [text.slice(0, last.index + last[0].length), ...pieces.slice(words.length - most)]
  }
  const between = textArgument(separator) || fail('empty separator')
  const pieces = text.split(between)
  checkItems(pieces.length)
  if (most < 0 || most >= pieces.length) return pieces
  if (!fromRight) return [...pieces.slice(0, most), pieces.slice(most).join(between)]
  return [pieces.slice(0, pieces.length - most).join(between), ...pieces.slice(pieces.length - most)]
}

export function replace(text: string, old: unknown, added: unknown, count: unknown): string {
  const pieces = old === '' ? ['', ...(itemsOf(text) as string[]), ''] : split(text, [old, count], false)
  return joined(pieces, textArgument(added))
}

export function splitLines(text: string): string[] {
  // oxlint-disable-next-line no-control-regex
  const lines = text.split(/\r\n|[\n\r\v\f\x1C-\x1E\x85\u2028\u2029]/)
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines
}

export function repeat(text: string, times: unknown): string {
  const count = Math.max(0, integerOf(times))
  checkCharacters(text.length * count)
  return text.repeat(count)
}

export function capitalize(text: string): string {
  return text.toLowerCase().replace(/^./su, (first) => first.toUpperCase())
}

/** `'%s' % value`, for `%s`, `%r` and `%d`. */
export function percent(format: string, values: readonly unknown[]): string {
  let next = 0
  const pieces = format.split(/(%.?)/s).map((piece, i) => {
    if (i % 2 === 0 || piece === '%%') return i % 2 === 0 ? piece : '%'
    if (!/[srd]/.test(piece)) fail(`the format ${piece} is not supported`)
    if (next >= values.length) fail('not enough arguments for format string')
    return (piece === '%r' ? repr : str)(values[next++])
  })
  return joined(pieces)
}

function braces(format: string, args: unknown[], keywords: Keywords): string {
  let next = 0
  const pieces = format.split(/(\{\{|\}\}|\{[^{}]*\})/).map((piece, i) => {
    if (i % 2 === 0) return piece
    if (piece === '{{' || piece === '}}') return piece[0]!
    const name = piece.slice(1, -1)
    if (keywords.has(name)) return str(keywords.get(name))
    const index = name === '' ? next++ : Number(name)
    return index < args.length ? str(args[index]) : fail(`the format field ${piece} cannot be filled`)
  })
  return joined(pieces)
}

function pointIndex(text: string, index: number): number {
  return index < 0 ? -1 : lengthOf(text.slice(0, index))
}

function anyOf(value: unknown, test: (text: string) => boolean): boolean {
  return (Array.isArray(value) ? value : [value]).some((each) => test(textArgument(each)))
}

type Method = (text: string, args: unknown[], keywords: Keywords) => unknown

export const STRING_METHODS = new Map(
  Object.entries<Method>({
    strip: (text, [set]) => strip(text, set),
    lstrip: (text, [set]) => strip(text, set, true, false),
    rstrip: (text, [set]) => strip(text, set, false, true),
    split: (text, args, keywords) => split(text, bind(args, keywords, 'sep', 'maxsplit'), false),
    rsplit: (text, args, keywords) => split(text, bind(args, keywords, 'sep', 'maxsplit'), true),
    splitlines: splitLines,
    partition(text, [separator]) {
      const [before, after] = split(text, [separator, 1], false)
      return tuple(after === undefined ? [text, '', ''] : [before, separator, after])
    },
    startswith: (text, [start]) => anyOf(start, (each) => text.startsWith(each)),
    endswith: (text, [end]) => anyOf(end, (each) => text.endsWith(each)),
    removeprefix: (text, [start]) => (text.startsWith(textArgument(start)) ? text.slice(str(start).length) : text),
    removesuffix: (text, [end]) =>
      text.endsWith(textArgument(end)) ? text.slice(0, text.length - str(end).length) : text,
    replace: (text, [old, added, count]) => replace(text, old, added, count),
    upper: (text) => text.toUpperCase(),
    lower: (text) => text.toLowerCase(),
    capitalize,
    title: (text) => text.replace(/\p{Cased}+/gu, capitalize),
    find: (text, [part, from]) => {
      const start = from ? Array.from(text).slice(0, integerOf(from)).join('').length : 0
      return pointIndex(text, text.indexOf(textArgument(part), start))
    },
    rfind: (text, [part]) => pointIndex(text, text.lastIndexOf(textArgument(part))),
    count: (text, [part]) => split(text, [part], false).length - 1,
    join: (text, [items]) => joined(itemsOf(items).map(textArgument), text),
    format: braces,
    isdigit: (text) => /^\p{Nd}+$/u.test(text),
    isalpha: (text) => /^\p{L}+$/u.test(text),
    isspace: (text) => text !== '' && strip(text, SPACES) === '',
  }),
)
