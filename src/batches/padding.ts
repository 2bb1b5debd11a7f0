import type { Feed } from '../core/feed.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'
import { isTrained, paddingMask, type Batch } from './batch.js'
import { traitsOf } from './batches.js'
import { documentStarts } from './documents.js'

export interface PaddingIds {
  padId: number | undefined
  eosId: number | undefined
}

/** In this order: what is given, what the batches were declared with, the tokenizer. */
export function paddingIdsOf(feed: Feed<unknown>, given: Partial<PaddingIds>, tokenizer?: Tokenizer): PaddingIds {
  const traits = traitsOf(feed)
  return {
    padId: given.padId ?? traits.padId ?? tokenizer?.special.pad,
    eosId: given.eosId ?? traits.eosId ?? tokenizer?.special.eos,
  }
}

/** The id that rows are padded with. Trainers that have no pad id use EOS. */
export function fillOf({ padId, eosId }: PaddingIds): number | undefined {
  return padId ?? eosId
}

/** The positions `[start, end)` of a row. */
export type Span = [start: number, end: number]

/**
 * Without a mask, a run of EOS at the end of a row is a document's own and then padding. `with-eos` keeps the first of
 * them, which the loss must fall on. `without-eos` keeps none, so that a text is the same however it was padded.
 */
export type Extent = 'with-eos' | 'without-eos'

/** A span less the filler at its ends. It is `[0, 0]` for a whole row of filler. */
function trim([start, end]: Span, isFiller: (position: number) => boolean): Span {
  while (end > start && isFiller(end - 1)) end--
  while (start < end && isFiller(start)) start++
  return [start, end]
}

/** The values where a mask is set. Without one, those between the runs of `padId`; only before the last, for `right`. */
export function unpadded(
  values: ArrayLike<number>,
  mask: ArrayLike<number> | undefined,
  padId?: number,
  side: 'right' | 'both' = 'both',
): number[] {
  const all = Array.from(values)
  if (mask) return all.filter((_, i) => mask[i] !== 0)
  const [start, end] = trim([0, all.length], (i) => all[i] === padId)
  return all.slice(side === 'right' ? 0 : start, end)
}

export function paddingOf(batch: Batch, known: PaddingIds): RowPadding[] {
  const mask = paddingMask(batch)
  let starts: Set<number>[] | undefined
  return batch.ids.rows.map(
    (_, row) => new RowPadding(batch, row, mask?.rows[row], known, () => (starts ??= documentStarts(batch))[row]!),
  )
}

/** Tells a row's padding from its tokens: by the attention mask, or else by the pad id and an untrained tail. */
export class RowPadding {
  private readonly ids: ArrayLike<number>
  /** What lies between the filler at the ends. */
  private readonly unfilled: Span
  /** Where the run of one id starts that fills the end and is not trained on; the row's length if there is none. */
  private readonly tail: number

  constructor(
    private readonly batch: Batch,
    private readonly row: number,
    private readonly mask: ArrayLike<number> | undefined,
    private readonly known: PaddingIds,
    /** Where the batch says that the row's documents start. */
    readonly starts: () => Set<number>,
  ) {
    const ids = (this.ids = batch.ids.rows[row]!)
    const { length } = ids
    this.unfilled = trim([0, length], (i) => this.isFiller(i))
    let tail = length
    while (!this.mask && tail > 0 && ids[tail - 1] === ids[length - 1] && isTrained(batch, row, tail - 1) === false)
      tail--
    this.tail = length - tail > 1 ? tail : length
  }

  /** The id of the untrained tail. Megatron and torchtitan pad with 0, whatever the tokenizer has. */
  get tailId(): number | undefined {
    return this.ids[this.tail]
  }

  isMasked(position: number): boolean {
    return this.mask?.[position] === 0
  }

  /** Whether the mask leaves a position out. Without a mask, whether it has the id that rows are padded with. */
  isFiller(position: number): boolean {
    return this.mask ? this.isMasked(position) : this.ids[position] === fillOf(this.known)
  }

  /** Whether a position is padding, where the text is taken to be this span unless a mask says otherwise. */
  isOutside([start, end]: Span, position: number): boolean {
    return this.mask ? this.isMasked(position) : position < start || position >= end
  }

