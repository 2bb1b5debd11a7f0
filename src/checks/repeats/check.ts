import { locate, readBatch, showAround, type Batch } from '../../batches/batch.js'
import { batchesOf, isLoaderList, loadersIn, traitsOf } from '../../batches/batches.js'
import { createContext, type RunContext } from '../../core/context.js'
import type { Chunks } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import type { RowFault } from '../../core/faults.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { is, oneOf } from '../../core/options.js'
import type { Advice, Summary } from '../../core/report.js'
import { Tally, type Describe } from '../../core/tally.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { createFold, type Check } from '../check.js'
import { batchesRead, noTokens } from '../common/batches.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from '../common/options.js'
import { HashTable, Locations, Numbers } from '../common/tables.js'
import { viewTokens } from '../views/view-tokens.js'
import { SequenceSplitter, type RepeatUnit } from './sequences.js'
import { WindowOverlaps } from './windows.js'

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
const REPEAT: RowFault = {
  code: 'repeated-sequence',
  unit: 'repeat',
  what: '',
  cause:
    'The data has duplicates, rows are cut before they differ, or the loader draws with replacement or starts again.',
  fix: "Look for duplicates with toHaveNoDuplicates. If a few repeats are meant, set tolerate: { 'repeated-sequence': 0.01 }.",
}

/** A hash and a location of each distinct sequence, and none of its tokens. */
class SequenceIndex {
  readonly hashes = new HashTable()
  readonly locations = new Locations()
  /** For each distinct sequence, how often it came again, and how many repeats came before it. */
  readonly repeatsOf = new Numbers()
  readonly repeatsBefore = new Numbers()
  readonly windows = new WindowOverlaps()
  readonly counts = { repeats: 0, acrossLoaders: 0, paddingRows: 0 }
  fragments = 0
  mostInBatch = 0
}

interface LoaderProgress {
  feed: Feed<unknown>
  splitter: SequenceSplitter
  /** How many distinct sequences came before it. */
  before?: number
  last?: Batch
  rows: number
  batches: number
  hasTokens?: boolean
}

export interface RepeatOptions extends SpecialIdOptions {
  /** `document` splits packed rows into their documents. Default: `row`. */
  by?: RepeatUnit
  /** The loader starts again when it has given all, so only its first epoch is judged. */
  endless?: boolean
}

export const toHaveNoRepeatedSequences: Check<[], RepeatOptions> = {
  name: 'toHaveNoRepeatedSequences',
  subject: (subject) => (isLoaderList(subject) ? 'loaders' : 'batches'),
  options: { by: oneOf('row', 'document'), endless: is.boolean, ...SPECIAL_ID_RULES },
  plan(call) {
    const { name, subject, options } = call
    const { by = 'row' } = options
    const loaders = loadersIn(name, subject).map((each): LoaderProgress => {
      const feed = batchesOf(name, each)
      const splitter = new SequenceSplitter(by, specialIds(name, feed, options), optionalTokenizer(name, options))
      return { feed, splitter, rows: 0, batches: 0 }
    })
    const [{ feed }] = loaders as [LoaderProgress]
    const nameOf = (loader: LoaderProgress): string | undefined =>
      loaders.length > 1 ? `in loader ${loaders.indexOf(loader)}` : undefined
    let loader: LoaderProgress
    async function* read(context: RunContext): Chunks<unknown> {
      for (loader of loaders)
        yield* readForCheck(loader.feed, 'batch', { ...context, progress: createContext().progress })
    }

    return createFold({
      feed: loaders.length > 1 ? { ...feed, read } : (loader = loaders[0]!).feed,
      unit: 'batch',
      // A location does not say which of several loaders it is in.
      viewer: loaders.length > 1 ? undefined : () => viewTokens(call, feed),
      start: () => new SequenceIndex(),
      async add(seen, entry, { flag }) {
        const { locations, counts } = seen
        const batch = (loader.last = readBatch(entry, traitsOf(loader.feed), loader.last))
        loader.before ??= locations.count
        loader.batches++
        loader.rows += batch.ids.rows.length
        loader.hasTokens ||= batch.ids.rows.some(({ length }) => length > 0)
        const sequences = await loader.splitter.split(batch)
        seen.mostInBatch = Math.max(seen.mostInBatch, sequences.length)
        for (const { row, start, hashes, isPair, isPadding } of sequences) {
          if (hashes.length === 0) {
            if (isPadding) counts.paddingRows++
            else seen.fragments++
            continue
          }
          const location = locate(batch, row, by === 'document' ? start : undefined)
          const first = Math.min(...hashes.map((hash) => seen.hashes.add(hash, locations.count + 1)))
          if (by === 'row') seen.windows.add(batch.ids.rows[row]!, first > locations.count)
          if (first > locations.count) {
            seen.repeatsBefore.set(locations.add(location), counts.repeats)
            continue
          }
          if (batch.madeOf?.[row]?.length && batch.madeOf[row].every(({ mayRepeat }) => mayRepeat)) continue
          counts.repeats++
          call.context.twins?.add(REPEAT.code, location, locations.get(first))
          seen.repeatsOf.set(first, seen.repeatsOf.get(first) + 1)
          if (first <= loader.before) counts.acrossLoaders++
          const here = nameOf(loader)
          const describe: Describe = () => {
            const there = nameOf(loaders.findLast(({ before = Infinity }) => before < first)!)
            return {
              note: `${here ? `${here}, ` : ''}the same ${isPair ? 'pair ' : ''}as ${by === 'document' ? 'a document of ' : ''}${formatLocation(locations.get(first))}${there ? ` ${there}` : ''}`,
              evidence: { both: showAround(batch.ids.rows[row]!, start) },
            }
          }
          flag(REPEAT, describe, { ...location, note: here })
        }
      },
      finish(seen, { checked, faults }) {
        const empty = loaders.find(({ hasTokens }) => !hasTokens)
        if (empty) throw noTokens(empty.feed)
        const reads = loaders.map((each) => batchesRead(each.rows, each.batches, each.feed))
        const read =
          reads.length > 2 ? `${plural(reads.length, 'loader')}, the first with ${reads[0]}` : reads.join(', and ')
        const { endless = checked === traitsOf(feed).asked } = options
        return { ...judge(seen, faults.withdraw(REPEAT), endless, read), expected: `no ${by} twice` }
      },
    })
  },
}

