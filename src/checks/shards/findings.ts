import { Faults } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import type { Advice, Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { findingIf } from '../common/findings.js'
import { tooNarrow } from '../id-range/check.js'
import type { ScanOptions, ShardResult } from './result.js'

export interface ShardExpectations {
  /** How many there must be in all: a number, or `[low, high]`. */
  documents?: number | readonly [number, number]
  tokens?: number | readonly [number, number]
  /** Whether rows are packed, and not one document each. By default they are if most have the greatest length. */
  packed?: boolean
}

export interface Totals extends Record<'outside' | 'unended' | 'undivided' | 'empty' | 'unfilled', Tally> {
  tokens: number
  documents: number
  /** How many shards could not be read. */
  mismatched: number
}

const BROKEN_COPY: Advice = {
  cause: 'A write or a copy was interrupted, or the data and its index come from different runs.',
  fix: 'Copy or write each shard again, together with its index.',
}

const NO_END: Advice = {
  cause: 'The end token was not appended, or was cut off with a long text, or has another id than this one.',
  fix: 'Tokenize again and append it: --append-eod in Megatron, eos_token in datatrove.\nFor another id, give eosId; for data that is meant to have none, eosId: null.',
}

export function shardFindings(
  results: ShardResult[],
  totals: Totals,
  options: ScanOptions & ShardExpectations,
): Found[] {
  const { mismatched, outside, unended, undivided, empty, unfilled } = totals
  return [
    ...mismatches(results),
    // The totals leave out a shard that could not be read, so they would only repeat its fault.
    ...(mismatched > 0
      ? []
      : [
          ...wrongTotal('token', totals.tokens, options.tokens),
          ...wrongTotal('document', totals.documents, options.documents),
        ]),
    ...narrowShards(results, options.vocabularySize),
    ...outside.findings('id-out-of-range', {
      summary: `an id that the vocabulary lacks, in ${plural(outside.count, 'document')}`,
      cause: 'The data was tokenized with another tokenizer, or a file without a header is read with the wrong dtype.',
      fix: 'Check dtype, or tokenize again with this tokenizer.',
    }),
    ...unended.findings('document-end-missing', {
      summary: `${plural(unended.count, 'document')} without the end token ${options.eosId}`,
      ...NO_END,
    }),
    ...undivided.findings('document-end-missing', {
      summary: `${plural(undivided.count, 'shard')} without a single end token ${options.eosId}`,
      ...NO_END,
    }),
    ...unfilled.findings('unfilled-shard', {
      summary: `${plural(unfilled.count, 'long run')} of the id 0`,
      cause:
        'The file was made at its full size, and the job stopped or counted too many tokens. The zeros are trained on.',
      fix: 'Write it again, and cut it to the tokens that were written.',
    }),
    ...empty.findings('empty-document', {
      summary: `${plural(empty.count, 'document')} without text`,
      cause: 'Empty texts were tokenized, or both the tokenizer and the script appended the end token.',
      fix: 'Drop empty texts before tokenizing, and append the end token once.',
    }),
  ]
}

function mismatches(results: ShardResult[]): Found[] {
  const faults = new Faults()
  for (const { mismatch, advice = BROKEN_COPY } of results) {
    const what = 'at odds with an index, a header or the dtype'
    if (mismatch)
      faults.add(
        { code: 'shard-index-mismatch', unit: 'shard', what, ...advice },
        { ...mismatch.location, note: mismatch.note },
      )
  }
  return faults.findings()
}

function wrongTotal(noun: string, count: number, wanted: ShardExpectations['tokens']): Found[] {
  if (wanted === undefined) return []
  const [low, high] = typeof wanted === 'number' ? [wanted, wanted] : wanted
  return findingIf(count < low || count > high, 'shard-index-mismatch', {
    summary: `${plural(count, noun)}, not ${low === high ? figure(low) : `${figure(low)} to ${figure(high)}`}`,
    cause:
      count < low
        ? 'A shard is missing or cut off, or a job stopped early.'
        : 'A shard is there twice, or an earlier run left one.',
    fix: `Compare the list of shards with what the job wrote. If the data changed on purpose, update ${noun}s.`,
  })
}

function narrowShards(results: ShardResult[], vocabularySize: number): Found[] {
  const each = results.flatMap(({ file, dtypes }) =>
    dtypes.flatMap((dtype) => tooNarrow({ location: { file } }, { name: 'the shard', dtype }, vocabularySize) ?? []),
  )
  const tally = new Tally()
  for (const { location, note } of each.flatMap(({ cases }) => cases)) tally.add({ ...location, note })
  return each.slice(0, 1).flatMap(({ code, summary, cause, fix }) => tally.findings(code, { summary, cause, fix }))
}
