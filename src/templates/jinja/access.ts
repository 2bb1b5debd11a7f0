import { visit } from '../../core/python/limits.js'
import {
  Callable,
  entriesOf,
  equal,
  fail,
  integerOf,
  isDict,
  Loop,
  lookUp,
  Namespace,
  pointsOf,
  tuple,
  typeName,
  type Dict,
} from '../../core/python/values.js'
import { STRING_METHODS } from './strings.js'

const DICT_METHODS = new Map(
  Object.entries<(dict: Dict, args: unknown[]) => unknown>({
    get(dict, args) {
      const value = lookUp(dict, args[0])
      return value !== undefined ? value : args.length > 1 ? args[1] : null
    },
    items: (dict) => entriesOf(dict).map(tuple),
    keys: (dict) => entriesOf(dict).map(([key]) => key),
    values: (dict) => entriesOf(dict).map(([, value]) => value),
    copy: (dict) => dict,
  }),
)

const LOOP_FIELDS = new Map(
  Object.entries<(loop: Loop) => unknown>({
    index: ({ index }) => index + 1,
    index0: ({ index }) => index,
    revindex: ({ index, items }) => items.length - index,
    revindex0: ({ index, items }) => items.length - index - 1,
    first: ({ index }) => index === 0,
    last: ({ index, items }) => index === items.length - 1,
    length: ({ items }) => items.length,
    previtem: ({ index, items }) => items[index - 1],
    nextitem: ({ index, items }) => items[index + 1],
    cycle: ({ index }) => new Callable((args) => args[index % args.length]),
  }),
)

/** `value.name`. As in Python, a dict's method wins over its key. */
export function attribute(value: unknown, name: string): unknown {
  if (value instanceof Loop) return LOOP_FIELDS.get(name)?.(value)
  if (value instanceof Namespace) return value.fields.get(name)
  if (typeof value === 'string') {
    const method = STRING_METHODS.get(name)
    return method && new Callable((args, keywords) => visit(method(visit(value), args, keywords)))
  }
  if (Array.isArray(value)) {
    if (name === 'count') return new Callable(([wanted]) => visit(value).filter((each) => equal(each, wanted)).length)
    return name === 'index' ? new Callable(([wanted]) => indexIn(value, wanted)) : undefined
  }
  if (!isDict(value)) return undefined
  const method = DICT_METHODS.get(name)
  return method ? new Callable((args) => method(value, args)) : lookUp(value, name)
}

function indexIn(list: unknown[], wanted: unknown): number {
  const index = visit(list).findIndex((each) => equal(each, wanted))
  return index === -1 ? fail('the value is not in the list') : index
}

/** `value[key]`, where the key wins. */
export function item(value: unknown, key: unknown): unknown {
  if (typeof key === 'number' && Number.isInteger(key)) {
    if (Array.isArray(value)) return value.at(key)
    if (typeof value === 'string') return pointsOf(visit(value)).at(key)
  }
  const found = isDict(value) ? lookUp(value, key) : undefined
  return found === undefined && typeof key === 'string' ? attribute(value, key) : found
}

/** What filters take as `attribute`: keys with dots between them. */
export function itemAt(value: unknown, path: unknown): unknown {
  if (typeof path !== 'string') return path === undefined || path === null ? value : item(value, path)
  return path.split('.').reduce((inner, key) => item(inner, /^\d+$/.test(key) ? Number(key) : key), value)
}

export function slice(value: unknown, from: unknown, to: unknown, by: unknown): unknown {
  if (typeof value !== 'string' && !Array.isArray(value)) return fail(`'${typeName(value)}' object cannot be sliced`)
  const items: string | unknown[] = typeof value === 'string' ? pointsOf(visit(value)) : visit(value)
  const step = integerOf(by ?? 1) || fail('slice step cannot be zero')
  const [low, high] = step > 0 ? [0, items.length] : [-1, items.length - 1]
  const place = (bound: unknown, otherwise: number): number => {
    if (bound === undefined || bound === null) return otherwise
    const index = integerOf(bound)
    return Math.min(Math.max(index < 0 ? index + items.length : index, low), high)
  }
  const [start, end] = [place(from, step > 0 ? low : high), place(to, step > 0 ? high : low)]
  if (step === 1 && items === value) return items.slice(start, end)
  const picked: unknown[] = []
  for (let i = start; step > 0 ? i < end : i > end; i += step) picked.push(items[i])
  return typeof value === 'string' ? visit(picked).join('') : picked
}
