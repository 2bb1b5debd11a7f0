import { str } from '../../core/python/print.js'
import {
  Callable,
  entriesOf,
  fail,
  float,
  isDict,
  itemsOf,
  NO_KEYWORDS,
  truthy,
  tuple,
  typeName,
  type Keywords,
} from '../../core/python/values.js'
import { attribute, item, slice } from './access.js'
import { filterNamed } from './filters.js'
import { OPERATORS } from './operators.js'
import type { Scope } from './scope.js'
import type { Argument, Call, Expression } from './syntax.js'
import { testNamed } from './tests.js'

export type Evaluate = (scope: Scope) => unknown

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
)
const MUTATORS = /\.(append|extend|insert|pop|remove|update|setdefault|clear|sort|reverse)$/

/** How the template spells a value, for an error. */
function spell(node: Expression): string {
  if (node.type === 'Identifier') return node.value
  if (node.type !== 'MemberExpression') return 'a value'
  const { object, property, computed } = node
  const isName = property.type === (computed ? 'StringLiteral' : 'Identifier')
  return `${spell(object)}${isName ? `.${property.value}` : '[…]'}`
}

function defined(node: Expression): Evaluate {
  const value = expression(node)
  return (scope) => {
    const result = value(scope)
    return result === undefined ? fail(`'${spell(node)}' is undefined`) : result
  }
}

export function expression(node: Expression): Evaluate {
  switch (node.type) {
    case 'StringLiteral':
    case 'IntegerLiteral':
    case 'FloatLiteral': {
      const value = node.type === 'FloatLiteral' ? float(node.value) : node.value
      return () => value
    }
    case 'Identifier': {
      const name = node.value
      const constant = CONSTANTS.get(name)
      return constant === undefined ? (scope) => scope.get(name) : () => constant
    }
    case 'ArrayLiteral':
    case 'TupleLiteral': {
      const items = node.value.map(expression)
      const list = (scope: Scope): unknown[] => items.map((each) => each(scope))
      return node.type === 'ArrayLiteral' ? list : (scope) => tuple(list(scope))
    }
    case 'ObjectLiteral': {
      const pairs = Array.from(node.value, ([key, value]) => [expression(key), expression(value)] as const)
      return (scope) => new Map(pairs.map(([key, value]) => [key(scope), value(scope)]))
    }
    case 'MemberExpression': {
      const { property, computed } = node
      const object = defined(node.object)
      if (property.type === 'SliceExpression') {
        const [from, to, by] = [property.start, property.stop, property.step].map((each) => each && expression(each))
        return (scope) => slice(object(scope), from?.(scope), to?.(scope), by?.(scope))
      }
      if (!computed && property.type === 'Identifier') return (scope) => attribute(object(scope), property.value)
      const key = expression(property)
      return (scope) => item(object(scope), key(scope))
    }
    case 'CallExpression':
      return call(node)
    case 'BinaryExpression':
      return binary(node.operator.value, node.left, node.right)
    case 'UnaryExpression': {
      if (node.operator.value !== 'not')
        return binary(node.operator.value, { type: 'IntegerLiteral', value: 0 }, node.argument)
      const argument = expression(node.argument)
      return (scope) => !truthy(argument(scope))
    }
    case 'FilterExpression':
      return filtered(expression(node.operand), node.filter)
    case 'TestExpression': {
      const [operand, test, negate] = [expression(node.operand), testNamed(node.test.value), node.negate]
      return (scope) => test(operand(scope)) !== negate
    }
    case 'SelectExpression': {
      const [test, value] = [expression(node.test), expression(node.lhs)]
      return (scope) => (truthy(test(scope)) ? value(scope) : undefined)
    }
    case 'Ternary': {
      const [test, yes, no] = [expression(node.condition), expression(node.trueExpr), expression(node.falseExpr)]
      return (scope) => (truthy(test(scope)) ? yes(scope) : no(scope))
    }
    default:
      throw new SyntaxError(`${(node as Expression).type} is not supported.`)
  }
}

function binary(sign: string, leftNode: Expression, rightNode: Expression): Evaluate {
  const operand = /^[-+*/<>]/.test(sign) ? defined : expression
  const [left, right] = [operand(leftNode), operand(rightNode)]
  if (sign === 'and' || sign === 'or') {
    const settles = sign === 'or'
    return (scope) => {
      const value = left(scope)
      return truthy(value) === settles ? value : right(scope)
    }
  }
  const operator = OPERATORS.get(sign)
  if (!operator) throw new SyntaxError(`The operator ${sign} is not supported.`)
  return (scope) => operator(left(scope), right(scope))
}

function argumentsOf(nodes: Argument[]): (scope: Scope) => [unknown[], Keywords] {
  const steps = nodes.map((node) => {
    if (node.type === 'KeywordArgumentExpression') return { node, value: expression(node.value) }
    const spreads = node.type === 'SpreadExpression' || node.type === 'KeywordSpreadExpression'
    return { node, value: expression(spreads ? node.argument : node) }
  })
  return (scope) => {
    let args: unknown[] = []
    let keywords: Map<string, unknown> | undefined
    for (const { node, value } of steps) {
      const result = value(scope)
      if (node.type === 'KeywordArgumentExpression') (keywords ??= new Map()).set(node.key.value, result)
      else if (node.type === 'SpreadExpression') args = args.concat(itemsOf(result))
      else if (node.type !== 'KeywordSpreadExpression') args.push(result)
      else if (!isDict(result)) fail(`argument after ** must be a mapping, not ${typeName(result)}`)
      else for (const [key, each] of entriesOf(result)) (keywords ??= new Map()).set(str(key), each)
    }
    return [args, keywords ?? NO_KEYWORDS]
  }
}

/** `caller` is the body of a `{% call %}` block. */
export function call({ callee, args }: Call, caller?: Evaluate): Evaluate {
  const [target, given, name] = [expression(callee), argumentsOf(args), spell(callee)]
  const problem = MUTATORS.test(name) ? 'cannot be called: a template may not change a list or a dict' : 'is undefined'
  return (scope) => {
    const callable = target(scope)
    if (!(callable instanceof Callable))
      return fail(`'${name}' ${callable === undefined ? problem : 'is not callable'}`)
    const [values, keywords] = given(scope)
    return callable.call(values, caller ? new Map([...keywords, ['caller', caller(scope)]]) : keywords)
  }
}

export function filtered(operand: Evaluate, node: Expression): Evaluate {
  const [name, args] = node.type === 'CallExpression' ? [node.callee, node.args] : [node, []]
  if (name.type !== 'Identifier') throw new SyntaxError('A filter must be a name.')
  const [filter, given] = [filterNamed(name.value), argumentsOf(args)]
  return (scope) => {
    const value = operand(scope)
    const [values, keywords] = given(scope)
    return filter(value, values, keywords)
  }
}
