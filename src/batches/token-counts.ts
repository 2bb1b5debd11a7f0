import { paddingMask, type Batch } from './batch.js'
import { fillOf, paddingOf, type PaddingIds } from './padding.js'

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

/** Counts the tokens and the padding of a feed's batches, in their order. */
export class TokenCounter {
  /** Whether the row before ended inside a document, whose EOS may then open this row. */
  private openDocument = false

  constructor(private readonly known: PaddingIds) {}

  /** What tells padding in this batch, in words. Undefined if nothing does. */
  basis(batch: Batch): string | undefined {
    const padId = fillOf(this.known)
    const byId =
      padId === undefined ? undefined : `the ${padId === this.known.eosId ? 'runs of EOS' : 'pad'} id ${padId}`
    const hasOtherTail = (): boolean => paddingOf(batch, this.known).some(({ tailId = padId }) => tailId !== padId)
    return paddingMask(batch)?.name ?? (hasOtherTail() ? 'the untrained ends of rows' : byId)
  }

  count(batch: Batch): RowCounts[] {
    const { eosId } = this.known
    return paddingOf(batch, this.known).map((padding, row) => {
      const ids = batch.ids.rows[row]!
      const labels = batch.convention === 'shifted' ? batch.labels?.rows[row] : undefined
      const kindAt = padding.kinds(this.openDocument)
      const counts = { ...noCounts(), positions: ids.length }
      for (let i = 0; i < ids.length; i++) {
        const kind = kindAt(i)
        if (kind === 'padding') continue
        if (kind === 'token') counts.real++
        counts.text++
        if (ids[i] === eosId) counts.eos++
        if (labels && labels[i] === eosId) counts.eosLabels++
      }
      this.openDocument = ids[ids.length - 1] !== fillOf(this.known)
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
