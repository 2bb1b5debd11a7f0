import { paddingMask, type Batch } from './batch.js'

export interface PaddingIds {
  padId: number | undefined
  eosId: number | undefined
}

export interface RowCounts {
  positions: number
  /** Positions that are not padding. */
  real: number
  /** EOS tokens among the real ones. */
  eos: number
}

/**
 * Tells real tokens from padding, row after row: by the attention mask, or else by the pad id. Where pad and EOS share
 * an id, the first of a run after a document is that document's EOS: in `40 41 2 2 2`, three tokens are real.
 */
export class PaddingCounter {
  /** Whether the row before ended inside a document, whose EOS may then open this row. */
  private openDocument = false

  constructor(private readonly ids: PaddingIds) {}

  /** What tells padding in this batch, in words. Undefined if nothing does, and then every position counts as real. */
  basis(batch: Batch): string | undefined {
    const padId = this.padId(batch)
    return (
      paddingMask(batch)?.name ??
      (padId === undefined ? undefined : `the ${padId === this.ids.eosId ? 'runs of EOS' : 'pad'} id ${padId}`)
    )
  }

  count(batch: Batch): RowCounts[] {
    const mask = paddingMask(batch)
    const padId = this.padId(batch)
    const { eosId } = this.ids
    return batch.ids.rows.map((ids, row) => {
      const attended = mask?.rows[row]
      const counts = { positions: ids.length, real: 0, eos: 0 }
      for (let i = 0; i < ids.length; i++) {
        const endsDocument = i > 0 ? ids[i - 1] !== padId : this.openDocument && ids[1] !== padId
        if (attended ? attended[i] === 0 : ids[i] === padId && !(padId === eosId && endsDocument)) continue
        counts.real++
        if (ids[i] === eosId) counts.eos++
      }
      this.openDocument = ids[ids.length - 1] !== padId
      return counts
    })
  }

  /** A tokenizer without a pad token, such as GPT-2's, is padded with EOS. */
  private padId(batch: Batch): number | undefined {
    return batch.padId ?? this.ids.padId ?? this.ids.eosId
  }
}
