import type { Batch } from '../../batches/batch.js'
import { documentSpans, startsWithin } from '../../batches/documents.js'
import type { EndFinder } from '../../batches/ends.js'
import { paddingOf, type PaddingIds } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'

const BETWEEN = -1

/** For each row, its documents, less padding and EOS: what stays the same however they are batched. */
export async function sequencesOf(batch: Batch, known: PaddingIds, finder: EndFinder): Promise<Int32Array[][]> {
  const padding = paddingOf(batch, { ...known, padId: known.padId ?? 0 })
  const spans = padding.map((each) => each.text('without-eos'))
  const whole = (row: number): Int32Array => tokensOf(batch, row, ...spans[row]!, known.eosId)
  const half = spans.length / 2
  if (holdsPairs(batch))
    return spans.slice(0, half).map((_, row) => [Int32Array.from([...whole(row), BETWEEN, ...whole(half + row)])])
  const targets = batch.decoder?.labels?.rows
  if (targets) {
    const targetOf = (row: number): number[] => Array.from(targets[row] ?? []).filter((label) => label >= 0)
    return spans.map((_, row) => [Int32Array.from([...whole(row), BETWEEN, ...targetOf(row)])])
  }

  const rows: Int32Array[][] = []
  for (const [row, [start, end]] of spans.entries()) {
    const documents = startsWithin(padding[row]!.starts(), start, end)
    for (const [from, to] of known.eosId === undefined ? [] : documentSpans({ start, documents, end }))
      for (const { at, next = at, ends } of await finder.within(batch, row, from, to, false))
        if (ends === 'document') documents.push(next)
    rows.push(
      documentSpans({ start, documents: startsWithin(documents, start, end), end })
        .map(([from, to]) => tokensOf(batch, row, from, to, known.eosId))
        .filter(({ length }) => length > 0),
    )
  }
  return rows
}

function tokensOf(batch: Batch, row: number, from: number, to: number, eosId: number | undefined): Int32Array {
  const ids = batch.ids.rows[row]!
  // A masked language model hides other tokens in each epoch, and has the true ones in its labels.
  const labels = batch.convention === 'aligned' ? batch.labels?.rows[row] : undefined
  while (from < to && ids[to - 1] === eosId) to--
  while (from < to && ids[from] === eosId) from++
  const tokens = new Int32Array(to - from)
  for (let i = from; i < to; i++) tokens[i - from] = labels && labels[i]! >= 0 ? labels[i]! : ids[i]!
  return tokens
}
