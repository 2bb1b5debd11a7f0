import { checkCharacters, checkItems, visit } from '../../core/python/limits.js'
import { str } from '../../core/python/print.js'
import {
  compare,
  equal,
  fail,
  float,
  Generator,
  integerOf,
  isDict,
  isFloat,
  itemsOf,
  lookUp,
  numberOf,
  Tuple,
  typeName,
} from '../../core/python/values.js'
import { percent, repeat } from './strings.js'

type Operator = (a: unknown, b: unknown) => unknown

function arithmetic(sign: string, work: (x: number, y: number) => number): Operator {
  return (a, b) => {
    const [x, y] = [numberOf(a), numberOf(b)]
    if (x === undefined || y === undefined)
      return fail(`unsupported operand type(s) for ${sign}: '${typeName(a)}' and '${typeName(b)}'`)
    if (y === 0 && ['/', '//', '%'].includes(sign)) fail('division by zero')
    return sign === '/' || isFloat(a) || isFloat(b) ? float(work(x, y)) : work(x, y)
  }
}

const add = arithmetic('+', (x, y) => x + y)
const multiply = arithmetic('*', (x, y) => x * y)
const remainder = arithmetic('%', (x, y) => x - Math.floor(x / y) * y)

function concatenate(a: string, b: string): string {
  checkCharacters(a.length + b.length)
  return a + b
}

export function plus(a: unknown, b: unknown): unknown {
  if (typeof a === 'string')
    return typeof b === 'string' ? concatenate(a, b) : fail(`can only concatenate str (not "${typeName(b)}") to str`)
  if (!Array.isArray(a) || !Array.isArray(b)) return add(a, b)
  checkItems(a.length + b.length)
  return visit(a.concat(b))
}

function times(a: unknown, b: unknown): unknown {
  if (typeof b === 'string' || Array.isArray(b)) [a, b] = [b, a]
  if (typeof a === 'string') return repeat(a, b)
  if (!Array.isArray(a)) return multiply(a, b)
  const list: unknown[] = a
  const length = list.length * Math.max(0, integerOf(b))
  checkItems(length)
  return visit(Array.from({ length }, (_, i) => list[i % list.length]))
}

function isIn(value: unknown, holder: unknown): boolean {
  if (typeof holder === 'string') {
    if (typeof value === 'string') return visit(holder).includes(value)
    return fail(`'in <string>' requires string as left operand, not ${typeName(value)}`)
  }
  if (Array.isArray(holder) || holder instanceof Generator)
    return visit(itemsOf(holder)).some((each) => equal(value, each))
  if (isDict(holder)) return lookUp(holder, value) !== undefined
  return holder === undefined ? false : fail(`argument of type '${typeName(holder)}' is not iterable`)
}

export const OPERATORS = new Map(
  Object.entries<Operator>({
    '+': plus,
    '-': arithmetic('-', (x, y) => x - y),
    '*': times,
    '/': arithmetic('/', (x, y) => x / y),
    '//': arithmetic('//', (x, y) => Math.floor(x / y)),
    '**': arithmetic('**', (x, y) => x ** y),
    '%': (a, b) => (typeof a === 'string' ? percent(a, b instanceof Tuple ? b : [b]) : remainder(a, b)),
    '~': (a, b) => concatenate(str(a), str(b)),
    '==': equal,
    '!=': (a, b) => !equal(a, b),
    '<': (a, b) => compare(a, b) < 0,
    '<=': (a, b) => compare(a, b) <= 0,
    '>': (a, b) => compare(a, b) > 0,
    '>=': (a, b) => compare(a, b) >= 0,
    in: isIn,
    'not in': (a, b) => !isIn(a, b),
  }),
)
