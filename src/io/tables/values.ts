import { quote } from '../../core/quote.js'
import type { Row } from '../columns.js'
import { ensure, Unreadable } from '../damage.js'
import { parseJson } from '../text/json-value.js'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export function toText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch (error) {
    throw error instanceof TypeError ? new Unreadable('This row holds text that is not valid UTF-8.') : error
  }
}

/** A copy, so that a value that is kept does not keep a whole page alive. */
export function toBytes(bytes: Uint8Array): Uint8Array {
  return new Uint8Array(bytes)
}

export function toInteger(value: number | bigint): number | bigint {
  const number = Number(value)
  return Number.isSafeInteger(number) ? number : value
}

export function toUuid(bytes: Uint8Array): string {
  return Buffer.from(bytes)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

/** Every digit, as text: `1.50`. */
export function toDecimal(unscaled: bigint, scale: number): string {
  ensure(Math.abs(scale) <= 1000, 'A decimal has an impossible scale.')
  if (scale <= 0) return String(unscaled * 10n ** BigInt(-scale))
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** ISO 8601 text for a count of 10^-digits seconds since 1970. A `Date` would lose what is below a millisecond. */
export function toTimestamp(count: bigint, digits: number, isUtc: boolean): string {
  const perSecond = 10n ** BigInt(digits)
  const part = ((count % perSecond) + perSecond) % perSecond
  const date = new Date(Number((count - part) / perSecond) * 1000)
  if (Number.isNaN(date.getTime()))
    throw new Unreadable('This row holds a date over 270,000 years from now.', 'Check the unit of its column.')
  const fraction = part === 0n ? '' : `.${String(part).padStart(digits, '0').replace(/0+$/, '')}`
  return `${date.toISOString().slice(0, -5)}${fraction}${isUtc ? 'Z' : ''}`
}

export function toDate(days: number): string {
  return toTimestamp(BigInt(days) * 86_400n, 0, false).split('T')[0]!
}

export function toTime(count: bigint, digits: number): string {
  return toTimestamp(count, digits, false).split('T')[1]!
}

/** Makes plain objects with these fields. */
export function recordMaker(names: string[]): (valueOf: (field: number) => unknown) => Row {
  const seen = new Set<string>()
  const twice = names.find((name) => seen.size === seen.add(name).size)
  if (twice !== undefined)
    throw new Unreadable('Two columns or fields have the same name.', 'Rename one.', `The name is ${quote(twice)}.`)
  // Assigning to `__proto__` would drop the value.
  if (seen.has('__proto__')) return (valueOf) => Object.fromEntries(names.map((name, i) => [name, valueOf(i)]))
  return (valueOf) => {
    const record: Row = {}
    for (let i = 0; i < names.length; i++) record[names[i]!] = valueOf(i)
    return record
  }
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const WITH_NULL = Symbol.for('vitest-llm-data.struct-with-null')

/** Marks an object below a row, if it has a null. Not enumerably, so that it stays plain data. */
export function asStruct(record: Row): Row {
  for (const key in record) if (record[key] === null) return Object.defineProperty(record, WITH_NULL, { value: true })
  return record
}

/** In a struct, a null may stand for a key that was absent. In JSON it was written. */
export function isStructWithNull(value: object): boolean {
  return WITH_NULL in value
}

/** The value of a JSON column, as `datasets` gives it. */
export function fromJsonText(text: unknown): unknown {
  try {
    return parseJson(text as string)
  } catch {
    throw new Unreadable(
      'This row holds text that is not JSON in a column of the type JSON.',
      'Write it with json.dumps, or make the column text.',
      `It is ${quote(text as string)}.`,
    )
  }
}

export function unsupportedType(type: string, field: string): Unreadable {
  return new Unreadable(
    `A column has the type ${type}, which cannot be read.`,
    'Cast it to another type, or drop it.',
    `It is ${quote(field)}.`,
  )
}
