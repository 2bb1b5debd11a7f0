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

/** What sort of value this is, for a message. It never shows text, so it is safe under `redact`. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined || typeof value === 'boolean') return String(value)
  if (typeof value === 'number' || typeof value === 'bigint') return 'a number'
  if (isPromise(value)) return 'a promise (is an await missing?)'
  if (Array.isArray(value)) return value.length === 0 ? 'an empty array' : 'an array'
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`
}
