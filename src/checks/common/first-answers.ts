import type { RowFault } from '../../core/faults.js'
import type { Location } from '../../core/location.js'
import type { Clash } from '../check.js'
import { ValueHash } from './hash.js'
import { hashIn, HashTable, Locations, Numbers } from './tables.js'

/** Remembers the first answer to each prompt, and its row, in a few bytes. */
export class FirstAnswers {
  private readonly hash = new ValueHash()
  private readonly firstRows = new HashTable()
  private readonly locations = new Locations()
  private readonly answers = new Numbers()

  /** `fault` is that of a row whose answer is another than the first. */
  constructor(private readonly fault: RowFault) {}

  keyOf(prompt: unknown, answer: unknown): number[] {
    const said = this.hash.of(answer).a
    const { a, b, c } = this.hash.of(prompt)
    return [a, b, c, said]
  }

  readonly compare = (key: ArrayLike<number>, location: Location): Clash | undefined => {
    const row = this.locations.add(location)
    this.answers.set(row, key[3]!)
    const first = this.firstRows.add(hashIn(key), row)
    if (this.answers.get(first) === this.answers.get(row)) return undefined
    return { fault: this.fault, earlier: this.locations.get(first) }
  }
}
