import { locate, showAround } from '../../batches/batch.js'
import type { PaddingIds } from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, Tally, type Advice, type CheckReport } from '../../core/report.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { HashTable, Locations, Numbers } from '../overlap/tables.js'
import { SequenceSplitter, type RepeatUnit } from './sequences.js'
import { visitBatches } from './subject.js'
import { WindowOverlaps } from './windows.js'

export interface RepeatSettings {
  by: RepeatUnit
  /** The loader starts again when it has given all, so only its first epoch is judged. */
  endless: boolean
  tokenizer: LoadedTokenizer | undefined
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
  { by, endless, tokenizer }: RepeatSettings,
  context: RunContext,
): Promise<CheckReport> {
  const [seen, locations, repeatsOf, repeated] = [new HashTable(), new Locations(), new Numbers(), new Tally()]
  /** For each distinct sequence, how many repeats came before it. */
  const repeatsBefore = new Numbers()
  const windows = new WindowOverlaps()
  /** For each loader, how many distinct sequences came before it. */
  const before: number[] = []
  const reads: string[] = []
  let [acrossLoaders, paddingRows, fragments, mostInBatch] = [0, 0, 0, 0]
  const inLoader = (index: number): string => (loaders.length > 1 ? ` in loader ${index}` : '')

  for (const [index, { feed, known }] of loaders.entries()) {
    before.push(locations.count)
    const splitter = new SequenceSplitter(by, known, tokenizer)
    const { summary } = await visitBatches(feed, context, async (batch) => {
      const sequences = await splitter.split(batch)
      mostInBatch = Math.max(mostInBatch, sequences.length)
      for (const { row, start, hashes, isPair, isPadding } of sequences) {
        if (hashes.length === 0) {
          if (isPadding) paddingRows++
          else fragments++
          continue
        }
        const location = locate(batch, row, by === 'document' ? start : undefined)
        const first = Math.min(...hashes.map((hash) => seen.add(hash, locations.count + 1)))
        if (by === 'row') windows.add(batch.ids.rows[row]!, first > locations.count)
        if (first > locations.count) {
          repeatsBefore.set(locations.add(location), repeated.count)
          continue
        }
        repeatsOf.set(first, repeatsOf.get(first) + 1)
        if (first <= before[index]!) acrossLoaders++
        repeated.add(() => ({
          location,
          note: `${loaders.length > 1 ? `in loader ${index}, ` : ''}the same ${isPair ? 'pair ' : ''}as ${by === 'document' ? 'a document of ' : ''}${formatLocation(locations.get(first))}${inLoader(before.findLastIndex((count) => count < first))}`,
          evidence: { both: showAround(batch.ids.rows[row]!, start) },
        }))
      }
    })
    reads.push(summary.read)
  }

  const read = reads.length > 2 ? `${plural(reads.length, 'loader')}, the first with ${reads[0]}` : reads.join(', and ')
  const [distinct, repeats] = [locations.count, repeated.count]
  const sequences = distinct + repeats
  if (distinct === 0) throw new InputError(`There is nothing to check: ${read} hold only padding.`)
  const notes = [
    ...(paddingRows > 0 ? [`Left out, as only padding: ${plural(paddingRows, 'row')}.`] : []),
    ...(fragments > 0
      ? [`Left out, as too short to tell apart: ${plural(fragments, 'piece')} at the ends of rows.`]
      : []),
  ]
  // What drop_last or a shuffle buffer holds back comes only in a later epoch.
  const lateComers = Math.min(Math.max(2 * mostInBatch, distinct / 10), distinct / 2)
  const inFirstEpoch = repeatsBefore.get(Math.ceil(distinct - lateComers))
  if (repeats > 0 && windows.explain(repeats)) {
    notes.push('The rows are windows at random places, and repeat no more often than chance makes them.')
    repeated.count = 0
  } else if (endless && distinct > mostInBatch && repeats - inFirstEpoch > Math.max(inFirstEpoch, lateComers)) {
    notes.push(
      `The loader starts again after about ${plural(distinct, 'distinct sequence')}. Later epochs are no repeats.`,
    )
    repeated.cases.splice((repeated.count = inFirstEpoch))
  }
  const [times, often] = usualCount(repeatsOf, distinct)
  const isRegular = times > 1 && often > distinct / 2 && repeated.count === repeats
  const regular = `${often === distinct ? 'every sequence comes' : `${figure(often)} of ${figure(distinct)} distinct sequences come`} exactly ${figure(times)} times`
  const isWholesale = isRegular || repeated.count > distinct / 2
  return createReport({
    check: 'toHaveNoRepeatedSequences',
    checked: sequences,
    read,
    expected: `no ${by} twice`,
    measured: `${figure(repeats)} of ${plural(sequences, 'sequence')} came before`,
    metrics: { sequences, distinct, repeats, acrossLoaders, paddingRows },
    notes,
    findings: repeated.findings('repeated-sequence', {
      summary: `${plural(repeated.count, 'repeat')}${isRegular ? `: ${regular}` : ''}`,
      ...(acrossLoaders > repeats / 2 ? RANKS : isWholesale ? WORKERS : DATA),
    }),
  })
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
