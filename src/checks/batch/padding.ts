import { locate } from '../../batches/batch.js'
import {
  addCounts,
  eosShare,
  noCounts,
  PaddingCounter,
  type PaddingIds,
  type RowCounts,
} from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { figure, figureBeside, plural } from '../../core/numbers.js'
import { createReport, finding, MAX_CASES, type Case, type CheckReport, type Finding } from '../../core/report.js'
import { visitBatches, type BatchesRead } from './subject.js'

type Row = RowCounts & { location: Location }

interface Counted extends RowCounts {
  read: BatchesRead
  /** What told padding from tokens. Undefined stands for a batch in which nothing did. */
  bases: Set<string | undefined>
  /** The rows with the highest score. */
  worst: Row[]
}

async function countTokens(
  feed: Feed<unknown>,
  ids: PaddingIds,
  score: (row: RowCounts) => number,
  context: RunContext,
): Promise<Counted> {
  const counter = new PaddingCounter(ids)
  const totals = noCounts()
  const bases = new Set<string | undefined>()
  const worst: Row[] = []
  const read = await visitBatches(feed, context, (batch) => {
    bases.add(counter.basis(batch))
    counter.count(batch).forEach((counts, row) => {
      addCounts(totals, counts)
      if (score(counts) <= (worst.length < MAX_CASES ? 0 : score(worst.at(-1)!))) return
      worst.push({ ...counts, location: locate(batch, row) })
      worst.sort((a, b) => score(b) - score(a)).splice(MAX_CASES)
    })
  })
  return { ...totals, read, bases, worst }
}

export async function checkPacking(
  feed: Feed<unknown>,
  limit: number,
  ids: PaddingIds,
  context: RunContext,
): Promise<CheckReport> {
  const { positions, real, read, bases, worst } = await countTokens(
    feed,
    ids,
    (row) => row.positions - row.real,
    context,
  )
  if (bases.has(undefined) && bases.size === 1) {
    throw new UsageError(
      'toHavePackingEfficiencyAbove: a batch has no attention mask shaped like its ids, and no pad or EOS id is known. Give { padId }, or a { tokenizer } that names one.',
    )
  }
  const efficiency = real / positions
  const shown = figureBeside(efficiency, limit)
  const wasteful = finding('packing-efficiency', {
    summary: `${figure(positions - real)} of ${plural(positions, 'position')} are padding`,
    cases: worst.map((row): Case => ({
      location: row.location,
      note: `${figure(row.positions - row.real)} of ${figure(row.positions)} are padding`,
    })),
    cause:
      'Documents are padded to the sequence length, or empty ones leave runs of EOS. The device computes on these too.',
    fix: 'Pack several documents into a row, or batch documents of like length together.',
  })
  return createReport({
    check: 'toHavePackingEfficiencyAbove',
    ...read.summary,
    expected: `real tokens in more than ${limit} of all positions`,
    measured: `${shown} (${figure(real)} of ${figure(positions)}, by ${[...bases].filter(Boolean).join(' and ')})`,
    metrics: { efficiency, positions, realTokens: real },
    findings: efficiency > limit ? [] : [wasteful],
  })
}

export async function checkEosRatio(
  feed: Feed<unknown>,
  [low, high]: readonly [number, number],
  ids: PaddingIds,
  context: RunContext,
): Promise<CheckReport> {
  const { read, worst, ...totals } = await countTokens(feed, ids, (row) => row.eos, context)
  const { count: eos, of: real } = eosShare(totals)
  if (real === 0) throw new InputError(`There is nothing to check: ${read.summary.read} hold only padding.`)
  const ratio = eos / real
  const shown = figureBeside(ratio, low, high)
  const findings: Finding[] = []
  if (ratio < low) {
    findings.push(
      finding('eos-ratio', {
        summary: eos === 0 ? `EOS (id ${ids.eosId}) never occurs` : `EOS (id ${ids.eosId}) is too rare`,
        cause:
          'Documents are joined without EOS or with another token, or truncation cuts it off. The model would not learn to stop.',
        fix: 'Append EOS to each document: most tokenizers do not. If another token ends yours, give its id as eosId.',
      }),
    )
  } else if (ratio > high) {
    findings.push(
      finding('eos-ratio', {
        summary: `EOS (id ${ids.eosId}) is too frequent`,
        cases: worst.map((row): Case => ({
          location: row.location,
          note: `${figure(row.eos)} of ${plural(row.text, 'token')} are EOS`,
        })),
        cause: 'Documents are very short or empty, EOS is appended twice, or rows are padded with it and not masked.',
        fix: 'Look at these rows with inspectBatch. Drop empty documents, and split the text by document, not by line.',
      }),
    )
  }
  return createReport({
    check: 'toHaveEosRatioWithin',
    ...read.summary,
    expected: `EOS in ${low} to ${high} of the tokens`,
    measured: `${shown} (${figure(eos)} of ${plural(real, 'token')}, without padding)`,
    metrics: { eosRatio: ratio, eosTokens: eos, realTokens: real },
    findings,
  })
}
