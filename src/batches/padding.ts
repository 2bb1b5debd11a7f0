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

export interface RowCounts {
  positions: number
  /** Positions that are not padding. */
  real: number
  /** Positions that the model sees as text: the real ones, and runs of EOS that are trained on or lie between documents. */
  text: number
  /** EOS tokens among those. */
  eos: number
  /** EOS tokens among their labels. A document that was shifted before packing has its EOS only there. */
  eosLabels: number
}

/** Where the run of one id starts that fills the end of a row and is not trained on; the row's length if there is none. */
export function untrainedTail(batch: Batch, row: number): number {
  const ids = batch.ids.rows[row]!
  let start = ids.length
  while (start > 0 && ids[start - 1] === ids[ids.length - 1] && isTrained(batch, row, start - 1) === false) start--
  return ids.length - start > 1 ? start : ids.length
}

/**
 * Tells real tokens from padding, row after row: by the attention mask, or else by the pad id and an untrained tail.
 * Where pad and EOS share an id, the first of a run after a document is its EOS: in `40 41 2 2 2`, three are real.
 */
export class PaddingCounter {
  /** Whether the row before ended inside a document, whose EOS may then open this row. */
  private openDocument = false

  constructor(private readonly ids: PaddingIds) {}

  /** What tells padding in this batch, in words. Undefined if nothing does. */
  basis(batch: Batch): string | undefined {
    const padId = fillOf(this.ids)
    const byId = padId === undefined ? undefined : `the ${padId === this.ids.eosId ? 'runs of EOS' : 'pad'} id ${padId}`
    const hasOtherTail = (): boolean =>
      batch.ids.rows.some((ids, row) => (ids[untrainedTail(batch, row)] ?? padId) !== padId)
    return paddingMask(batch)?.name ?? (hasOtherTail() ? 'the untrained ends of rows' : byId)
  }

  count(batch: Batch): RowCounts[] {
    const mask = paddingMask(batch)
    const padId = fillOf(this.ids)
    const { eosId } = this.ids
    const starts = mask || padId !== eosId ? undefined : documentStarts(batch)
    return batch.ids.rows.map((ids, row) => {
      const attended = mask?.rows[row]
      const labels = batch.convention === 'shifted' ? batch.labels?.rows[row] : undefined
      const tail = ids[ids.length - 1] === padId ? ids.length : untrainedTail(batch, row)
      let [first, last] = [0, ids.length - 1]
      while (ids[first] === eosId && first <= last) first++
      while (ids[last] === eosId && last >= 0) last--

      // A run that the batch states as a segment of its own is all padding.
      const padding = starts?.[row]!.has(last + 1) ? last + 1 : ids.length

      const counts = { positions: ids.length, real: 0, text: 0, eos: 0, eosLabels: 0 }
      for (let i = 0; i < ids.length; i++) {
        const isEos = ids[i] === eosId
        const endsDocument =
          isEos && i < padding && (i > 0 ? ids[i - 1] !== padId : this.openDocument && ids[1] !== padId)
        const real = attended ? attended[i] !== 0 : i < tail && (ids[i] !== padId || endsDocument)
        if (real) counts.real++
        else if (attended || !isEos || !((i > first && i < last) || isTrained(batch, row, i))) continue
        counts.text++
        if (isEos) counts.eos++
        if (labels && labels[i] === eosId) counts.eosLabels++
      }
      this.openDocument = ids[ids.length - 1] !== padId
      return counts
    })
  }
}

/** EOS tokens, and the tokens that they are a share of. */
export function eosShare({ eos, eosLabels, text }: RowCounts): { count: number; of: number } {
  return { count: eos || eosLabels, of: text }
}

export function addCounts(total: RowCounts, row: RowCounts): RowCounts {
  for (const key of ['positions', 'real', 'text', 'eos', 'eosLabels'] as const) total[key] += row[key]
  return total
}

export function noCounts(): RowCounts {
  return { positions: 0, real: 0, text: 0, eos: 0, eosLabels: 0 }
}

/**
 * The part `[start, end)` of a row between its padding. Without an attention mask, that is runs of the pad id or of
 * EOS at its ends, a document's own EOS included, and an untrained tail.
 */
export function contentSpan(batch: Batch, row: number, { padId, eosId }: PaddingIds): [start: number, end: number] {
  const ids = batch.ids.rows[row]!
  const mask = paddingMask(batch)?.rows[row]
  const isFiller = (i: number): boolean => (mask ? mask[i] === 0 : ids[i] === padId || ids[i] === eosId)
  let [start, end] = [0, mask ? ids.length : untrainedTail(batch, row)]
  while (end > 0 && isFiller(end - 1)) end--
  while (start < end && isFiller(start)) start++
  return [start, end]
}
