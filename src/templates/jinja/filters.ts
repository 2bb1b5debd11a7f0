import { joined, spend, visit } from '../../core/python/limits.js'
import { dumps, str } from '../../core/python/print.js'
import {
  bind,
  compare,
  entriesOf,
  equal,
  fail,
  float,
  Generator,
  integerOf,
  isDict,
  isFloat,
  itemsOf,
  lengthOf,
  numberOf,
  truthy,
  tuple,
  typeName,
  type Keywords,
} from '../../core/python/values.js'
import { itemAt, slice } from './access.js'
import { plus } from './operators.js'
import { capitalize, percent, repeat, replace, splitLines, strip } from './strings.js'
import { TEST_FILTER } from './test-arguments.js'
import { testNamed } from './tests.js'

type Filter = (value: unknown, args: unknown[], keywords: Keywords) => unknown

/** A filter whose arguments may also be given by these names. */
function named(names: string, work: (value: unknown, ...args: unknown[]) => unknown): Filter {
  const list = names.split(' ')
  return (value, args, keywords) => work(value, ...bind(args, keywords, ...list))
}

function selecting(keep: boolean, byAttribute: boolean): Filter {
  return (value, args) => {
    const [path, name, other] = byAttribute ? args : [undefined, ...args]
    const test = name === undefined ? truthy : testNamed(str(name))
    return new Generator(truthy(value) ? itemsOf(value).filter((each) => test(itemAt(each, path), other) === keep) : [])
  }
}

function keyOf(value: unknown, caseSensitive: unknown, path?: unknown): unknown {
  spend()
  const key = itemAt(value, path)
  return typeof key === 'string' && !truthy(caseSensitive) ? key.toLowerCase() : key
}

function sorted(value: unknown, reverse: unknown, caseSensitive: unknown, path: unknown): unknown[] {
  const sign = truthy(reverse) ? -1 : 1
  return itemsOf(value).toSorted((a, b) => sign * compare(keyOf(a, caseSensitive, path), keyOf(b, caseSensitive, path)))
}

function pairsOf(value: unknown): unknown[] {
  return isDict(value) ? entriesOf(value).map(tuple) : fail('Can only get item pairs from a mapping.')
}

function parseNumber(value: unknown): number | undefined {
  if (typeof value !== 'string') return numberOf(value)
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value.trim()) ? Number(value) : undefined
}

function needNumber(value: unknown): number {
  return numberOf(value) ?? fail(`'${typeName(value)}' is not a number`)
}

function margin(width: unknown): string {
  return typeof width === 'string' ? width : repeat(' ', width)
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' }

function escape(value: unknown): string {
  return str(value).replace(/[&<>"']/g, (character) => ENTITIES[character]!)
}

const orDefault = named('default_value boolean', (value, otherwise = '', boolean) =>
  value === undefined || (truthy(boolean) && !truthy(value)) ? otherwise : value,
)

const FILTERS = new Map(
  Object.entries<Filter>({
    // transformers' own, in place of Jinja's.
    tojson: named('ensure_ascii indent separators sort_keys', (value, ascii, indent = null, separators, sortKeys) =>
      dumps(value, {
        ascii: truthy(ascii),
        indent: indent === null ? undefined : margin(indent),
        separators: truthy(separators) ? itemsOf(separators).map(str) : undefined,
        sortKeys: truthy(sortKeys),
      }),
    ),
    [TEST_FILTER]: (value, [name, other, negated]) => testNamed(str(name))(value, other) !== negated,
    default: orDefault,
    d: orDefault,
    length: lengthOf,
    count: lengthOf,
    string: str,
    safe: str,
    escape,
    e: escape,
    trim: named('chars', (value, set) => strip(str(value), set)),
    upper: (value) => str(value).toUpperCase(),
    lower: (value) => str(value).toLowerCase(),
    capitalize: (value) => capitalize(str(value)),
    title: (value) => str(value).replace(/[^-\s({[<]+/g, capitalize),
    replace: named('old new count', (value, old, added, count) => replace(str(value), str(old), str(added), count)),
    format: (value, args) => percent(str(value), args),
    indent: named('width first blank', (value, width = 4, first, blank) => {
      const before = margin(width)
      const lines = splitLines(plus(value, '\n') as string).map((line, i) =>
        (i === 0 ? truthy(first) : line !== '' || truthy(blank)) ? before + line : line,
      )
      return joined(lines, '\n')
    }),
    int: named('default', (value, otherwise = 0) => {
      const number = parseNumber(value)
      return number === undefined ? otherwise : Math.trunc(number)
    }),
    float: named('default', (value, otherwise = float(0)) => {
      const number = parseNumber(value)
      return number === undefined ? otherwise : float(number)
    }),
    abs: (value) => (isFloat(value) ? float : Number)(Math.abs(needNumber(value))),
    round: named('precision', (value, precision = 0) => {
      const scale = 10 ** integerOf(precision)
      const scaled = needNumber(value) * scale
      const rounded = Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled)
      return (isFloat(value) ? float : Number)(rounded / scale)
    }),
    list: (value) => [...itemsOf(value)],
    first: (value) => itemsOf(value)[0],
    last: (value) =>
      value instanceof Generator ? fail("'generator' object is not reversible") : itemsOf(value).at(-1),
    reverse: (value) => slice(typeof value === 'string' ? value : itemsOf(value), null, null, -1),
    items: (value) => (value === undefined ? [] : pairsOf(value)),
    join: named('d attribute', (value, between, path) => {
      const pieces = itemsOf(value).map((each) => str(itemAt(each, path)))
      return joined(pieces, str(between))
    }),
    sum: named('attribute start', (value, path, start = 0) =>
      itemsOf(value).reduce((sum, each) => plus(sum, itemAt(each, path)), start),
    ),
    sort: named('reverse case_sensitive attribute', sorted),
    dictsort: named('case_sensitive by reverse', (value, caseSensitive, by, reverse) =>
      sorted(pairsOf(value), reverse, caseSensitive, by === 'value' ? 1 : 0),
    ),
    min: named('case_sensitive attribute', (value, cased, path) => sorted(value, false, cased, path)[0]),
    max: named('case_sensitive attribute', (value, cased, path) => sorted(value, true, cased, path)[0]),
    unique: named('case_sensitive attribute', (value, cased, path) =>
      itemsOf(value).filter(
        (each, i, all) => all.findIndex((other) => equal(keyOf(each, cased, path), keyOf(other, cased, path))) === i,
      ),
    ),
    select: selecting(true, false),
    reject: selecting(false, false),
    selectattr: selecting(true, true),
    rejectattr: selecting(false, true),
    map(value, [name, ...args], keywords) {
      const items = truthy(value) ? itemsOf(value) : []
      if (name !== undefined) return new Generator(items.map((each) => filterNamed(str(name))(each, args, keywords)))
      const found = items.map((each) => itemAt(each, keywords.get('attribute')))
      return new Generator(found.map((each) => (each === undefined ? keywords.get('default') : each)))
    },
  }),
)

/** One that does not exist fails when it is used, as a template may name it in a branch that is never taken. */
export function filterNamed(name: string): Filter {
  const filter = FILTERS.get(name) ?? ((): never => fail(`No filter named '${name}'.`))
  const free = name === 'length' || name === 'count'
  return (value, args, keywords) => {
    if (!free || typeof value === 'string') visit(value instanceof Generator ? value.items : value)
    return filter(value, args, keywords)
  }
}
