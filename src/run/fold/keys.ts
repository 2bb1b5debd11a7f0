import { indexInSource, type Location } from '../../core/location.js'
import type { Compared } from './folding.js'

/** The calls of `compare` in one part of a file, as plain data. */
export interface PartKeys {
  /** For each call: its line or row, `nth`, `isFlagged`, its group's index or -1, the length of its key, and that key. */
  numbers: Int32Array
  groups: string[]
  /** Whether the file's rows are known by their lines. */
  hasLines: boolean
}

const FIELDS = 5

export class KeyRecorder {
  private numbers = new Int32Array(0)
  private length = 0
  private readonly groups = new Map<string, number>()
  private hasLines = false

  readonly add = ({ key, location, group, nth, isFlagged }: Compared): undefined => {
    if (this.length + FIELDS + key.length > this.numbers.length) {
      const larger = new Int32Array(2 * (this.length + FIELDS + key.length))
      larger.set(this.numbers)
      this.numbers = larger
    }
    if (group !== undefined && !this.groups.has(group)) this.groups.set(group, this.groups.size)
    const { numbers } = this
    numbers[this.length++] = indexInSource(location)!
    numbers[this.length++] = nth
    numbers[this.length++] = Number(isFlagged)
    numbers[this.length++] = group === undefined ? -1 : this.groups.get(group)!
    numbers[this.length++] = key.length
    for (let i = 0; i < key.length; i++) numbers[this.length++] = key[i]!
    this.hasLines = location.line !== undefined
  }

  finish(): PartKeys {
    return { numbers: this.numbers.slice(0, this.length), groups: [...this.groups.keys()], hasLines: this.hasLines }
  }
}

/** The key that `visit` gets holds only until the next call. */
export function eachKey(
  { numbers, groups, hasLines }: PartKeys,
  file: string,
  visit: (compared: Omit<Compared, 'describe'>) => void,
): void {
  const key: number[] = []
  let location: Location = {}
  for (let at = 0; at < numbers.length; at += FIELDS + key.length) {
    const nth = numbers[at + 1]!
    if (nth === 0) location = hasLines ? { file, line: numbers[at]! } : { file, row: numbers[at]! }
    const [group, length] = [numbers[at + 3]!, numbers[at + 4]!]
    if (key.length !== length) key.length = length
    for (let i = 0; i < length; i++) key[i] = numbers[at + FIELDS + i]!
    visit({ key, location, nth, isFlagged: numbers[at + 2] === 1, group: group === -1 ? undefined : groups[group] })
  }
}
