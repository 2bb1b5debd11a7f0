import type { RunContext } from '../../core/context.js'
import { isInputError, isUsageError } from '../../core/errors.js'
import { plural, sum } from '../../core/numbers.js'
import type { Advice, Found } from '../../core/report.js'
import { Numbers } from '../common/tables.js'
import { compare, findingsOf, REPACKED } from './compare.js'
import { isFew } from './leeway.js'
import { amountRead, countSequences, spotsOf, type Epoch, type Reading, type Spot } from './reading.js'
import { epochCheck, type Readings } from './readings.js'
import { portionOf } from './repacked.js'

const OVERLAP: Advice = {
  cause: 'The data is not split by rank, or each rank shuffles with its own seed before the split.',
  fix: 'Use DistributedSampler or split_dataset_by_node, with one seed on all ranks.',
}
const GAP: Advice = {
  cause:
    'The data is split twice, files that do not divide among the ranks are left out, or each rank shuffles with its own seed.',
  fix: 'Split once, by the true number of ranks, with one seed on all of them.',
}
const UNCLEAR: Advice = {
  cause: 'The data has duplicates, or the ranks overlap.',
  fix: 'To tell which, have the function give a whole epoch when it is called with ranks: 1.',
}
const WORKERS: Advice = {
  cause: 'Each worker of the DataLoader reads the whole stream.',
  fix: 'Split an IterableDataset by get_worker_info().',
}

/** Ranks that shuffle apart repeat a quarter of an epoch or more. */
const LEAST_OVERLAP = 0.15
/** A piece at the end of a window may be one word. */
const SHORTEST_PIECE = 8
const NEARLY_ALL = 0.9

/** The ranks of each epoch together get what one rank alone would. */
export const sharedEpochs = epochCheck(async (epochs, readings, context) => {
  const isPart = epochs.flat().some((reading) => reading.isPart)
  const alone = isPart ? undefined : await readAlone(readings, context)
  const notes: string[] = []
  const findings = epochs.flatMap((ranks, epoch) => {
    const found = alone && againstWhole(ranks, alone, notes)
    if (!found) {
      const why = isPart
        ? 'only a part of it was read'
        : `with ranks: 1 the loader ${alone ? 'does not give all that the ranks get' : 'could not be read'}`
      notes.push(`Whether epoch ${epoch} leaves out any data was not judged: ${why}.`)
    }
    return [...(found ?? amongThemselves(ranks)), ...byWorkers(ranks)]
  })
  const [repeated, missing] = ['repeated-sequence', 'sequence-missing'].map((wanted) =>
    sum(findings, ({ code, count }) => (code === wanted ? count : 0)),
  ) as [number, number]
  return {
    ...amountRead(epochs),
    expected: 'each sequence on one rank, but for the few that even them out',
    measured: `${plural(repeated, 'sequence')} repeated, and ${plural(missing, 'sequence')} seen to be lost`,
    metrics: { repeated, missing },
    findings,
    notes,
  }
})

/** A function may well refuse a number of ranks that the user never named. */
async function readAlone(readings: Readings, context: RunContext): Promise<Reading | undefined> {
  try {
    return await readings.of({ rank: 0, ranks: 1, epoch: 0 }, context)
  } catch (error) {
    if (isInputError(error) || isUsageError(error)) return undefined
    throw error
  }
}

/** Undefined if the one rank did not get the whole, as when the function ignores `ranks`. */
function againstWhole(ranks: Epoch, alone: Reading, notes: string[]): Found[] | undefined {
  const { excess, isRepacked, isExplained } = compare(ranks, [alone])
  const [{ absent: unknown, copies }, left] = excess
  if (!isExplained(unknown, [alone], ranks) || unknown.sequences > countSequences(ranks) / 4) return undefined
  if (isRepacked) notes.push(REPACKED)
  const lost = {
    spots: [...left.absent.spots, ...left.copies.spots],
    sequences: left.absent.sequences + left.copies.sequences,
    tokens: left.absent.tokens + left.copies.tokens,
  }
  const { epoch } = ranks[0]!.call
  const findings: Found[] = []
  if (!isExplained(copies, ranks, [alone])) {
    const what = `that the ranks of epoch ${epoch} get more often than one rank alone`
    findings.push(...findingsOf('repeated-sequence', copies, { what, isRepacked, ...OVERLAP }))
  }
  if (!isExplained(lost, ranks)) {
    const what = `that no rank gets in epoch ${epoch}`
    findings.push(...findingsOf('sequence-missing', lost, { what, isRepacked, ...GAP }))
  }
  if (findings.length === 0 && !isRepacked && copies.sequences + lost.sequences > 0)
    notes.push(
      `To even out its ranks, epoch ${epoch} repeats ${plural(copies.sequences, 'sequence')} and drops ${plural(lost.sequences, 'sequence')}.`,
    )
  return findings
}

/** The sequences that came before: on their own rank, or else on another. */
function repeatsOf(ranks: Epoch): { within: Spot[]; across: Spot[] } {
  const lastRank = new Numbers()
  const [within, across]: [Spot[], Spot[]] = [[], []]
  for (const spot of spotsOf(ranks)) {
    const [{ sequences, lengths, most, call }, i] = spot
    if (most.inRow.sequences > 1 && lengths[i]! < SHORTEST_PIECE) continue
    const before = lastRank.get(sequences[i]!)
    if (before > 0) (before === call.rank + 1 ? within : across).push(spot)
    lastRank.set(sequences[i]!, call.rank + 1)
  }
  return { within, across }
}

/** The data's own duplicates fall on one rank as often as on each other one, which tells how many to expect. */
function amongThemselves(ranks: Epoch): Found[] {
  const { within, across } = repeatsOf(ranks)
  const repeats = portionOf(across)
  if (isFew(repeats, ranks)) return []
  const expected = within.length * (ranks.length - 1)
  const byChance = expected + 4 * Math.sqrt(ranks.length * (expected + ranks.length))
  const isOverlap = across.length > Math.max(byChance, countSequences(ranks) * LEAST_OVERLAP)
  const what = `of epoch ${ranks[0]!.call.epoch} that another rank gets too`
  return findingsOf(
    'repeated-sequence',
    repeats,
    isOverlap ? { what, ...OVERLAP } : { what, severity: 'warning', ...UNCLEAR },
  )
}

/** One rank alone has these repeats too, so only their pattern tells them from duplicates in the data. */
function byWorkers(ranks: Epoch): Found[] {
  const repeats = ranks.flatMap((reading) => {
    const { within } = repeatsOf([reading])
    const batches = reading.batches()
    const echoed = new Set(batches.filter((batch, i) => batch === batches[i - 1])).size
    const isEchoed = echoed > Math.max(4, NEARLY_ALL * new Set(batches).size) && reading.batchSizes[0]! > 1
    const again = new Set(within.map(([{ sequences }, i]) => sequences[i]))
    const isMultiplied = reading.streams > 1 && again.size > NEARLY_ALL * new Set(reading.sequences).size
    return isEchoed || isMultiplied ? within : []
  })
  const what = `of epoch ${ranks[0]!.call.epoch} that their rank has had before`
  return repeats.length === 0 ? [] : findingsOf('repeated-sequence', portionOf(repeats), { what, ...WORKERS })
}
