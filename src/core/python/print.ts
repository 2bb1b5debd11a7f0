import { checkCharacters, joined, spend, startCounting } from './limits.js'
import { compare, entriesOf, fail, isDict, isFloat, numberOf, Tuple, typeName } from './values.js'

/** Python's `str`. */
export function str(value: unknown): string {
  if (typeof value === 'string') return value
  return value === undefined ? '' : repr(value)
}

/** The same for a cell of a row, outside any render. A missing one is `None`. */
export function asPythonPrints(cell: unknown): string {
  startCounting()
  return str(cell ?? null)
}

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\', ' ': ' ' }

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, '0')
}

export function repr(value: unknown): string {
  spend()
  if (typeof value === 'string') {
    const mark = value.includes("'") && !value.includes('"') ? '"' : "'"
    const escaped = value.replace(/[\\\p{C}\p{Z}]/gu, (character) => {
      const code = character.codePointAt(0)!
      const long = code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`
      return ESCAPES[character] ?? (code > 0xff ? long : `\\x${hex(code, 2)}`)
    })
    return mark + escaped.replaceAll(mark, `\\${mark}`) + mark
  }
  if (value === null) return 'None'
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  if (numberOf(value) !== undefined) return showNumber(value)
  if (Array.isArray(value)) {
    const inside = joined(value.map(repr), ', ')
    return value instanceof Tuple ? `(${inside}${value.length === 1 ? ',' : ''})` : `[${inside}]`
  }
  if (!isDict(value)) return value === undefined ? 'Undefined' : '<object>'
  const pairs = entriesOf(value).map(([key, item]) => `${repr(key)}: ${repr(item)}`)
  return `{${joined(pairs, ', ')}}`
}

function showNumber(value: unknown): string {
  if (typeof value === 'bigint') return String(value)
  const number = numberOf(value)!
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'nan' : number > 0 ? 'inf' : '-inf'
  const size = Math.abs(number)
  // A larger integer is read as a bigint, so a number of that size was a float.
  if (!isFloat(value) && size < 1e16) return String(number)
  if (size >= 1e16 || (size < 1e-4 && size > 0)) return number.toExponential().replace(/(?<=e[+-])\d$/, '0$&')
  return Number.isInteger(number) ? `${number}.0` : String(number)
}

export interface JsonStyle {
  ascii: boolean
  indent: string | undefined
  separators: readonly string[] | undefined
  sortKeys: boolean
}

/** Python's `json.dumps`. */
export function dumps(root: unknown, { ascii, indent, separators, sortKeys }: JsonStyle): string {
  const [comma = ',', colon = ': '] = separators ?? [indent === undefined ? ', ' : ',']
  function write(value: unknown, margin: string): string {
    spend()
    if (typeof value === 'string') {
      const json = JSON.stringify(value)
      return ascii ? json.replace(/[\x7F-\uFFFF]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`) : json
    }
    if (value === null || typeof value === 'boolean') return String(value)
    const number = numberOf(value)
    if (number !== undefined) return Number.isFinite(number) ? showNumber(value) : String(number)
    const inner = margin + (indent ?? '')
    checkCharacters(inner.length)
    const wrap = (open: string, items: string[], close: string): string =>
      items.length === 0 ? open + close : open + inner + joined(items, comma + inner) + margin + close
    if (Array.isArray(value)) {
      const items = value.map((item) => write(item, inner))
      return wrap('[', items, ']')
    }
    if (!isDict(value)) return fail(`Object of type ${typeName(value)} is not JSON serializable`)
    const entries = entriesOf(value)
    if (sortKeys) entries.sort(([a], [b]) => compare(a, b))
    const pairs = entries.map(
      ([key, item]) => write(typeof key === 'string' ? key : write(key, ''), '') + colon + write(item, inner),
    )
    return wrap('{', pairs, '}')
  }
  return write(root, indent === undefined ? '' : '\n')
}

const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

/** In local time, with English names. */
export function strftime(format: string, date: Date): string {
  const [year, month, day, hour] = [date.getFullYear(), date.getMonth(), date.getDate(), date.getHours()]
  const numbers: Record<string, number> = {
    Y: year,
    y: year % 100,
    m: month + 1,
    d: day,
    H: hour,
    I: hour % 12 || 12,
    M: date.getMinutes(),
    S: date.getSeconds(),
  }
  const words: Record<string, string> = {
    B: MONTHS[month]!,
    b: MONTHS[month]!.slice(0, 3),
    A: DAYS[date.getDay()]!,
    a: DAYS[date.getDay()]!.slice(0, 3),
    p: hour < 12 ? 'AM' : 'PM',
    e: String(day).padStart(2),
    Z: '',
    z: '',
    '%': '%',
  }
  return format.replace(/%(-?)([a-z%])/gi, (whole, bare: string, code: string) => {
    if (code === 'F' || code === 'T') return strftime(code === 'F' ? '%Y-%m-%d' : '%H:%M:%S', date)
    if (code in numbers) return String(numbers[code]).padStart(bare ? 0 : 2, '0')
    return words[code] ?? fail(`strftime_now does not know ${whole}`)
  })
}
