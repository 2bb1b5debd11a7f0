import type { Location } from '../../core/location.js'
import { ValueHash } from './hash.js'
import { HashTable, Locations, Numbers } from './tables.js'

/** Remembers the first answer to each prompt, and its row, in a few bytes. */
export class FirstAnswers {
  private readonly hash = new ValueHash()
  private readonly firstRows = new HashTable()
  private readonly locations = new Locations()
  private readonly answers = new Numbers()

  /** Returns the first row with this prompt, if its answer is another. */
  add(prompt: unknown, answer: unknown, location: Location): Location | undefined {
    const row = this.locations.add(location)
    this.answers.set(row, this.hash.of(answer).a)
    const first = this.firstRows.add(this.hash.of(prompt), row)
    return this.answers.get(first) === this.answers.get(row) ? undefined : this.locations.get(first)
  }
}
