import { isTrained, locate, paddingMask, readBatch, type Batch } from '../../batches/batch.js'
import { traitsOf } from '../../batches/batches.js'
import { examplesBehind, isAnyExample } from '../../batches/collate.js'
import { documentStarts } from '../../batches/documents.js'
import type { PaddingIds } from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { isPairExample, type AnyExample, type Example, type Part, type Remark } from '../../prompts/example.js'
import { remarksOn } from '../../prompts/tokenize.js'

/** One row of tokens, from an example or from anyone's batch. */
export interface Sequence {
  location: Location
  /** `chosen` or `rejected`. */
  side?: string
  ids: number[]
  /** Whether the token at a position is predicted. Undefined for a batch with neither labels nor a loss mask. */
  trained: boolean[] | undefined
  /** The tokens `[start, end)` are not padding. */
  start: number
  end: number
  /** Where packed documents start, after the first. */
  documents: number[]
  /** Of a batch: the first position whose loss its ids do not show, because it is padding or its label is another token. */
  stray?: number
  /** Known for examples, and for the batches that `collate` made of them. */
  parts?: Part[]
}

/** An example, or the rows of a batch. */
export interface Item {
  /** Each of these is one row for counting: a single sequence, or the two sides of a pair. */
  rows: { sequences: Sequence[]; remarks: Remark[] }[]
  batch?: Batch
}

export async function* readItems(feed: Feed<unknown>, known: PaddingIds, context: RunContext): AsyncIterable<Item> {
  for await (const chunk of readForCheck(feed, 'item', context)) {
    for (const { value, location } of chunk) {
      if (isAnyExample(value)) {
        // An array's items are numbered as batches until they turn out to be examples.
        const where = location.batch === undefined ? location : { row: location.batch }
        yield {
          rows:
            value.skipped === undefined ? [{ sequences: fromExample(value, where), remarks: remarksOn(value) }] : [],
        }
      } else {
        const batch = readBatch(value, location, traitsOf(feed))
        yield { batch, rows: fromBatch(batch, known) }
      }
    }
  }
}

export function sidesOf(example: AnyExample): [side: string | undefined, example: Example][] {
  return isPairExample(example)
    ? [
        ['chosen', example.chosen],
        ['rejected', example.rejected],
      ]
    : [[undefined, example]]
}

function fromExample(example: AnyExample, location: Location): Sequence[] {
  return sidesOf(example).map(([side, { ids, lossMask, parts }]) => ({
    location,
    side,
    ids,
    trained: lossMask.map(Boolean),
    start: 0,
    end: ids.length,
    documents: [],
    parts,
  }))
}

function fromBatch(batch: Batch, known: PaddingIds): Item['rows'] {
  const mask = paddingMask(batch)
  const starts = documentStarts(batch)
  const behind = examplesBehind(batch.raw) ?? []
  const sides = behind.map(sidesOf)
  const examples = [0, 1].flatMap((side) => sides.flatMap((each) => each[side]?.[1] ?? []))
  const shifted = batch.labels !== undefined && batch.convention === 'shifted'
  const hasLoss = batch.labels !== undefined || batch.lossMasks.length > 0

  return batch.ids.rows.map((values, row) => {
    const ids = Array.from(values)
    let [start, end] = mask
      ? attended(mask.rows[row]!)
      : unpadded(ids, batch.padId ?? known.padId ?? known.eosId, known.eosId)
    const trained = hasLoss ? ids.map((_, i) => isTrained(batch, row, i) === true) : undefined
    if (shifted) {
      // The label at i is the token at i + 1, also where the inputs have ended or a new document has begun.
      const labels = batch.labels!.rows[row]!
      if (trained![end - 1] && labels[end - 1] !== ids[end]) end++
      trained!.forEach((counts, i) => counts && (ids[i + 1] = labels[i]!))
      trained!.unshift(false)
      trained!.length = ids.length
    }

    const example = examples[row]
    const offset =
      example &&
      [start, 0, ids.length - example.ids.length].find((at) => example.ids.every((id, i) => ids[at + i] === id))
    const parts =
      offset === undefined
        ? undefined
        : example!.parts.map((part) => ({ ...part, start: part.start + offset, end: part.end + offset }))
    if (offset !== undefined && !mask) [start, end] = [offset, offset + example!.ids.length]
    const documents = [...starts[row]!].filter((at) => at > start && at < end).sort((a, b) => a - b)
    const labels = shifted ? undefined : batch.labels?.rows[row]
    const stray = trained?.findIndex(
      (counts, i) => counts && i > 0 && (i < start || i >= end || (labels?.[i] ?? ids[i]) !== ids[i]),
    )
    const sequence = {
      location: locate(batch, row),
      ids,
      trained,
      start,
      end,
      documents,
      parts,
      stray: stray === -1 ? undefined : stray,
    }
    return { sequences: [sequence], remarks: behind[row] ? remarksOn(behind[row]) : [] }
  })
}

function attended(mask: ArrayLike<number>): [number, number] {
  const values = Array.from(mask)
  return [Math.max(0, values.findIndex(Boolean)), values.findLastIndex(Boolean) + 1]
}

/** Where pad is EOS, the first of the last run is the real one. */
function unpadded(ids: number[], padId: number | undefined, eosId: number | undefined): [number, number] {
  const [first, last] = [ids.findIndex((id) => id !== padId), ids.findLastIndex((id) => id !== padId)]
  return first === -1 ? [0, 0] : [first, Math.min(ids.length, last + (padId === eosId ? 2 : 1))]
}
