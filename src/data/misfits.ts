import type { RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { isInputError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { transform } from '../core/feed.js'
import { needWhole } from '../core/part.js'

const MISFIT: RowFault = {
  code: 'schema',
  what: 'without the shape of the others',
  dropsRow: true,
  cause:
    'A step failed on these rows and left a null or an error, or they come from another source. A trainer stops at the first.',
  fix: 'Mend or drop them.',
}

/** If so many rows fail before any is read, the reader or its options are wrong, and not the rows. */
const MOST_AT_START = 1000

/** Rows that parse, but are no document, conversation, pair or question. They throw, unless the context `flagsMisfits`. */
export class Misfits {
  private first: unknown
  private count = 0
  private hasFit = false

  constructor(private readonly context: RunContext) {}

  /** Null for a row that was flagged. */
  read<T>({ location }: Entry<unknown>, read: () => T): T | null {
    try {
      const made = read()
      this.hasFit = true
      return made
    } catch (error) {
      if (!this.context.flagsMisfits || !isInputError(error)) throw error
      this.first ??= error
      if (++this.count === MOST_AT_START) this.end()
      const { evidence } = error.split()
      this.context.faults.add(MISFIT, location, () => ({
        note: error.problem,
        ...(evidence && { evidence: { row: evidence } }),
      }))
      return null
    }
  }

  /** Call however the reading ends: if no row was of the shape, the first says best why. */
  end(): void {
    if (!this.first || this.hasFit) return
    needWhole(this.context, 'no row of a part has the shape of the others')
    throw this.first
  }
}

/** Makes an item of each row. */
export async function* readEach<T>(
  rows: Chunks<unknown>,
  context: RunContext,
  read: (entry: Entry<unknown>) => Entry<T> | undefined,
): Chunks<T> {
  const misfits = new Misfits(context)
  try {
    yield* transform(rows, context.flagsMisfits ? (entry) => misfits.read(entry, () => read(entry)) ?? undefined : read)
  } finally {
    misfits.end()
  }
}
