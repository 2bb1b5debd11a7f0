import { withColumns, type RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import type { Groups } from '../../data/groups.js'
import { ComparedPart, type By } from '../common/compared-part.js'

export interface ReadingOptions {
  feed: Feed<unknown>
  by: By | undefined
  /** `by` was given for both sides, so its columns do not concern a side that has none. */
  byIsShared: boolean
  /** Of the subject. */
  groups?: Groups
}

/** The one reading of a side, which lets its first entry be seen before it is known how to compare it. */
export class Reading {
  readonly part: ComparedPart
  private readonly chunks: AsyncIterator<Entry<unknown>[]>
  private readonly own: RunContext
  private seen: Entry<unknown>[] | undefined

  constructor(
    readonly options: ReadingOptions,
    private readonly context: RunContext,
  ) {
    this.part = new ComparedPart(options.by)
    const groupBy = options.groups && context.groupBy
    this.own = withColumns({ ...context, groupBy, progress: { done: 0, unit: 'row' } }, this.part.columns)
    this.chunks = readForCheck(options.feed, 'row', this.own)[Symbol.asyncIterator]()
  }

  /** A feed that has none throws. */
  async first(): Promise<Entry<unknown>> {
    while (!this.seen?.length) this.seen = await this.next()
    return this.seen[0]!
  }

  /** Undefined at the end. */
  async next(): Promise<Entry<unknown>[] | undefined> {
    const { seen } = this
    this.seen = undefined
    if (seen) return seen
    const next = await this.chunks.next()
    Object.assign(this.context.progress, this.own.progress)
    return next.done ? undefined : next.value
  }

  async close(): Promise<void> {
    await this.chunks.return?.()
  }
}

/** What text and tokens have in common, as one of the two sides. */
export interface ReadSide {
  readonly reading: Reading
  rows: number
  unit: string
  /** In characters or tokens. */
  size: number
  /** Reads a few more rows. False at the end. */
  advance(): Promise<boolean>
}

/** Reads whichever side is behind until one ends. That one is the smaller, and is now all read. */
export async function readInStep<Side extends ReadSide>(
  one: Side,
  other: Side,
): Promise<[smaller: Side, larger: Side]> {
  for (;;) {
    const [behind, ahead] = other.size <= one.size ? [other, one] : [one, other]
    if (!(await behind.advance())) return [behind, ahead]
  }
}
