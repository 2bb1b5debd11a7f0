import { str } from '../../core/python/print.js'
import { Callable, fail, Generator, integerOf, isDict, isFloat, numberOf, typeName } from '../../core/python/values.js'
// What may follow `is`, or be named in `select` and `selectattr`.
import { OPERATORS } from './operators.js'

type Test = (value: unknown, other?: unknown) => unknown

function isSequence(value: unknown): boolean {
  return value === undefined || typeof value === 'string' || Array.isArray(value) || isDict(value)
}

const TESTS = new Map(
  Object.entries<Test>({
    defined: (value) => value !== undefined,
    undefined: (value) => value === undefined,
    none: (value) => value === null,
    true: (value) => value === true,
    false: (value) => value === false,
    boolean: (value) => typeof value === 'boolean',
    string: (value) => typeof value === 'string',
    number: (value) => numberOf(value) !== undefined,
    integer: (value) => typeName(value) === 'int',
    float: isFloat,
    mapping: isDict,
    iterable: (value) => isSequence(value) || value instanceof Generator,
    sequence: isSequence,
    callable: (value) => value instanceof Callable,
    odd: (value) => integerOf(value) % 2 !== 0,
    even: (value) => integerOf(value) % 2 === 0,
    divisibleby: (value, other) => integerOf(value) % integerOf(other) === 0,
    lower: (value) => str(value) === str(value).toLowerCase() && str(value) !== str(value).toUpperCase(),
    upper: (value) => str(value) === str(value).toUpperCase() && str(value) !== str(value).toLowerCase(),
    sameas: (value, other) => value === other,
  }),
)

const ALIASES = [
  ['==', 'eq', 'equalto'],
  ['!=', 'ne'],
  ['<', 'lt', 'lessthan'],
  ['<=', 'le'],
  ['>', 'gt', 'greaterthan'],
  ['>=', 'ge'],
  ['in'],
]
for (const names of ALIASES) for (const name of names) TESTS.set(name, OPERATORS.get(names[0]!)!)

/** One that does not exist fails when it is used, as a template may name it in a branch that is never taken. */
export function testNamed(name: string): Test {
  return TESTS.get(name) ?? (() => fail(`No test named '${name}'.`))
}
