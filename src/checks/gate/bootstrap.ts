import { letTimersRun } from '../../core/context.js'
import { seededRandom } from '../../core/random.js'
import { bitsPerToken, RATIOS, type Ratio } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'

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
}

export interface LeadTest {
  metric: Ratio
  /** 1 where higher is better, and -1 where lower is. */
  direction: 1 | -1
  confidence: number
  seed: number
}

/** With fewer, even a coin that falls the same way on each of them is too likely. A bootstrap cannot see that. */
export function fewestDiffering(confidence: number): number {
  return Math.ceil(Math.log2(2 / (1 - confidence)))
}

/** A paired bootstrap: each resample draws the same documents for both. The observed vocabularies are held fixed. */
export async function bootstrapLead(
  candidate: Statistics,
  baseline: Statistics,
  { metric, direction, confidence, seed }: LeadTest,
  signal: AbortSignal | undefined,
): Promise<Lead> {
  const units = [candidate.units.all, baseline.units.all] as const
  const count = units[0].length
  /** For each unit: the candidate's numerator and denominator, then the baseline's. */
  const parts = Float64Array.from(
    units[0].flatMap((_, i) =>
      [candidate, baseline].flatMap((each, side) => RATIOS[metric](units[side]![i]!, bitsPerToken(each))),
    ),
  )
  function leadOver(pick: (draw: number) => number): number {
    let [over, under, theirOver, theirUnder] = [0, 0, 0, 0]
    for (let draw = 0; draw < count; draw++) {
      const at = pick(draw) * 4
      over += parts[at]!
      under += parts[at + 1]!
      theirOver += parts[at + 2]!
      theirUnder += parts[at + 3]!
    }
    return direction * (over / under - theirOver / theirUnder) || 0
  }

  const random = seededRandom(seed)
  const tail = (1 - confidence) / 2
  const leads = new Float64Array(Math.max(2000, Math.round(10 / tail)))
  for (let i = 0; i < leads.length; i++) {
    if (i % 100 === 0) await letTimersRun(signal)
    leads[i] = leadOver(() => Math.floor(random() * count))
  }
  leads.sort()
  const cut = Math.floor(tail * leads.length)
  const [low, high] = [leads[cut]!, leads[leads.length - 1 - cut]!]

  let differing = 0
  for (let at = 0; at < parts.length; at += 4)
    if (parts[at]! * parts[at + 3]! !== parts[at + 2]! * parts[at + 1]!) differing++
  return {
    value: leadOver((draw) => draw),
    low,
    high,
    differing,
    significant: low > 0 && differing >= fewestDiffering(confidence),
  }
}