  /** The part between the padding. */
  text(extent: Extent): Span {
    const { ids, known, tail } = this
    const [start, end] = this.unfilled
    if (this.mask || end === 0) return [start, end]
    if (extent === 'without-eos') return trim([0, tail], (i) => this.isFiller(i) || ids[i] === known.eosId)
    if (end < ids.length) return [start, end < this.ownEosBefore() ? end + 1 : end]
    return [start, ids[end - 1] === known.eosId ? end : tail || end]
  }

  /** Whether the row has room to spare, as one example to a row leaves. Without a mask, that is more than its own EOS. */
  get isPadded(): boolean {
    const [start, end] = this.text('without-eos')
    return end - start < this.ids.length - (this.mask ? 0 : 2)
  }

  /**
   * For each position, whether it is a `token`, `padding`, or `surplus`: an EOS that is padding, but that the model sees
   * as text, as it is trained on or lies between documents. `opensWithEos`: the row before ended inside a document.
   */
  kinds(opensWithEos: boolean): (position: number) => 'token' | 'surplus' | 'padding' {
    if (this.mask) return (i) => (this.isMasked(i) ? 'padding' : 'token')
    const { ids, batch, row } = this
    const [{ eosId }, fill] = [this.known, fillOf(this.known)]
    const tail = ids[ids.length - 1] === fill ? ids.length : this.tail
    const [first, last] = trim([0, ids.length], (i) => ids[i] === eosId)
    const limit = this.ownEosBefore()
    const isOwnEos = (i: number): boolean =>
      i < limit && (i > 0 ? ids[i - 1] !== fill : opensWithEos && ids[1] !== fill)
    return (i) => {
      if (i < tail && (ids[i] !== fill || isOwnEos(i))) return 'token'
      return ids[i] === eosId && ((i >= first && i < last) || isTrained(batch, row, i)) ? 'surplus' : 'padding'
    }
  }

  /** The text by the ids alone, where any of `padIds` may pad: less a run of one of them at either end. */
  between(padIds: number[]): Span {
    const { ids } = this
    const [from, to] = this.innerRuns([0, ids.length])
    const isPad = (position: number): boolean => padIds.includes(ids[position]!)
    return [isPad(0) ? from : 0, isPad(ids.length - 1) ? to : ids.length]
  }

  /** Padding at either end of what the attention mask takes for text, and the text without it. */
  attended(): { position: number; text: Span } | undefined {
    if (!this.mask) return undefined
    const { ids, batch, row } = this
    const { padId, eosId } = this.known
    const [[start, end], starts] = [this.unfilled, this.starts()]
    const [from, to] = this.innerRuns([start, end])
    function isPadding(first: number, length: number): boolean {
      const isMasked = isTrained(batch, row, first + length - 1) === false
      // One EOS ends the text, a trainer may append another, and an empty document has one too.
      if (ids[first] === eosId) return length > (isMasked && first === start ? 1 : 2)
      if (ids[first] === padId) return length > 1 || (first > start && ids[first - 1] === eosId)
      return ids[first] === 0 && length > 3 && isMasked
    }
    const textEnd = ids[to] === eosId ? to + 1 : to
    // Padding that the batch states as a document of its own is seen by no other.
    const isLeft = from < end && !starts.has(from) && isPadding(start, from - start)
    const isRight = to < end && !starts.has(to) && !starts.has(textEnd) && isPadding(to, end - to)
    if (!isLeft && !isRight) return undefined
    return { position: isLeft ? start : textEnd, text: [isLeft ? from : start, isRight ? textEnd : end] }
  }

  /**
   * Where pad and EOS share an id, the first of a run after a document is its EOS: in `40 41 2 2 2`, three are tokens.
   * That holds up to this position. A last run that the batch states as a segment of its own is all padding.
   */
  private ownEosBefore(): number {
    const [, end] = this.unfilled
    if (fillOf(this.known) !== this.known.eosId) return 0
    return this.starts().has(end) ? end : this.ids.length
  }

  /** A span less the run of one id that it starts with, and the one that it ends with. */
  private innerRuns([start, end]: Span): Span {
    let [from, to] = [start, end]
    while (from < end && this.ids[from] === this.ids[start]) from++
    while (to > from && this.ids[to - 1] === this.ids[end - 1]) to--
    return [from, to]
  }
}
