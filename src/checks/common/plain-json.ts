import { isRecord } from '../../core/values.js'

/** A copy that holds only JSON's types. */
export function plainJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value)
  if (Array.isArray(value)) return value.map(plainJson)
  if (!isRecord(value)) return value ?? null
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, plainJson(each)]))
}
