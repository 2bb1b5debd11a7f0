import { letTimersRun } from '../../core/context.js'
import { seededRandom } from '../../core/random.js'
import { fractionsOf, isSplitMetric } from '../../tokenizers/splits/metrics.js'
import { bitsPerToken, RATIOS, type Ratio } from '../../tokenizers/statistics/metrics.js'
import { slackOf } from './margin.js'
import type { Measurement } from './measure.js'
import { directionOf, type RankMetric } from './options.js'

/** By how much the candidate is better than a baseline, and how sure that is. */
export interface Lead {
  /** Above 0 where the candidate is better. */
  value: number
  /** The ends of the two-sided percentile interval. */
  low: number
  high: number
  /** The documents on which the two differ; in a large corpus, the groups of them. */
  differing: number
  significant: boolean
  /** With `margin`: the interval of the lead plus the margin, the documents that it rests on, and whether it holds. */
  withMargin?: { low: number; high: number; documents: number; holds: boolean }
}

export interface LeadTest {
  metric: RankMetric
  margin: number
  confidence: number
  seed: number
}

/** With fewer, even a coin that falls the same way on each of them is too likely. A bootstrap cannot see that. */
export function fewestDiffering(confidence: number): number {
  return Math.ceil(Math.log2(2 / (1 - confidence)))
}

/** The numerator and the denominator of each unit in turn. */
function pairsOf({ statistics, splits }: Measurement, metric: RankMetric): number[] {
  if (isSplitMetric(metric)) return fractionsOf(splits, metric)!.pairs
  return statistics.units.all.flatMap((unit) => RATIOS[metric as Ratio](unit, bitsPerToken(statistics)))
}

/** A paired bootstrap: each resample draws the same documents for both. The observed vocabularies are held fixed. */
export async function bootstrapLead(
  candidate: Measurement,
  baseline: Measurement,
  { metric, margin, confidence, seed }: LeadTest,
  signal: AbortSignal | undefined,
): Promise<Lead> {
  const [own, theirs] = [pairsOf(candidate, metric), pairsOf(baseline, metric)]
  const count = own.length / 2
  /** For each unit: the candidate's numerator and denominator, then the baseline's. */
  const parts = Float64Array.from({ length: 4 * count }, (_, i) => (i & 2 ? theirs : own)[2 * (i >> 2) + (i & 1)]!)
  function leadOver(pick: (draw: number) => number): [lead: number, withMargin: number] {
    let [over, under, theirOver, theirUnder] = [0, 0, 0, 0]
    for (let draw = 0; draw < count; draw++) {
      const at = pick(draw) * 4
      over += parts[at]!
      under += parts[at + 1]!
      theirOver += parts[at + 2]!
      theirUnder += parts[at + 3]!
    }
    const theirValue = theirOver && theirOver / theirUnder
    const lead = directionOf(metric) * ((over && over / under) - theirValue) || 0
    return [lead, lead + slackOf(theirValue, margin) || 0]
  }

  const random = seededRandom(seed)
  const tail = (1 - confidence) / 2
  const leads = new Float64Array(Math.max(2000, Math.round(10 / tail)))
  const widened = new Float64Array(leads.length)
  for (let i = 0; i < leads.length; i++) {
    if (i % 100 === 0) await letTimersRun(signal)
    ;[leads[i], widened[i]] = leadOver(() => Math.floor(random() * count))
  }
  const [plain, wide] = [intervalOf(leads, tail), intervalOf(widened, tail)]

  let [differing, documents] = [0, 0]
  for (let at = 0; at < parts.length; at += 4) {
    const [over, under, theirOver, theirUnder] = [parts[at]!, parts[at + 1]!, parts[at + 2]!, parts[at + 3]!]
    if (over * theirUnder !== theirOver * under || (isSplitMetric(metric) && !under !== !theirUnder)) differing++
    if (under + theirUnder > 0) documents++
  }
  const fewest = fewestDiffering(confidence)
  return {
    value: leadOver((draw) => draw)[0],
    ...plain,
    differing,
    significant: plain.low > 0 && differing >= fewest,
    ...(margin > 0 && { withMargin: { ...wide, documents, holds: wide.low >= 0 && documents >= fewest } }),
  }
}

function intervalOf(values: Float64Array, tail: number): { low: number; high: number } {
  const cut = Math.floor(tail * values.sort().length)
  return { low: values[cut]!, high: values[values.length - 1 - cut]! }
}
