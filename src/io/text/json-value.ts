import { InputError, messageOf } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { countOccurrences } from '../../core/text.js'
import { DEFAULT_LIMITS } from '../limits.js'

/**
 * JSON as Python writes it: bare `NaN` and `Infinity` are numbers, and an integer past 2^53 is a bigint.
 * Both are rare, so the native parser goes first.
 */
export function parseJson(text: string, maxDepth = DEFAULT_LIMITS.maxDepth): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error
    // Blanking the literals out leaves any other fault at its own position.
    inspect(JSON.parse(replaceLiterals(text, (literal) => '0'.padEnd(literal.length))), maxDepth)
    return parseExactly(text)
  }
  return inspect(value, maxDepth) ? parseExactly(text) : value
}

/** Undefined for text that does not parse. */
export function tryParse(text: string, parse: (text: string) => unknown = parseJson): unknown {
  try {
    return parse(text)
  } catch {
    return undefined
  }
}

/** What people write that JSON does not allow. */
const COMMON_MISTAKES: [RegExp, string][] = [
  [/^[\s[{]+'/, 'These are Python literals. Write them with json.dumps, not str or print.'],
  [/^\s*(\/\/|\/\*|#)/, 'JSON has no comments. Remove this one.'],
  [/^\s*`{3}/, 'This is a Markdown code fence. Remove it, and the one at the end.'],
  [/[}\]],\s*$/, 'A line of JSON Lines has no comma at its end. Remove the commas, or put the rows in [ and ].'],
  [/,\s*[}\]]\s*$/, 'JSON allows no comma before a closing bracket. Remove it.'],
]

/** `parseJson`, with a fault reported at its own line. `location` is where the text starts. */
export function parseJsonAt(
  text: string,
  location: Location,
  fix: string,
  maxDepth = DEFAULT_LIMITS.maxDepth,
): unknown {
  try {
    return parseJson(text, maxDepth)
  } catch (error) {
    if (error instanceof RangeError) {
      throw new InputError(`This JSON nests more than ${maxDepth} levels deep, or deeper than Node can follow.`, {
        location,
        fix: 'If it really does, raise maxDepth.',
      })
    }
    const reason = messageOf(error)
    const position = /position (\d+)/.exec(reason)?.[1]
    const cutOff = reason.includes('end of JSON') || Number(position) >= text.trimEnd().length
    const around = cutOff ? text.trimEnd().length : Number(position ?? unexpectedTokenAt(text, reason))
    const line = (location.line ?? 1) + countOccurrences(text.slice(0, around), '\n')
    const problem = cutOff ? 'The JSON ends before it is complete.' : 'This is not valid JSON.'
    throw new InputError(problem, {
      location: { ...location, line },
      evidence: `Near ${quote(text, { around })}`,
      fix: COMMON_MISTAKES.find(([pattern]) => pattern.test(text))?.[1] ?? fix,
    })
  }
}

/** Some of V8's messages give no position, but quote ten characters to each side of the fault. */
function unexpectedTokenAt(text: string, reason: string): number {
  const excerpt = /\.\.\."([^]*)"(\.\.\.)? is not valid JSON$/.exec(reason)?.[1]
  return excerpt === undefined ? 0 : text.indexOf(excerpt) + 10
}

/** Whether a value holds an integer that may have been rounded. Throws a RangeError if it nests deeper than allowed. */
function inspect(value: unknown, depthLeft: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER
  if (typeof value !== 'object' || value === null) return false
  if (depthLeft === 0) throw new RangeError('Nested too deeply')
  let rounded = false
  if (Array.isArray(value)) for (const item of value) rounded = inspect(item, depthLeft - 1) || rounded
  else for (const key in value) rounded = inspect((value as Record<string, unknown>)[key], depthLeft - 1) || rounded
  return rounded
}

const MARK = '\0literal\0'

function parseExactly(text: string): unknown {
  const marked = replaceLiterals(text, (literal) => JSON.stringify({ [MARK]: literal }))
  return JSON.parse(marked, (_key, value: unknown) => {
    const literal = (value as { [MARK]?: string } | null)?.[MARK]
    if (literal === undefined) return value
    return /\d/.test(literal) ? BigInt(literal) : Number(literal)
  })
}

/** Rewrites, outside strings, each literal that `JSON.parse` refuses or rounds. */
function replaceLiterals(text: string, replace: (literal: string) => string): string {
  const token = /"|NaN|-?Infinity|-?\d[\d.eE+-]*/g
  let out = ''
  let copied = 0
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [literal] = match
    if (literal === '"') {
      const end = closingQuote(text, token.lastIndex)
      if (end === -1) break
      token.lastIndex = end + 1
    } else if (!/\d/.test(literal) || (/^-?[1-9]\d+$/.test(literal) && !Number.isSafeInteger(Number(literal)))) {
      out += text.slice(copied, match.index) + replace(literal)
      copied = token.lastIndex
    }
  }
  return out + text.slice(copied)
}

/** The index of the quote that ends a string whose content runs from `from`, or -1. */
export function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from)
  while (at !== -1 && isEscaped(text, at, from)) at = text.indexOf('"', at + 1)
  return at
}

/** Whether an odd number of backslashes, none before `from`, stands in front of an index. */
export function isEscaped(text: string, at: number, from: number): boolean {
  let start = at
  while (start > from && text.charCodeAt(start - 1) === 0x5c) start--
  return (at - start) % 2 === 1
}
