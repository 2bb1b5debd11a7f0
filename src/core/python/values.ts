// Python's values in JavaScript's: `undefined` is Jinja's Undefined, `null` is None, and a dict is a plain object, or
// a Map where the template made it. Only own properties are ever read, and only a `Callable` is ever called.
import { TemplateError } from './error.js'
import { checkItems, spend } from './limits.js'

export type Keywords = ReadonlyMap<string, unknown>
export type Dict = Map<unknown, unknown> | Record<string, unknown>

export const NO_KEYWORDS: Keywords = new Map()

export class Callable {
  constructor(readonly call: (args: unknown[], keywords: Keywords) => unknown) {}
}

/** A float without a fraction, which prints as `1.0`. */
class WholeFloat {
  constructor(readonly value: number) {}
}

export class Namespace {
  constructor(readonly fields: Map<unknown, unknown>) {}
}

export class Loop {
  index = 0
  constructor(readonly items: readonly unknown[]) {}
}

export class Tuple extends Array<unknown> {}

/** What `map` and `select` give. It can be gone through, but is no list: it has no length, and is true even if empty. */
export class Generator {
  constructor(readonly items: readonly unknown[]) {}
}

export function tuple(items: readonly unknown[]): Tuple {
  return Tuple.from(items)
}

export function fail(message: string): never {
  throw new TemplateError(message)
}

export function float(value: number): number | WholeFloat {
  return Number.isInteger(value) ? new WholeFloat(value) : value
}

export function isFloat(value: unknown): boolean {
  return value instanceof WholeFloat || (typeof value === 'number' && !Number.isInteger(value))
}

/** Undefined for what Python does not count as a number. */
export function numberOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value
  if (typeof value === 'boolean' || typeof value === 'bigint') return Number(value)
  return value instanceof WholeFloat ? value.value : undefined
}

export function integerOf(value: unknown): number {
  return (isFloat(value) ? undefined : numberOf(value)) ?? fail(`'${typeName(value)}' is not an integer`)
}

export function isDict(value: unknown): value is Dict {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false
  return !(
    value instanceof WholeFloat ||
    value instanceof Namespace ||
    value instanceof Loop ||
    value instanceof Generator ||
    value instanceof Callable
  )
}

export function lookUp(dict: Dict, key: unknown): unknown {
  if (dict instanceof Map) return dict.get(key)
  return typeof key === 'string' && Object.hasOwn(dict, key) ? dict[key] : undefined
}

export function entriesOf(dict: Dict): [unknown, unknown][] {
  const entries = dict instanceof Map ? [...dict] : Object.entries(dict).filter(([, value]) => value !== undefined)
  spend(entries.length / 4)
  return entries
}

export function typeName(value: unknown): string {
  if (value === undefined) return 'Undefined'
  if (value === null) return 'NoneType'
  if (typeof value === 'string') return 'str'
  if (typeof value === 'boolean') return 'bool'
  if (numberOf(value) !== undefined) return isFloat(value) ? 'float' : 'int'
  if (Array.isArray(value)) return value instanceof Tuple ? 'tuple' : 'list'
  if (value instanceof Generator) return 'generator'
  return isDict(value) ? 'dict' : 'object'
}

export function truthy(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value)
  if (Array.isArray(value)) return value.length > 0
  if (value instanceof WholeFloat) return value.value !== 0
  return !isDict(value) || entriesOf(value).length > 0
}

/** A text as something to index by code points. */
export function pointsOf(text: string): string | string[] {
  if (!/[\uD800-\uDBFF]/.test(text)) return text
  spend(text.length / 64)
  return Array.from(text)
}

export function itemsOf(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value
  if (value === undefined) return []
  if (value instanceof Generator) return value.items
  if (isDict(value)) return entriesOf(value).map(([key]) => key)
  if (typeof value !== 'string') return fail(`'${typeName(value)}' object is not iterable`)
  checkItems(value.length)
  spend(value.length / 8)
  return Array.from(value)
}

export function lengthOf(value: unknown): number {
  if (typeof value === 'string') return pointsOf(value).length
  if (value === undefined || Array.isArray(value) || isDict(value)) return itemsOf(value).length
  return fail(`object of type '${typeName(value)}' has no len()`)
}

export function equal(a: unknown, b: unknown): boolean {
  if (typeof a === 'string') {
    if (a.length > 1024) spend(a.length / 1024)
    return a === b
  }
  if (a === b) return true
  spend()
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]))
  if (isDict(a) && isDict(b)) {
    const entries = entriesOf(a)
    return entries.length === entriesOf(b).length && entries.every(([key, item]) => equal(item, lookUp(b, key)))
  }
  return numberOf(a) !== undefined && numberOf(a) === numberOf(b)
}

/** Below 0 if `a` comes first. */
export function compare(a: unknown, b: unknown): number {
  const [x, y] = [numberOf(a), numberOf(b)]
  if (x !== undefined && y !== undefined) return x - y
  if (typeof a === 'string' && typeof b === 'string') return equal(a, b) ? 0 : a < b ? -1 : 1
  if (!Array.isArray(a) || !Array.isArray(b)) return fail(`'${typeName(a)}' and '${typeName(b)}' cannot be ordered`)
  const at = a.findIndex((item, i) => i < b.length && !equal(item, b[i]))
  return at === -1 ? a.length - b.length : compare(a[at], b[at])
}

/** A call's arguments in the order of its parameters, whether they came by position or by name. */
export function bind(args: unknown[], keywords: Keywords, ...names: string[]): unknown[] {
  if (keywords.size === 0) return args
  for (const name of keywords.keys()) if (!names.includes(name)) fail(`unexpected keyword argument '${name}'`)
  return names.map((name, i) => (i < args.length ? args[i] : keywords.get(name)))
}
