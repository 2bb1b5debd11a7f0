import { examplesBehind } from '../../batches/collate.js'
import { documentSpans } from '../../batches/documents.js'
import type { PaddingIds } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'
import type { RunContext } from '../../core/context.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { isPairExample } from '../../formats/example.js'
import { sequenceReader, type ExampleOrBatch, type Sequence } from '../common/sequences.js'

/** One document, without padding. `offset` is where it starts in its row. */
export type UnpaddedDocument = Pick<Sequence, 'location' | 'side' | 'ids' | 'trained' | 'stray' | 'mayEndInPadding'> & {
  offset: number
}

/** What is compared as one: a document, or the two sides of a pair. */
export type Compared = [UnpaddedDocument, ...UnpaddedDocument[]]

/** The items that have rows, which a skipped example has not. */
export async function* readItems(
  feed: Feed<unknown>,
  known: PaddingIds,
  context: RunContext,
): AsyncGenerator<ExampleOrBatch, void> {
  const itemOf = sequenceReader(feed, known)
  for await (const chunk of readForCheck(feed, 'item', context)) {
    for (const entry of chunk) {
      const item = itemOf(entry)
      if (item.rows.length > 0) yield item
    }
  }
}

export function hasMask({ rows }: ExampleOrBatch): boolean {
  return rows[0]!.sequences[0]!.trained !== undefined
}

/** The first item of each side tells whether both hold pairs. */
export function arePaired(firsts: ExampleOrBatch[]): boolean {
  return (
    firsts.every(({ batch }) => batch && holdsPairs(batch)) ||
    firsts.some(
      ({ rows, batch }) => rows[0]?.sequences.length === 2 || (batch && examplesBehind(batch).some(isPairExample)),
    )
  )
}

/** Takes the examples out of one side's items. The sides of a pair may come in two of them. */
export class Unpacker {
  private readonly waiting: UnpaddedDocument[] = []

  constructor(
    private readonly paired: boolean,
    private readonly notes: Set<string>,
  ) {}

  *take(item: ExampleOrBatch): Generator<Compared> {
    if (!hasMask(item)) this.notes.add('One side has neither labels nor a loss mask, so only ids were compared.')
    for (const document of documentsIn(item, this.paired))
      if (this.waiting.push(document) === (this.paired ? 2 : 1)) yield* this.rest()
  }

  *rest(): Generator<Compared> {
    if (this.waiting.length > 0) yield this.waiting.splice(0) as Compared
  }

  async *all(items: AsyncIterable<ExampleOrBatch>, first?: ExampleOrBatch): AsyncGenerator<Compared, void> {
    if (first) yield* this.take(first)
    for await (const item of items) yield* this.take(item)
    yield* this.rest()
  }
}

function* documentsIn(item: ExampleOrBatch, paired: boolean): Generator<UnpaddedDocument> {
  const sequences = item.rows.flatMap((row) => row.sequences)
  // A batch of pairs has all chosen rows first.
  const half = sequences.length / 2
  const ordered =
    paired && item.batch && Number.isInteger(half)
      ? sequences.map((_, i) => sequences[(i >> 1) + (i & 1) * half]!)
      : sequences
  for (const sequence of ordered) {
    const { location, side, ids, trained, end, hidden, stray, mayEndInPadding } = sequence
    for (const [i, [from, to]] of documentSpans(sequence).entries()) {
      if (to <= from) continue
      const until = hidden?.has(to) ? to + 1 : to
      const own = ids.slice(from, until)
      own[0] = hidden?.get(from) ?? own[0]!
      yield {
        location,
        side,
        stray: i === 0 ? stray : undefined,
        mayEndInPadding: mayEndInPadding && to === end,
        offset: from,
        ids: own,
        trained: trained?.slice(from, until),
      }
    }
  }
}
