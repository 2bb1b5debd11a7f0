/** An object with named fields: not null, an array or a typed array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value)
}

/** Whether an object or function has a method of this name. */
export function hasMethod(value: unknown, name: PropertyKey): boolean {
  const holder = (typeof value === 'object' && value !== null) || typeof value === 'function'
  return holder && typeof (value as Record<PropertyKey, unknown>)[name] === 'function'
}

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return hasMethod(value, 'then')
}

export function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  return hasMethod(value, Symbol.iterator) || hasMethod(value, Symbol.asyncIterator)
}

/** A deep copy of arrays, typed arrays, maps and plain objects. An instance of another class may have private state, so it is left to `other`. */
export function copyData<T>(value: T, other = (instance: Record<string, unknown>): unknown => instance): T {
  if (Array.isArray(value)) return value.map((item: unknown) => copyData(item, other)) as T
  if (ArrayBuffer.isView(value)) return 'length' in value ? (Uint8Array.prototype.slice.call(value) as T) : value
  if (!isRecord(value)) return value
  if (value instanceof Map) return new Map(copyData([...value], other)) as T
  const prototype: unknown = Object.getPrototypeOf(value)
  const isPlain = !prototype || !Object.getPrototypeOf(prototype)
  return (isPlain ? Object.fromEntries(copyData(Object.entries(value), other)) : other(value)) as T
}

/** About how many bytes a value takes. */
export function sizeOf(value: unknown): number {
  if (ArrayBuffer.isView(value)) return value.byteLength + 200
  if (typeof value === 'string') return value.length
  const parts: unknown[] = Array.isArray(value) ? value : isRecord(value) ? Object.values(value) : []
  return parts.reduce((sum: number, part) => sum + sizeOf(part), 8)
}

/** What sort of value this is, for a message. It never shows text, so it is safe under `redact`. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined || typeof value === 'boolean') return String(value)
  if (typeof value === 'number' || typeof value === 'bigint') return 'a number'
  if (isPromise(value)) return 'a promise (is an await missing?)'
  if (Array.isArray(value)) return value.length === 0 ? 'an empty array' : 'an array'
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`
}

/** JSON for a message or a name. Unlike `JSON.stringify` it takes a bigint. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) => (typeof each === 'bigint' ? String(each) : each)) ?? 'undefined'
}

/** Runs `work` once, when it is first needed. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined
  return () => (result ??= work())
}
