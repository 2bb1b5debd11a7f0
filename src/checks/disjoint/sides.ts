import { withColumns, type RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import type { Groups } from '../../data/groups.js'
import { ComparedPart, type By } from '../common/compared-part.js'
import { textsOf, type Item } from '../common/passages.js'

export interface SideOptions {
  feed: Feed<unknown>
  by: By | undefined
  /** `by` was given for both sides, so its columns do not concern a corpus. */
  byIsShared: boolean
}

/** One of the two sides, as it is read. */
export class Side {
  rows = 0
  /** Rows that gave no text. */
  leftOut = 0
  characters = 0
  unit = 'document'
  /** What was read and is not yet dealt with. */
  waiting: Item[] = []
  private readonly examples: ComparedPart
  private readonly chunks: AsyncIterator<Entry<unknown>[]>
  private readonly own: RunContext

  constructor(
    readonly options: SideOptions,
    private readonly context: RunContext,
    private readonly groups?: Groups,
  ) {
    this.examples = new ComparedPart(options.by)
    const groupBy = groups && context.groupBy
    this.own = withColumns({ ...context, groupBy, progress: { done: 0, unit: 'row' } }, this.examples.columns)
    this.chunks = readForCheck(options.feed, 'row', this.own)[Symbol.asyncIterator]()
  }

  /** Reads a few more rows into `waiting`. False at the end. */
  async advance(): Promise<boolean> {
    const next = await this.chunks.next()
    Object.assign(this.context.progress, this.own.progress)
    if (!next.done) for (const entry of next.value) this.take(entry)
    else if (this.leftOut === this.rows) {
      throw new InputError(`There is nothing to compare: no row of ${this.options.feed.description} gives any text.`, {
        fix: 'Name the column that holds the text in by.',
      })
    }
    return !next.done
  }

  async close(): Promise<void> {
    await this.chunks.return?.()
  }

  private take(entry: Entry<unknown>): void {
    const { examples } = this
    const isDocument = typeof entry.value === 'string'
    if (!isDocument) this.unit = 'row'
    const example = isDocument && this.options.byIsShared && examples.columns ? entry.value : examples.of(entry)
    const group = this.groups?.add(entry)
    const item: Item = { index: this.rows++, location: entry.location, group, isDocument, passages: [] }
    for (const found of textsOf(example, examples.columns, examples.by !== undefined)) {
      if (!/[\p{L}\p{N}]/u.test(found.text)) continue
      item.passages.push({ item, ...found })
      this.characters += found.text.length
    }
    if (item.passages.length > 0) this.waiting.push(item)
    else this.leftOut++
  }
}

/** Reads whichever side is behind until one ends. That one is the smaller, and is now all in `waiting`. */
export async function readInStep(one: Side, other: Side): Promise<[smaller: Side, larger: Side]> {
  for (;;) {
    const [behind, ahead] = other.characters <= one.characters ? [other, one] : [one, other]
    if (!(await behind.advance())) return [behind, ahead]
  }
}
