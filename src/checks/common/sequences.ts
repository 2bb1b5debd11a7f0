import { readBatch, type Batch } from '../../batches/batch.js'
import { traitsOf } from '../../batches/batches.js'
import type { PaddingIds } from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { asRowLocation, type Location } from '../../core/location.js'
import { isAnyExample, remarksOn, sidesOf, type AnyExample, type Part, type Remark } from '../../formats/example.js'
import { fromBatch } from './batch-rows.js'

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
  /** Where a document that was shifted before packing ends, its last label hides the next one's first token. */
  hidden?: Map<number, number>
  /** Whether a length limit may have cut the last document. */
  mayBeCut?: boolean
  /** Where pad is EOS and no mask tells them apart: whether the last token, which is not trained, may be padding. */
  mayEndInPadding?: boolean
  /** Of a batch: the first position whose loss its ids do not show, because it is padding or its label is another token. */
  stray?: number
  /** The positions of padding that the attention mask takes for text. */
  attendedPadding?: number[]
  /** Known for examples, and for the batches that `collate` made of them. */
  parts?: Part[]
}

/** An example, or the rows of a batch. */
export interface ExampleOrBatch {
  /** Each of these is one row for counting: a single sequence, or the two sides of a pair. */
  rows: { sequences: Sequence[]; remarks: Remark[] }[]
  batch?: Batch
}

const MOST_ROUNDED = 256

/** Reads the entries of one feed, in their order. */
export function sequenceReader(feed: Feed<unknown>, known: PaddingIds): (entry: Entry<unknown>) => ExampleOrBatch {
  let rounding = MOST_ROUNDED
  let whole: Batch | undefined
  return (entry) => {
    const { value, location } = entry
    if (isAnyExample(value)) {
      const row = { sequences: fromExample(value, asRowLocation(location)), remarks: remarksOn(value) }
      return { rows: value.skipped === undefined ? [row] : [] }
    }
    whole = readBatch(entry, traitsOf(feed), whole)
    const batch = whole.decoder ?? whole
    const width = batch.ids.rows[0]?.length || rounding
    rounding = Math.min(rounding, width & -width)
    return { batch, rows: fromBatch(batch, known, rounding) }
  }
}

/** Where every row was refused, that is the verdict. Where all were merely skipped, there is none. */
export function refuseNothing(tokens: number, feed: Feed<unknown>, { faults }: RunContext): void {
  const reasons = faults.findings()
  if (tokens > 0 || reasons.some(({ severity }) => severity === 'error')) return
  throw new InputError(
    `There is nothing to check: no token came from ${feed.description}.${reasons.map(({ summary }) => ` ${summary}.`).join('')}`,
  )
}

function asFlags(mask: number[]): boolean[] {
  const flags = Array<boolean>(mask.length).fill(false)
  for (let i = 0; i < mask.length; i++) if (mask[i]) flags[i] = true
  return flags
}

function fromExample(example: AnyExample, location: Location): Sequence[] {
  return sidesOf(example).map(([side, { ids, lossMask, parts }]) => ({
    location,
    side,
    ids,
    trained: asFlags(lossMask),
    start: 0,
    end: ids.length,
    documents: [],
    mayBeCut: true,
    parts,
  }))
}
