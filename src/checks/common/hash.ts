import { isRecord } from '../../core/values.js'
import type { Hash } from './tables.js'

/** Spreads every bit of a 32-bit number over all of them. No two numbers give the same result. */
export function scramble(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x7feb352d)
  value = Math.imul(value ^ (value >>> 15), 0x846ca68b)
  return value ^ (value >>> 16)
}

const KIND = { text: 1, list: 2, record: 3, bytes: 4, scalar: 5, ids: 6 }

/** Token ids, which hash many times faster than another list. */
export class Ids {
  constructor(readonly list: readonly number[]) {}
}

/** Hashes values by their content: key order does not matter, and `1` is `1n` but not `'1'`. */
export class ValueHash implements Hash {
  a = 0
  b = 0
  c = 0

  /** With `withText` off, all strings count as one, which leaves the shape and the other values. */
  constructor(private readonly withText = true) {}

  /** The result is this object, and holds until the next call. */
  of(value: unknown): Hash {
    this.a = 1
    this.b = 2
    this.c = 3
    this.value(value)
    for (let i = 0; i < 3; i++) this.step(0)
    return this
  }

  private value(value: unknown): void {
    if (typeof value === 'string') this.text(KIND.text, this.withText ? value : '')
    else if (Array.isArray(value)) this.list(value)
    else if (value instanceof Ids) this.ids(value.list)
    else if (value instanceof Uint8Array) this.bytes(value)
    else if (value instanceof ArrayBuffer) this.bytes(new Uint8Array(value))
    else if (value instanceof Map) this.value(Object.fromEntries(value))
    else if (value instanceof Set || ArrayBuffer.isView(value)) this.list(Array.from(value as Iterable<unknown>))
    else if (value instanceof Date) this.text(KIND.scalar, `date ${value.getTime()}`)
    else if (value instanceof URL) this.text(KIND.scalar, value.href)
    else if (isRecord(value)) this.record(value)
    else this.text(KIND.scalar, String((value ?? null) as string))
  }

  private list(items: readonly unknown[]): void {
    this.step(KIND.list)
    this.step(items.length)
    for (const item of items) this.value(item)
  }

  private ids(ids: readonly number[]): void {
    this.step(KIND.ids)
    this.step(ids.length)
    for (let i = 0; i < ids.length; i++) this.step(ids[i]!)
  }

  private record(record: Record<string, unknown>): void {
    this.step(KIND.record)
    for (const key of Object.keys(record).sort()) {
      // Table formats write null where JSON leaves the key out.
      if (record[key] == null) continue
      this.text(KIND.text, key)
      this.value(record[key])
    }
    this.step(0)
  }

  private bytes(bytes: Uint8Array): void {
    this.step(KIND.bytes)
    this.step(bytes.length)
    const [words, whole] = [new DataView(bytes.buffer, bytes.byteOffset, bytes.length), bytes.length & ~3]
    for (let i = 0; i < whole; i += 4) this.step(words.getInt32(i, true))
    for (let i = whole; i < bytes.length; i++) this.step(bytes[i]!)
  }

  private text(kind: number, text: string): void {
    this.step(kind)
    this.step(text.length)
    const even = text.length & ~1
    for (let i = 0; i < even; i += 2) this.step(text.charCodeAt(i) | (text.charCodeAt(i + 1) << 16))
    if (even < text.length) this.step(text.charCodeAt(even))
  }

  // Each step can be undone, so no bit of the state is lost, and two inputs never take one state to the same next one.
  private step(input: number): void {
    const next = scramble(this.a ^ input) + this.c
    this.a = this.b
    this.b = this.c ^ 0x9e3779b9
    this.c = scramble(next)
  }
}
