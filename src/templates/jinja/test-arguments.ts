// @huggingface/jinja parses `x is defined`, but not a test that takes an argument, such as `x is sameas false`.
import type { tokenize } from '@huggingface/jinja'

type Token = ReturnType<typeof tokenize>[number]

/** The filter that stands for such a test: `x | __test__('sameas', false, negated)`. */
export const TEST_FILTER = '__test__'

const WITH_ARGUMENT = /^(sameas|divisibleby|in|eq|equalto|ne|lt|lessthan|le|gt|greaterthan|ge)$/
const OPENS = /^Open(Paren|SquareBracket|CurlyBracket)$/
const CLOSES = /^Close(Paren|SquareBracket|CurlyBracket)$/

const token = (type: Token['type'], value: string): Token => ({ type, value })

/** The same tokens, with each test that has an argument written as a filter. */
export function withTestsAsFilters(tokens: Token[]): Token[] {
  const isName = (at: number, name: RegExp): boolean => tokens[at]?.type === 'Identifier' && name.test(tokens[at].value)
  const result: Token[] = []
  for (let at = 0; at < tokens.length;) {
    const negated = isName(at + 1, /^not$/)
    const name = at + (negated ? 2 : 1)
    if (!isName(at, /^is$/) || !isName(name, WITH_ARGUMENT)) {
      result.push(tokens[at++]!)
      continue
    }
    at = endOfValue(tokens, name + 1)
    const comma = token('Comma', ',')
    result.push(token('Pipe', '|'), token('Identifier', TEST_FILTER), token('OpenParen', '('))
    result.push(token('StringLiteral', tokens[name]!.value), comma, ...withTestsAsFilters(tokens.slice(name + 1, at)))
    result.push(comma, token('Identifier', String(negated)), token('CloseParen', ')'))
  }
  return result
}

/** A value is a name, a literal or a pair of brackets, with the fields, indexes and calls that follow it. */
function endOfValue(tokens: Token[], start: number): number {
  let [at, depth] = [start, 0]
  for (; at < tokens.length; at++) {
    const { type } = tokens[at]!
    const goesOn = at === start || OPENS.test(type) || type === 'Dot' || tokens[at - 1]!.type === 'Dot'
    if (depth === 0 && !goesOn) break
    depth += OPENS.test(type) ? 1 : CLOSES.test(type) ? -1 : 0
  }
  return at
}
