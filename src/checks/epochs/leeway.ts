import { sum } from '../../core/numbers.js'
import type { Amount, Epoch, Reading } from './reading.js'

/** Where rows are cut anew, packers drop a remainder here and there, as `group_texts` does for every 1,000 documents. */
const REMAINDERS = 0.01
/** A sampler evens out ranks by whole documents, whose length windows do not show. */
const LONG_DOCUMENT = { tokens: 8192, mostOfEpoch: 0.05 }

/** Whether its last batch has room to spare, and so was neither dropped nor filled up. */
function endsShort({ batchSizes, streams }: Reading): boolean {
  const full = batchSizes.reduce((most, size) => Math.max(most, size), 0)
  return batchSizes.at(-1)! < full && batchSizes.filter((size) => size < full).length <= streams
}

/** How much an epoch may lose or repeat to even out its ranks: a row for each, or a batch where the last ones are full. */
function leewayOf(epoch: Epoch, unit: keyof Amount): number {
  return sum(epoch, (reading) => reading.streams * reading.most[endsShort(reading) ? 'inRow' : 'inBatch'][unit])
}

/** Whether an epoch's last batches explain so much, where it is counted in whole sequences. */
export function isFew({ sequences, tokens }: Amount, epoch: Epoch): boolean {
  const isPacked = epoch.some(({ most }) => most.inRow.sequences > 1)
  if (isPacked) return sequences <= leewayOf(epoch, 'sequences') || tokens <= leewayOf(epoch, 'tokens')
  // Rows that are dealt out in turn leave at least one rank that needs no evening out.
  return sequences <= leewayOf(epoch, 'sequences') - Number(epoch.every(endsShort))
}

/** The same, where rows are cut at other places and only tokens can be counted. */
export function isFewTokens(tokens: number, epoch: Epoch): boolean {
  const all = sum(epoch, (reading) => reading.tokens)
  const lastRows = leewayOf(epoch, 'tokens') + sum(epoch, ({ most, streams }) => streams * most.inRow.tokens)
  const documents = Math.min((epoch.length - 1) * LONG_DOCUMENT.tokens, all * LONG_DOCUMENT.mostOfEpoch)
  // A row may give its last token to the labels alone, or gain one of padding.
  const edges = sum(epoch, ({ rows }) => rows.length)
  return tokens <= Math.max(lastRows, documents, all * REMAINDERS) + edges
}
