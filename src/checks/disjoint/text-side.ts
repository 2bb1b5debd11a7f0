import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { textsOf, type Item } from '../common/passages.js'
import type { Reading, ReadSide } from './reading.js'

/** The rows of an entry that holds tokens, each as its texts. */
export type Decode = (entry: Entry<unknown>) => Promise<{ location: Location; texts: string[] }[]>

/** One of the two sides, as it is read for its text. */
export class TextSide implements ReadSide {
  rows = 0
  /** Rows that gave no text. */
  leftOut = 0
  size = 0
  unit: string
  /** What was read and is not yet dealt with. */
  waiting: Item[] = []

  constructor(
    readonly reading: Reading,
    private readonly decode?: Decode,
  ) {
    this.unit = decode ? 'sequence' : 'document'
  }

  async advance(): Promise<boolean> {
    const entries = await this.reading.next()
    for (const entry of entries ?? []) {
      if (!this.decode) this.take(entry)
      else for (const { location, texts } of await this.decode(entry)) this.add({ ...entry, location }, texts, true)
    }
    if (!entries && this.leftOut === this.rows) {
      const { description } = this.reading.options.feed
      throw new InputError(`There is nothing to compare: no row of ${description} gives any text.`, {
        fix: 'Name the column that holds the text in by.',
      })
    }
    return entries !== undefined
  }

  private take(entry: Entry<unknown>): void {
    const { part, options } = this.reading
    const isDocument = typeof entry.value === 'string'
    if (!isDocument) this.unit = 'row'
    this.add(entry, isDocument && options.byIsShared && part.columns ? entry.value : part.of(entry), isDocument)
  }

  private add(entry: Entry<unknown>, example: unknown, isDocument: boolean): void {
    const { part, options } = this.reading
    const group = options.groups?.add(entry)
    const item: Item = { index: this.rows++, location: entry.location, group, isDocument, passages: [] }
    for (const found of textsOf(example, part.columns, part.by !== undefined)) {
      if (!/[\p{L}\p{N}]/u.test(found.text)) continue
      item.passages.push({ item, ...found })
      this.size += found.text.length
    }
    if (item.passages.length > 0) this.waiting.push(item)
    else this.leftOut++
  }
}
