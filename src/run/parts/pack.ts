import { deserialize, serialize } from 'node:v8'
import { Tally, type Tallied } from '../../core/tally.js'

const TALLY = '\0tally'

/** The data in a result, as bytes. Functions and classes are lost, but for that of a `Tally`. With `redact`, so is evidence. */
export function pack(result: unknown, redact: boolean | undefined): Uint8Array {
  const fieldsOf = (value: object): object =>
    mapFields(value, (each, key) => (redact && key === 'evidence' ? undefined : copy(each)))
  const copy = copier((value) => (value instanceof Tally ? { [TALLY]: fieldsOf(value) } : fieldsOf(value)))
  return serialize(copy(result))
}

export function unpack(bytes: Uint8Array): unknown {
  const copy = copier((value) => (TALLY in value ? new Tally().merge(value[TALLY] as Tallied) : mapFields(value, copy)))
  return copy(deserialize(bytes))
}

function copier(ofObject: (value: object) => unknown): (value: unknown) => unknown {
  return function copy(value): unknown {
    if (typeof value === 'function') return undefined
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || value instanceof Date) return value
    if (Array.isArray(value)) return value.map(copy)
    if (value instanceof Set) return value
    if (value instanceof Map) return new Map(Array.from(value, ([key, each]) => [key, copy(each)]))
    return ofObject(value)
  }
}

function mapFields(value: object, change: (value: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, change(each, key)]))
}
