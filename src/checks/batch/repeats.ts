import { createHash } from 'node:crypto'
import { locate, showAround, type Batch } from '../../batches/batch.js'
import { documentStarts } from '../../batches/documents.js'
import { contentSpan, type PaddingIds } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'
import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, Tally, type Advice, type CheckReport } from '../../core/report.js'
import { HashTable, Locations, Numbers, type Hash } from '../overlap/tables.js'
import { visitBatches } from './subject.js'

export type RepeatUnit = 'row' | 'document'

interface Run {
  row: number
  start: number
  end: number
}

const RANKS: Advice = {
  cause:
    'The loaders read the same data: it is not split by rank, or each rank shuffles with its own seed before the split.',
  fix: 'Use DistributedSampler or split_dataset_by_node, with one seed on all ranks. Their last batches may be filled up with repeats: set drop_last.',
}
const WORKERS: Advice = {
  cause:
    'Each worker of the DataLoader reads the whole stream, or all draw with one seed, or more than one epoch was read.',
  fix: 'Split an IterableDataset by get_worker_info(), and seed each worker by its id. Check one epoch, with .take(n).',
}
const DATA: Advice = {
  cause:
    'The data has duplicates, rows are cut before they differ, or the loader draws with replacement or starts again.',
  fix: "Look for duplicates with toHaveNoDuplicates. If a few repeats are meant, set tolerate: { 'repeated-sequence': 0.01 }.",
}

/** Keeps a hash and a location of each distinct sequence, and none of its tokens. */
export async function checkRepeats(
  loaders: { feed: Feed<unknown>; known: PaddingIds }[],
  by: RepeatUnit,
  context: RunContext,
): Promise<CheckReport> {
  const [seen, locations, repeatsOf, repeated] = [new HashTable(), new Locations(), new Numbers(), new Tally()]
  /** For each loader, how many distinct sequences came before it. */
  const before: number[] = []
  const reads: string[] = []
  let [acrossLoaders, paddingRows] = [0, 0]
  const inLoader = (index: number): string => (loaders.length > 1 ? ` in loader ${index}` : '')

  for (const [index, { feed, known }] of loaders.entries()) {
    before.push(locations.count)
    const { summary } = await visitBatches(feed, context, (batch) => {
      for (const runs of sequencesOf(batch, by, known)) {
        const { row, start } = runs[0]!
        if (runs.every((run) => run.end === run.start)) {
          paddingRows++
          continue
        }
        const location = locate(batch, row, by === 'document' ? start : undefined)
        const first = seen.add(hashOf(batch, runs), locations.count + 1)
        if (first > locations.count) {
          locations.add(location)
          continue
        }
        repeatsOf.set(first, repeatsOf.get(first) + 1)
        if (first <= before[index]!) acrossLoaders++
        repeated.add(() => ({
          location,
          note: `${loaders.length > 1 ? `in loader ${index}, ` : ''}the same ${runs.length > 1 ? 'pair ' : ''}as ${by === 'document' ? 'a document of ' : ''}${formatLocation(locations.get(first))}${inLoader(before.findLastIndex((count) => count < first))}`,
          evidence: { both: showAround(batch.ids.rows[row]!, start) },
        }))
      }
    })
    reads.push(summary.read)
  }

  const read = reads.length > 2 ? `${plural(reads.length, 'loader')}, the first with ${reads[0]}` : reads.join(', and ')
  const [distinct, sequences] = [locations.count, locations.count + repeated.count]
  if (distinct === 0) throw new InputError(`There is nothing to check: ${read} hold only padding.`)
  const [times, often] = usualCount(repeatsOf, distinct)
  const isRegular = times > 1 && often > distinct / 2
  const regular = `${often === distinct ? 'every sequence comes' : `${figure(often)} of ${figure(distinct)} distinct sequences come`} exactly ${figure(times)} times`
  return createReport({
    check: 'toHaveNoRepeatedSequences',
    checked: sequences,
    read,
    expected: `no ${by} twice`,
    measured: `${figure(repeated.count)} of ${plural(sequences, 'sequence')} came before`,
    metrics: { sequences, distinct, repeats: repeated.count, acrossLoaders, paddingRows },
    notes: paddingRows > 0 ? [`Left out, as only padding: ${plural(paddingRows, 'row')}.`] : [],
    findings: repeated.findings('repeated-sequence', {
      summary: `${plural(repeated.count, 'repeat')}${isRegular ? `: ${regular}` : ''}`,
      ...(acrossLoaders > repeated.count / 2 ? RANKS : isRegular ? WORKERS : DATA),
    }),
  })
}

/** The two sides of a pair are one sequence, because one answer may well be set against several others. */
function sequencesOf(batch: Batch, by: RepeatUnit, { padId, eosId }: PaddingIds): Run[][] {
  const rows = batch.ids.rows.map((_, row): Run => {
    const [start, end] = contentSpan(batch, row, { padId: padId ?? 0, eosId })
    return { row, start, end }
  })
  const half = rows.length / 2
  if (holdsPairs(batch)) return rows.slice(0, half).map((chosen, i) => [chosen, rows[half + i]!])
  if (by === 'row') return rows.map((run) => [run])
  const starts = documentStarts(batch)
  return rows.flatMap(({ row, start, end }) => {
    const inner = [...starts[row]!].filter((at) => at > start && at < end).sort((a, b) => a - b)
    return [start, ...inner].map((from, i) => [trimmed(batch, { row, start: from, end: inner[i] ?? end }, eosId)])
  })
}

/** Without its EOS, which the last document of a row has lost with the padding. */
function trimmed({ ids }: Batch, { row, start, end }: Run, eosId: number | undefined): Run {
  while (end > start + 1 && ids.rows[row]![end - 1] === eosId) end--
  return { row, start, end }
}

function hashOf({ ids }: Batch, runs: Run[]): Hash {
  const hash = createHash('sha256')
  for (const { row, start, end } of runs) {
    const values = ids.rows[row]!
    const tokens = new Int32Array(end - start + 1).fill(end - start, -1)
    for (let i = start; i < end; i++) tokens[i - start] = values[i]!
    hash.update(tokens)
  }
  const digest = hash.digest()
  return { a: digest.readInt32LE(0), b: digest.readInt32LE(4), c: digest.readInt32LE(8) }
}

/** How many times most sequences come, and how many do. */
function usualCount(repeatsOf: Numbers, distinct: number): [times: number, sequences: number] {
  const counts = new Map<number, number>()
  for (let first = 1; first <= distinct; first++) {
    const times = repeatsOf.get(first) + 1
    counts.set(times, (counts.get(times) ?? 0) + 1)
  }
  return [...counts].reduce((best, each) => (each[1] > best[1] ? each : best))
}
