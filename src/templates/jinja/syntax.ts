// The tree that @huggingface/jinja parses a template into. The package does not export these types.
import { parse as parseTokens, tokenize } from '@huggingface/jinja'
import { withTestsAsFilters } from './test-arguments.js'

export interface Name {
  type: 'Identifier'
  value: string
}

export interface Call {
  type: 'CallExpression'
  callee: Expression
  args: Argument[]
}

interface Keyword {
  type: 'KeywordArgumentExpression'
  key: Name
  value: Expression
}

interface Slice {
  type: 'SliceExpression'
  start?: Expression
  stop?: Expression
  step?: Expression
}

export type Parameter = Name | Keyword
export type Argument =
  | Expression
  | Keyword
  | { type: 'SpreadExpression'; argument: Expression }
  | { type: 'KeywordSpreadExpression'; argument: Expression }

export type Expression =
  | Name
  | Call
  | { type: 'StringLiteral'; value: string }
  | { type: 'IntegerLiteral' | 'FloatLiteral'; value: number }
  | { type: 'ArrayLiteral' | 'TupleLiteral'; value: Expression[] }
  | { type: 'ObjectLiteral'; value: Map<Expression, Expression> }
  | { type: 'MemberExpression'; object: Expression; property: Expression | Slice; computed: boolean }
  | { type: 'BinaryExpression'; operator: { value: string }; left: Expression; right: Expression }
  | { type: 'UnaryExpression'; operator: { value: string }; argument: Expression }
  | { type: 'FilterExpression'; operand: Expression; filter: Expression }
  | { type: 'TestExpression'; operand: Expression; negate: boolean; test: Name }
  | { type: 'SelectExpression'; lhs: Expression; test: Expression }
  | { type: 'Ternary'; condition: Expression; trueExpr: Expression; falseExpr: Expression }

export interface For {
  type: 'For'
  loopvar: Expression
  iterable: Expression
  body: Statement[]
  defaultBlock: Statement[]
}

export type Statement =
  | Expression
  | For
  | { type: 'If'; test: Expression; body: Statement[]; alternate: Statement[] }
  | { type: 'Set'; assignee: Expression; value: Expression | null; body: Statement[] }
  | { type: 'Macro'; name: Name; args: Parameter[]; body: Statement[] }
  | { type: 'CallStatement'; call: Call; callerArgs: Parameter[] | null; body: Statement[] }
  | { type: 'FilterStatement'; filter: Expression; body: Statement[] }
  | { type: 'Break' }
  | { type: 'Continue' }
  | { type: 'Comment' }

/** The parser drops `{% generation %}`, so it is given a filter block of this name instead. */
export const GENERATION = '__generation__'

// Comments, expressions and statements, in which a quoted string may hold what looks like a tag.
const TAG =
  /\{#.*?(?:#\}|$)|\{[{%](?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^"'])*?(?:[%}]\}|(?=["'])(?!"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|$)/gs

export function parse(source: string): { body: Statement[]; hasGeneration: boolean } {
  let hasGeneration = false
  const prepared = source.replace(/\r\n?/g, '\n').replace(TAG, (tag) => {
    if (tag.startsWith('{#')) return tag
    const [, left, end, right] = /^\{%(-?)\s*(end)?generation\s*(-?)%\}$/.exec(tag) ?? []
    // The parser trims around tags without regard to quotes, unless their line breaks are spelled out.
    if (left === undefined)
      return tag.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/gs, (text) =>
        text.replace(/\\.|[\n{]/gs, (each) => ({ '\\\n': '', '\n': '\\n', '{': '\\x7b' })[each] ?? keep(each)),
      )
    hasGeneration = true
    return `{%${left} ${end ? 'endfilter' : `filter ${GENERATION}`} ${right}%}`
  })
  const tokens = withTestsAsFilters(tokenize(prepared, { lstrip_blocks: true, trim_blocks: true }))
  return { body: parseTokens(tokens).body as Statement[], hasGeneration }
}

/** Python keeps the backslash of an escape that it does not know, where the parser would refuse it. */
function keep(escape: string): string {
  return /[\\'"abfnrtvxuUN0-7]/.test(escape[1]!) ? escape : `\\${escape}`
}
