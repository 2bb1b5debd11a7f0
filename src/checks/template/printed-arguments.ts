// Whether the text that a template printed for a call's arguments still says what they are.
import { isDeepStrictEqual } from 'node:util'
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { tryParse } from '../../io/text/json-value.js'
import type { Span } from '../../templates/render.js'
import { plainJson } from '../common/plain-json.js'

export interface ArgumentChange {
  /** Completes "messages[1] …". */
  note: string
  argument?: string
  /** Where in the text it shows. */
  at: number
}

const CHANGED = 'has an argument that comes out as another value'

/** `mark` is where the key that was added to them came out, which shows their form. */
export function findChange(values: Row, text: string, [start, end]: Span): ArgumentChange | undefined {
  const isKeyIn = (quote: string): boolean => text.endsWith(quote, start) && text.startsWith(`${quote}:`, end)
  const opening = Math.max(0, text.indexOf('{'))
  if (isKeyIn('"')) return changeInJson(values, text, [start - 1, end + 1])
  if (isKeyIn('\\"')) return { note: 'has arguments that come out quoted and escaped', at: opening }
  // A model whose calls are Python has its dictionaries in the brackets of one.
  if (isKeyIn("'") && !/\((\*\*)?\{'/.test(text))
    return { note: 'has arguments that come out as a Python dictionary, which is not JSON', at: text.indexOf("{'") }
  return changeInList(values, text.slice(0, start) + text.slice(end).replace(/^\D*1/, ''))
}

function changeInJson(values: Row, text: string, [start, end]: Span): ArgumentChange | undefined {
  const [from, to] = [edgeOfObject(text, start - 1, -1), edgeOfObject(text, end, 1)]
  const read = plainJson(tryParse(text.slice(from, to + 1)))
  if (!isRecord(read)) {
    const at = Math.max(0, text.indexOf('{'))
    // Without braces around them, the keys are those of a list.
    return text.includes('}', end)
      ? { note: 'has arguments that come out as JSON that does not parse', at }
      : changeInList(values, text)
  }
  const meant = plainJson(values) as Row
  const isAlike = (key: string): boolean => isDeepStrictEqual(asJson(read[key]), asJson(meant[key]))
  const argument = Object.keys(meant).find((key) => !isAlike(key))
  if (argument === undefined) return undefined
  return { note: CHANGED, argument, at: Math.max(from, text.indexOf(JSON.stringify(argument), from)) }
}

/** An absent argument is a null one, and a zero has no sign. */
function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? null))
}

/** The index of the brace that ends the object in this direction, from a place in it that is outside any string. */
function edgeOfObject(text: string, from: number, step: 1 | -1): number {
  let [depth, isInString] = [0, false]
  for (let at = from; at >= 0 && at < text.length; at += step) {
    const character = text[at]
    if (character === '"') {
      let slashes = 0
      while (text[at - slashes - 1] === '\\') slashes++
      if (slashes % 2 === 0) isInString = !isInString
    } else if (!isInString && (character === '{' || character === '}')) {
      depth += (character === '{' ? 1 : -1) * step
      if (depth < 0) return at
    }
  }
  return step === 1 ? text.length : 0
}

/** One argument after another, in tags or as `key=value`. A value may stand as it is, or in quotes with escapes. */
function changeInList(values: Row, text: string): ArgumentChange | undefined {
  const readings = [...new Set([text, unescaped(text)])]
  for (const [argument, value] of Object.entries(plainJson(values) as Row)) {
    // A template may leave out an argument that is null.
    if (value === null || readings.some((reading) => holds(reading, argument, value))) continue
    const at = text.indexOf(argument)
    return { note: at === -1 ? 'has an argument that is left out' : CHANGED, argument, at: Math.max(0, at) }
  }
  return undefined
}

/** Whether the key is there, and after it all that its value holds. */
function holds(text: string, key: string, value: unknown): boolean {
  const start = endOfLeaf(text, key, 0)
  if (start === -1) return false
  if (typeof value === 'number' || typeof value === 'boolean') {
    const asString = (sign: string): string => `${key}${sign}"${value}"`.toLowerCase()
    if (['=', ': ', ':'].some((sign) => text.toLowerCase().includes(asString(sign)))) return false
  }
  let cursor = start
  return leavesOf(value).every((leaf) => {
    cursor = endOfLeaf(text, leaf, cursor)
    // The keys of an object may have been sorted.
    if (cursor === -1) cursor = endOfLeaf(text, leaf, start)
    return cursor !== -1
  })
}

function leavesOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(leavesOf)
  if (!isRecord(value)) return value === null ? [] : [value]
  return Object.entries(value).flatMap((entry) => (entry[1] === null ? [] : leavesOf(entry)))
}

/** Where a string, a number or a boolean next ends, as JSON or Python writes it. */
function endOfLeaf(text: string, leaf: unknown, from: number): number {
  if (typeof leaf === 'string') {
    const at = text.indexOf(leaf, from)
    return at === -1 ? -1 : at + leaf.length
  }
  if (typeof leaf === 'number' && !Number.isFinite(leaf)) return from
  const pattern = typeof leaf === 'number' ? /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi : leaf ? /true/gi : /false/gi
  pattern.lastIndex = from
  for (let match; (match = pattern.exec(text));)
    if (typeof leaf !== 'number' || Number(match[0]) === leaf) return pattern.lastIndex
  return -1
}

const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|([bfnrt\\/'"]))/g
const LETTERS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }

/** What the escapes of JSON and of Python stand for. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, byte?: string, unit?: string, point?: string, letter?: string) =>
    letter === undefined ? String.fromCodePoint(parseInt((byte ?? unit ?? point)!, 16)) : (LETTERS[letter] ?? letter),
  )
}
