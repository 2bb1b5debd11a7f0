import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Counted } from './overlaps.js'
import type { Reading, ReadSide } from './reading.js'
import { isOfShard, keep, SHARD_ROW, tokenRowReader, type TokenRow } from './token-rows.js'

export type SideRow = TokenRow & Counted

/** So many of one id at the end of a row are padding, whatever the id. */
const LEAST_PADDING = 4
const NARROWEST_WINDOW = 16

/** One of the two sides, as it is read for its tokens. */
export class TokenSide implements ReadSide {
  rows = 0
  documents = 0
  size = 0
  unit = 'sequence'
  /** What was read and is not yet dealt with. */
  waiting: SideRow[] = []
  private readonly fillers = new Set<number>()
  private readonly rowsIn: (entry: Entry<unknown>) => TokenRow[]

  constructor(readonly reading: Reading) {
    this.rowsIn = tokenRowReader(reading)
  }

  async advance(): Promise<boolean> {
    const { feed, groups } = this.reading.options
    const entries = await this.reading.next()
    for (const entry of entries ?? []) {
      for (const row of this.rowsIn(entry)) {
        this.dropFiller(row)
        if (row.ids.length === 0) continue
        this.waiting.push({ ...row, index: this.rows++, group: groups?.add(entry) })
        this.documents += row.starts.length + 1
        this.size += row.ids.length
      }
    }
    if (!entries && this.size === 0)
      throw new InputError(`There is nothing to compare: no token but padding came from ${feed.description}.`)
    return entries !== undefined
  }

  /** Of the waiting rows, if they were cut from a stream: nearly all are as long, and start and end as it happens. */
  windowWidth(): number | undefined {
    const { waiting } = this
    if (waiting.some(isOfShard)) return SHARD_ROW
    const longest = waiting.reduce((most, { ids }) => Math.max(most, ids.length), 0)
    const full = waiting.filter(({ ids }) => ids.length >= longest - 1).length
    const isCut = full > 1 && full >= 0.75 * (waiting.length - 1) && this.sharedEnds().length === 0
    return isCut && longest >= NARROWEST_WINDOW ? longest : undefined
  }

  /** The ids that the waiting rows show to stand around documents, such as padding, BOS and EOS. */
  delimiters(): number[] {
    return [...this.fillers, ...this.sharedEnds()]
  }

  /** The id that ends each of the waiting rows, and is nowhere else in them. */
  soleEnd(): number | undefined {
    const end = this.waiting[0]?.ids.at(-1)
    const isSole = this.waiting.every(({ ids }) => ids.indexOf(end!) === ids.length - 1)
    return isSole && this.waiting.length > 1 ? end : undefined
  }

  private sharedEnds(): number[] {
    const { waiting } = this
    return [0, -1].flatMap((end) => {
      const id = waiting[0]?.ids.at(end)
      return waiting.length > 1 && waiting.every(({ ids }) => ids.at(end) === id) ? [id!] : []
    })
  }

  /** One of the run stays, as it may be the row's own EOS. */
  private dropFiller(row: TokenRow): void {
    const { ids } = row
    const first = ids.findIndex((id) => id !== ids[0])
    const last = ids.findLastIndex((id) => id !== ids.at(-1))
    const [before, after] = (first === -1 ? [ids.length] : [first, ids.length - 1 - last]).map(
      (n) => n >= LEAST_PADDING,
    )
    if (before) this.fillers.add(ids[0]!)
    if (after) this.fillers.add(ids.at(-1)!)
    if (first === -1 && before) keep(row, 0, 0)
    else if (before || after) keep(row, before ? first - 1 : 0, after ? last + 2 : ids.length)
  }
}
