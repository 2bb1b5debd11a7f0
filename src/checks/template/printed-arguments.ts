// Whether the text that a template printed for a call's arguments still says what they are.
import { isDeepStrictEqual } from 'node:util'
import { asPythonPrints } from '../../core/python/print.js'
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

/** One argument after another, in tags or as `key=value`. Each key, and all that its value holds, must follow. */
function changeInList(values: Row, text: string): ArgumentChange | undefined {
  for (const [argument, value] of Object.entries(plainJson(values) as Row)) {
    // A template may leave out an argument that is null.
    if (value === null) continue
    const at = endOfLeaf(text, argument, 0)
    const change = { note: CHANGED, argument, at: Math.max(0, at - argument.length) }
    if (at === -1) return { ...change, note: 'has an argument that is left out' }
    const isQuoted = ['=', ': ', ':'].some((sign) =>
      text.toLowerCase().includes(`${argument}${sign}"${String(value as number)}"`.toLowerCase(), change.at),
    )
    if ((typeof value === 'number' || typeof value === 'boolean') && isQuoted) return change
    let cursor = at
    for (const leaf of leavesOf(value)) {
      // The keys of an object may have been sorted.
      cursor = endOfLeaf(text, leaf, cursor)
      if (cursor === -1) cursor = endOfLeaf(text, leaf, at)
      if (cursor === -1) return change
    }
  }
  return undefined
}

function leavesOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(leavesOf)
  return isRecord(value)
    ? Object.entries(value).flatMap((entry) => (entry[1] === null ? [] : leavesOf(entry)))
    : [value]
}

const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi

/** Where a string, a number or a boolean next ends, as JSON or Python writes it, or as it is. */
function endOfLeaf(text: string, leaf: unknown, from: number): number {
  if (typeof leaf === 'number' && Number.isFinite(leaf)) {
    NUMBER.lastIndex = from
    for (let match; (match = NUMBER.exec(text));) if (Number(match[0]) === leaf) return NUMBER.lastIndex
    return -1
  }
  const spellings =
    typeof leaf === 'string'
      ? spellingsOf(leaf)
      : leaf === true
        ? ['true', 'True']
        : leaf === false
          ? ['false', 'False']
          : ['']
  for (const spelling of spellings) {
    const at = text.indexOf(spelling, from)
    if (at !== -1) return at + spelling.length
  }
  return -1
}

/** As it is, and inside the quotes of JSON and of Python. */
export function spellingsOf(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1)
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  return [...new Set([text, json, ascii, asPythonPrints([text]).slice(2, -2)])]
}
