// Which positions of a batch are what, and what its labels ask for.
import { isTrained, paddingMask, type Batch } from '../../batches/batch.js'
import { startsWithin } from '../../batches/documents.js'
import { startsAfterEos } from '../../batches/ends.js'
import { fillOf, paddingOf, type PaddingIds, type RowPadding } from '../../batches/padding.js'

export interface KnownIds extends PaddingIds {
  bosId: number | undefined
  /** Ids that stand for a picture or a sound. */
  placeholders: readonly number[]
  eosEndsDocument: boolean
}

/** Positions in one row. */
export interface RowLayout {
  real: number[]
  /** The real ones again, by packed document. */
  documents: number[][]
  padding: number[]
}

export interface Layout {
  batch: Batch
  known: KnownIds
  rows: RowLayout[]
  /** The half that logits belong to: the decoder's, or else the batch itself. */
  output: Batch
  /** Its real positions. */
  outputRows: number[][]
  /** The label at `i` is the token at `i + offset`, by what the labels hold. */
  offset: number
  /** The labels are for tokens that the inputs hide, as for BERT. */
  isMasked: boolean
}

/** Without a pad id, a shorter run may be text. */
const LEAST_RUN = 4

export function layoutOf(batch: Batch, known: KnownIds): Layout {
  const paddings = paddingOf(batch, known)
  const leads = batch.ids.rows.map((ids) => Array.from(ids).findIndex((id) => id !== ids[0]))
  const mask = paddingMask(batch)
  const rows = paddings.map((padding, row): RowLayout => {
    const all = positionsOf(batch, row)
    const isMarked = all.some((i) => padding.isMasked(i))
    const start = isMarked ? 0 : unmarkedLead(batch, row, leads, known, padding)
    const end = isMarked ? all.length : ((mask && padding.attended()?.text) || padding.text('with-eos'))[1]
    const isReal = (i: number): boolean => i >= start && i < end && !padding.isMasked(i)
    const real = all.filter(isReal)
    const afterEos = known.eosEndsDocument ? startsAfterEos(batch, row, start, known.eosId) : []
    const starts = new Set(startsWithin([...padding.starts(), ...afterEos], start, end))
    const documents: number[][] = []
    for (const [n, i] of real.entries()) {
      // A hole in the mask, as between a prompt and its answer, starts no document.
      if (n === 0 || (starts.has(i) && isReal(i - 1))) documents.push([])
      documents.at(-1)!.push(i)
    }
    return { real, documents, padding: all.filter((i) => !isReal(i)) }
  })
  const output = batch.decoder ?? batch
  const outputRows = batch.decoder
    ? output.ids.rows.map((_, row) => positionsOf(output, row).filter((i) => isTrained(output, row, i)))
    : rows.map(({ real }) => real)
  return { batch, known, rows, output, outputRows, ...readLabels(output) }
}

function positionsOf({ ids }: Batch, row: number): number[] {
  return Array.from(ids.rows[row]!, (_, i) => i)
}

/** Padding on the left that no mask marks. One EOS or BOS there is text, and so is a run that all rows start with. */
function unmarkedLead(batch: Batch, row: number, leads: number[], known: KnownIds, padding: RowPadding): number {
  const [id, lead] = [batch.ids.rows[row]![0], leads[row]!]
  if (lead < 1 || padding.starts().has(lead)) return 0
  if (id === known.padId && id !== known.eosId && id !== known.bosId) return lead
  const isUntrained = isTrained(batch, row, Math.max(0, lead - 2)) === false
  const isFiller = id === fillOf(known) || (fillOf(known) === undefined && batch.ids.rows.some((ids) => ids[0] !== id))
  return lead >= LEAST_RUN && isUntrained && isFiller ? lead : 0
}

/** By their values and not their name: with the model at hand, it matters only that the two together shift once. */
function readLabels(batch: Batch): Pick<Layout, 'offset' | 'isMasked'> {
  const { ids, labels, convention } = batch
  const fits = [0, 0, 0]
  const hidden = new Map<number, number>()
  let trained = 0
  labels?.rows.forEach((values, row) => {
    const tokens = ids.rows[row] ?? []
    for (let i = 0; i < Math.min(values.length, tokens.length); i++) {
      if (!isTrained(batch, row, i)) continue
      trained++
      fits.forEach((_, offset) => (fits[offset]! += Number(values[i] === tokens[i + offset])))
      if (values[i] !== tokens[i]) hidden.set(tokens[i]!, (hidden.get(tokens[i]!) ?? 0) + 1)
    }
  })
  const named = convention === 'shifted' && labels ? 1 : 0
  const best = Math.max(...fits)
  if (best > trained / 2) return { offset: fits[named] === best ? named : fits.indexOf(best), isMasked: false }
  const isMasked = [...hidden.values()].some((count) => count > trained / 3)
  return { offset: isMasked ? 0 : named, isMasked }
}

/** Batches of one kind try the same things in a model. */
export function kindOfLayout({ batch, rows }: Layout): string {
  return [
    ...Object.keys(batch.raw),
    rows.length > 1,
    rows.some(({ documents }) => documents.length > 1),
    rows.some(({ padding }) => padding[0] === 0),
    rows.some(({ padding, real }) => padding.at(-1)! > real.at(-1)!),
  ].join()
}