function judge(seen: SequenceIndex, repeated: Tally, endless: boolean, read: string): Omit<Summary, 'expected'> {
  const { fragments, mostInBatch, counts } = seen
  const { repeats, acrossLoaders, paddingRows } = counts
  const distinct = seen.locations.count
  const sequences = distinct + repeats
  if (distinct === 0) throw new InputError(`There is nothing to check: ${read} hold only padding.`)
  const notes: string[] = []
  if (paddingRows > 0) notes.push(`Left out, as only padding: ${plural(paddingRows, 'row')}.`)
  if (fragments > 0)
    notes.push(`Left out, as too short to tell apart: ${plural(fragments, 'piece')} at the ends of rows.`)
  // What drop_last or a shuffle buffer holds back comes only in a later epoch.
  const lateComers = Math.min(Math.max(2 * mostInBatch, distinct / 10), distinct / 2)
  const inFirstEpoch = seen.repeatsBefore.get(Math.ceil(distinct - lateComers))
  if (repeats > 0 && seen.windows.explain(repeats)) {
    notes.push('The rows are windows at random places, and repeat no more often than chance makes them.')
    repeated.keepFirst(0)
  } else if (endless && distinct > mostInBatch && repeats - inFirstEpoch > Math.max(inFirstEpoch, lateComers)) {
    notes.push(
      `The loader starts again after about ${plural(distinct, 'distinct sequence')}. Later epochs are no repeats.`,
    )
    repeated.keepFirst(inFirstEpoch)
  }
  const [times, often] = usualCount(seen.repeatsOf, distinct)
  const isRegular = times > 1 && often > distinct / 2 && repeated.count === repeats
  const regular = `${often === distinct ? 'every sequence comes' : `${figure(often)} of ${figure(distinct)} distinct sequences come`} exactly ${figure(times)} times`
  const { cause, fix } =
    acrossLoaders > repeats / 2 ? RANKS : isRegular || repeated.count > distinct / 2 ? WORKERS : REPEAT
  const summary = `${plural(repeated.count, 'repeat')}${isRegular ? `: ${regular}` : ''}`
  return {
    checked: sequences,
    read,
    measured: `${figure(repeats)} of ${plural(sequences, 'sequence')} came before`,
    metrics: { sequences, distinct, ...counts },
    notes,
    findings: repeated.findings(REPEAT.code, { summary, cause, fix }),
  }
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
