import { locate } from '../../batches/batch.js'
import { batchesOf } from '../../batches/batches.js'
import type { PaddingIds } from '../../batches/padding.js'
import { addCounts, eosShare, noCounts, TokenCounter, type RowCounts } from '../../batches/token-counts.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { figure, figureBeside, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { finding, MAX_CASES, type Case } from '../../core/report.js'
import type { Check, Conclusion, Plan } from '../check.js'
import { foldBatches, type BatchesRead } from '../common/batches.js'
import { findingIf } from '../common/findings.js'
import { Least } from '../common/least.js'
import { SPECIAL_ID_RULES, specialIds, type Range, type SpecialIdOptions } from '../common/options.js'

type LocatedCounts = RowCounts & { location: Location }

interface BatchCounts {
  totals: RowCounts
  /** What told padding from tokens. Undefined stands for a batch in which nothing did. */
  bases: Set<string | undefined>
  /** The rows with the highest score. */
  worst: Least<LocatedCounts>
}

function countTokens(
  feed: Feed<unknown>,
  ids: PaddingIds,
  score: (row: RowCounts) => number,
  finish: (counted: BatchCounts, read: BatchesRead) => Conclusion,
): Plan {
  const counter = new TokenCounter(ids)
  return foldBatches({
    feed,
    start: (): BatchCounts => ({
      totals: noCounts(),
      bases: new Set(),
      worst: new Least(MAX_CASES, (a, b) => score(b) - score(a)),
    }),
    add({ totals, bases, worst }, batch) {
      bases.add(counter.basis(batch))
      counter.count(batch).forEach((counts, row) => {
        addCounts(totals, counts)
        if (score(counts) > 0) worst.offer({ ...counts, location: locate(batch, row) })
      })
    },
    finish,
  })
}

export const toHavePackingEfficiencyAbove: Check<[ratio: number], SpecialIdOptions> = {
  name: 'toHavePackingEfficiencyAbove',
  subject: 'batches',
  parameters: { ratio: is.share },
  options: SPECIAL_ID_RULES,
  plan({ name, subject, options }, ratio) {
    const feed = batchesOf(name, subject)
    const padding = (row: RowCounts): number => row.positions - row.real
    return countTokens(feed, specialIds(name, feed, options), padding, (counted) => judgePacking(counted, ratio))
  },
}

function judgePacking({ totals: { positions, real }, bases, worst }: BatchCounts, limit: number): Conclusion {
  if (bases.has(undefined) && bases.size === 1) {
    throw new UsageError(
      'toHavePackingEfficiencyAbove: a batch has no attention mask shaped like its ids, and no pad or EOS id is known. Give { padId }, or a { tokenizer } that names one.',
    )
  }
  const efficiency = real / positions
  const shown = figureBeside(efficiency, limit)
  const wasteful = finding('packing-efficiency', {
    summary: `${figure(positions - real)} of ${plural(positions, 'position')} are padding`,
    cases: worst.items.map((row): Case => ({
      location: row.location,
      note: `${figure(row.positions - row.real)} of ${figure(row.positions)} are padding`,
    })),
    cause:
      'Documents are padded to the sequence length, or empty ones leave runs of EOS. The device computes on these too.',
    fix: 'Pack several documents into a row, or batch documents of like length together.',
  })
  return {
    expected: `real tokens in more than ${limit} of all positions`,
    measured: `${shown} (${figure(real)} of ${figure(positions)}, by ${[...bases].filter(Boolean).join(' and ')})`,
    metrics: { efficiency, positions, realTokens: real },
    findings: efficiency > limit ? [] : [wasteful],
  }
}

export const toHaveEosRatioWithin: Check<[range: Range], SpecialIdOptions> = {
  name: 'toHaveEosRatioWithin',
  subject: 'batches',
  parameters: { range: is.shareRange },
  options: SPECIAL_ID_RULES,
  plan({ name, subject, options }, range) {
    const feed = batchesOf(name, subject)
    const ids = specialIds(name, feed, options)
    if (ids.eosId === undefined) {
      throw new UsageError(
        `${name}: the EOS id is not known. Give { eosId }, or a { tokenizer } that names it: loadTokenizer(source, { eos: '<|endoftext|>' }).`,
      )
    }
    return countTokens(
      feed,
      ids,
      (row) => row.eos,
      (counted, { read }) => judgeEos(counted, range, ids, read),
    )
  },
}

function judgeEos({ totals, worst }: BatchCounts, [low, high]: Range, ids: PaddingIds, read: string): Conclusion {
  const { count: eos, of: real } = eosShare(totals)
  if (real === 0) throw new InputError(`There is nothing to check: ${read} hold only padding.`)
  const ratio = eos / real
  const shown = figureBeside(ratio, low, high)
  const findings = [
    ...findingIf(ratio < low, 'eos-ratio', {
      summary: eos === 0 ? `EOS (id ${ids.eosId}) never occurs` : `EOS (id ${ids.eosId}) is too rare`,
      cause:
        'Documents are joined without EOS or with another token, or truncation cuts it off. The model would not learn to stop.',
      fix: 'Append EOS to each document: most tokenizers do not. If another token ends yours, give its id as eosId.',
    }),
    ...findingIf(ratio > high, 'eos-ratio', {
      summary: `EOS (id ${ids.eosId}) is too frequent`,
      cases: worst.items.map((row): Case => ({
        location: row.location,
        note: `${figure(row.eos)} of ${plural(row.text, 'token')} are EOS`,
      })),
      cause: 'Documents are very short or empty, EOS is appended twice, or rows are padded with it and not masked.',
      fix: 'Look at these rows with inspectBatch. Drop empty documents, and split the text by document, not by line.',
    }),
  ]
  return {
    expected: `EOS in ${low} to ${high} of the tokens`,
    measured: `${shown} (${figure(eos)} of ${plural(real, 'token')}, without padding)`,
    metrics: { eosRatio: ratio, eosTokens: eos, realTokens: real },
    findings,
  }
}
