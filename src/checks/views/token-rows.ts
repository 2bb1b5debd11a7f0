import { isTrained, readBatch, type Batch } from '../../batches/batch.js'
import type { BatchTraits } from '../../batches/batches.js'
import { fillOf, paddingOf, RowPadding, unpadded, type PaddingIds, type Span } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'
import type { Entry } from '../../core/entry.js'
import { asRowLocation } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import type { BatchRow, Mark } from '../../core/views.js'
import { isAnyExample, sidesOf } from '../../formats/example.js'
import { fold } from '../../io/arrays/field-names.js'
import { fromBatch } from '../common/batch-rows.js'
import type { Sequence } from '../common/sequences.js'
import { readTokenPairs } from '../pairs/layouts.js'

/** A row of a batch view, still as ids. They are copies, because a loader may reuse its buffers. */
export interface TokenRow extends Omit<BatchRow, 'tokens' | 'prompt' | 'answer'> {
  tokens: ArrayLike<number>
  prompt?: ArrayLike<number>
  answer?: ArrayLike<number>
}

/** The rows of an example, or of anyone's batch. */
export function tokenRows(entry: Entry<unknown>, traits: BatchTraits, known: PaddingIds): TokenRow[] {
  const { value, location } = entry
  if (isAnyExample(value)) {
    return (value.skipped === undefined ? sidesOf(value) : []).map(([side, { ids, lossMask }]) => ({
      location: asRowLocation(location),
      ...(side && { side }),
      tokens: Float64Array.from(ids),
      marks: runsOf(ids.length, (i) => (lossMask[i] ? 't' : 'm')),
    }))
  }
  const names = isRecord(value) ? Object.keys(value).map(fold) : []
  const hasSides = names.some((name) => /^chosen(input)?ids$/.test(name)) && !names.includes('inputids')
  const pairs = hasSides ? pairRows(entry, traits.padId) : undefined
  if (pairs) return pairs

  const whole = readBatch(entry, traits)
  const batch = whole.decoder ?? whole
  const half = holdsPairs(batch) ? batch.ids.rows.length / 2 : undefined
  const padding = paddingOf(batch, known)
  return fromBatch(batch, known).map(({ sequences }, row) => ({
    ...batchRow(batch, row, sequences[0]!, padding[row]!, known),
    ...(half && { side: row < half ? 'chosen' : 'rejected' }),
  }))
}

/** The sides of a trainer's pairs, without padding. Undefined for a value that holds no ids. */
export function pairRows(entry: Entry<unknown>, padId: number | undefined): TokenRow[] | undefined {
  return readTokenPairs(entry, padId)?.flatMap((pair) =>
    (['chosen', 'rejected'] as const).map((side) => {
      const { ids, promptLength } = pair[side]
      return {
        location: pair.location,
        side,
        tokens: ids,
        marks: runsOf(ids.length, (i) => (i < promptLength ? 'm' : 't')),
      }
    }),
  )
}

function batchRow(batch: Batch, row: number, sequence: Sequence, padding: RowPadding, known: PaddingIds): TokenRow {
  const { location, trained, end, documents } = sequence
  const [ids, labels] = [batch.ids.rows[row]!, batch.labels?.rows[row]]
  const offset = labels && batch.convention === 'shifted' ? 1 : 0
  // The inputs stay as they are. Only the last shifted label, which no input holds, is added.
  const tokens = new Float64Array(Math.max(ids.length, Math.min(trained?.length ?? 0, ids.length + offset)))
  tokens.set(ids)
  if (tokens.length > ids.length) tokens[ids.length] = sequence.ids[ids.length]!
  if (offset && end > 0 && padding.isFiller(end - 1)) tokens[end - 1] = sequence.ids[end - 1]!
  // One EOS at the start ends the document of the row before.
  const start = sequence.start === 1 && ids[0] === known.eosId ? 0 : sequence.start

  const answer: number[] = []
  let differs = false
  for (let i = 0; labels && i < labels.length; i++) {
    if (!isTrained(batch, row, i)) continue
    answer.push(labels[i]!)
    differs ||= labels[i] !== tokens[i + offset]
  }
  const text: Span = [start, end]
  const promptIds = batch.field('prompt_input_ids')?.rows[row]
  const prompt = promptIds && unpadded(promptIds, batch.field('prompt_attention_mask')?.rows[row], fillOf(known))
  return {
    location,
    tokens,
    // Padding that the loss falls on is shown as trained.
    marks: runsOf(tokens.length, (i) => (trained?.[i] ? 't' : padding.isOutside(text, i) ? 'p' : trained ? 'm' : 'u')),
    ...(prompt && { prompt }),
    ...(differs && { answer: Float64Array.from(answer) }),
    ...(documents.length > 0 && { documents }),
  }
}

function runsOf(length: number, markAt: (i: number) => Mark): BatchRow['marks'] {
  const runs: BatchRow['marks'] = []
  let last: BatchRow['marks'][number] | undefined
  for (let i = 0; i < length; i++) {
    const mark = markAt(i)
    if (last?.[0] === mark) last[1]++
    else runs.push((last = [mark, 1]))
  }
  return runs
}
