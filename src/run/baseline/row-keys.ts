import { hash } from 'node:crypto'
import { firstWhere } from '../../core/bisect.js'
import { indexInSource, type Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'

/** pandas writes these, and numbers them anew when a table is sorted. */
const INDEX_COLUMNS = new Set(['Unnamed: 0', '__index_level_0__'])

/** JSON with sorted keys and without null fields, which tables write where JSON leaves a key out. */
function canonical(value: unknown): string {
  if (typeof value === 'bigint') return String(value)
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value) ?? 'null'
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`
  if (value instanceof Map) return canonical(Object.fromEntries(value))
  if (!isRecord(value) || value instanceof Set) return `[${Array.from(value as Iterable<unknown>, canonical).join()}]`
  const keys = Object.keys(value).filter((key) => value[key] != null && !INDEX_COLUMNS.has(key))
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)
    .join()}}`
}

/** What stands for a row in a baseline. Users have stored these, so it must never change. */
function keyOfRow(value: unknown): string {
  return hash('sha256', canonical(typeof value === 'string' ? { text: value } : value)).slice(0, 16)
}

/** A row's index in its source, whether it is known, and the two halves of its key. */
const FIELDS = 4

interface Seen {
  numbers: Uint32Array
  count: number
}

/** The key of every row that was read, by its place, in 16 to 32 bytes each. */
export class RowKeys {
  private readonly files = new Map<string, Seen>()
  private readonly inMemory = new Map<object, Seen>()

  /** `isKnown` is asked once for each row, however often it is read, and its answer is returned. */
  add(location: Location, source: object, value: unknown, isKnown: (key: string) => boolean): boolean {
    const index = indexInSource(location)!
    const sources: Map<string | object, Seen> = location.file === undefined ? this.inMemory : this.files
    let seen = sources.get(location.file ?? source)
    if (!seen) sources.set(location.file ?? source, (seen = { numbers: new Uint32Array(FIELDS), count: 0 }))
    if (seen.count > 0 && index <= seen.numbers[(seen.count - 1) * FIELDS]!) return find(seen, index)?.[1] === 1

    if (seen.count * FIELDS === seen.numbers.length) {
      const larger = new Uint32Array(2 * seen.numbers.length)
      larger.set(seen.numbers)
      seen.numbers = larger
    }
    const key = keyOfRow(value)
    const known = isKnown(key)
    const halves = [Number.parseInt(key.slice(0, 8), 16), Number.parseInt(key.slice(8), 16)]
    seen.numbers.set([index, Number(known), ...halves], seen.count++ * FIELDS)
    return known
  }

  /** Undefined for a place that is no row of a source, and where it could be one of several sources in memory. */
  get(location: Location): string | undefined {
    const [only, another] = this.inMemory.values()
    const seen = location.file === undefined ? (another ? undefined : only) : this.files.get(location.file)
    const index = indexInSource(location)
    const found = seen && index !== undefined ? find(seen, index) : undefined
    return found && Array.from(found.subarray(2), (half) => half.toString(16).padStart(8, '0')).join('')
  }
}

function find({ numbers, count }: Seen, index: number): Uint32Array | undefined {
  const at = firstWhere(0, count, (each) => numbers[each * FIELDS]! >= index)
  return at < count && numbers[at * FIELDS] === index ? numbers.subarray(at * FIELDS, (at + 1) * FIELDS) : undefined
}
