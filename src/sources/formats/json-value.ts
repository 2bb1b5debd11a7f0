import { InputError, messageOf } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { countOccurrences } from '../../core/text.js'

/**
 * JSON as Python writes it: bare `NaN` and `Infinity` are numbers, and an integer past 2^53 is a bigint.
 * Both are rare, so the native parser goes first.
 */
export function parseJson(text: string): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error
    // Blanking the literals out leaves any other fault at its own position.
    JSON.parse(replaceLiterals(text, (literal) => '0'.padEnd(literal.length)))
    return parseExactly(text)
  }
  return holdsRoundedInteger(value) ? parseExactly(text) : value
}

/** `parseJson`, with a fault reported at its own line. `location` is where the text starts. */
export function parseJsonAt(text: string, location: Location, fix: string): unknown {
  try {
    return parseJson(text)
  } catch (error) {
    const reason = messageOf(error)
    const position = /position (\d+)/.exec(reason)?.[1]
    const cutOff = reason.includes('end of JSON') || Number(position) >= text.trimEnd().length
    const around = cutOff ? text.trimEnd().length : Number(position ?? unexpectedTokenAt(text, reason))
    const line = (location.line ?? 1) + countOccurrences(text.slice(0, around), '\n')
    const problem = cutOff ? 'The JSON ends before it is complete.' : 'This is not valid JSON.'
    throw new InputError(error instanceof RangeError ? 'This JSON is nested too deeply.' : problem, {
      location: { ...location, line },
      evidence: `Near ${quote(text, { around })}`,
      fix: /^\s*[[{]+\s*'/.test(text)
        ? 'These are Python literals. Write them with json.dumps, not str or print.'
        : fix,
    })
  }
}

/** Some of V8's messages give no position, but quote ten characters to each side of the fault. */
function unexpectedTokenAt(text: string, reason: string): number {
  const excerpt = /\.\.\."([^]*)"(\.\.\.)? is not valid JSON$/.exec(reason)?.[1]
  return excerpt === undefined ? 0 : text.indexOf(excerpt) + 10
}

function holdsRoundedInteger(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER
  if (typeof value !== 'object' || value === null) return false
  if (Array.isArray(value)) return value.some(holdsRoundedInteger)
  for (const key in value) if (holdsRoundedInteger((value as Record<string, unknown>)[key])) return true
  return false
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
