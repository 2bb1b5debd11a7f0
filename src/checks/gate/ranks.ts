import type { RunContext } from '../../core/context.js'
import type { Ratio } from '../../tokenizers/statistics/metrics.js'
import { bootstrapLead, type Lead } from './bootstrap.js'
import type { Measurements, MeasuredCorpus, Measurement, System } from './measure.js'
import { BETTER, type Gate, type RankMetric } from './options.js'

/** One tokenizer on one corpus. */
export interface Standing extends Measurement {
  system: System
  ranks: Partial<Record<RankMetric, number>>
  /** Of a baseline, with `confidence`: the candidate's lead over it. */
  leads?: Partial<Record<RankMetric, Lead>>
}

export interface Ranking {
  corpus: MeasuredCorpus
  candidate: Standing
  baselines: Standing[]
}

/** Equal values share a rank: 1, 1, 3. */
export async function rankAll(
  measured: Measurements,
  { by, confidence, seed }: Gate,
  context: RunContext,
): Promise<Ranking[]> {
  const systems = [measured.candidate, ...measured.baselines]
  const rankings: Ranking[] = []
  for (const [index, corpus] of measured.corpora.entries()) {
    const [candidate, ...baselines] = systems.map((system): Standing => {
      const measurement = system.measurements[index]!
      const beats = (other: System, metric: RankMetric): boolean =>
        direction(metric) * (other.measurements[index]!.metrics[metric] - measurement.metrics[metric]) > 0
      const ranks = by.map((metric) => [metric, 1 + systems.filter((other) => beats(other, metric)).length] as const)
      return { ...measurement, system, ranks: Object.fromEntries(ranks) }
    }) as [Standing, ...Standing[]]

    for (const baseline of confidence === undefined ? [] : baselines) {
      baseline.leads = {}
      for (const metric of by) {
        const test = { metric: metric as Ratio, direction: direction(metric), confidence: confidence!, seed }
        baseline.leads[metric] = await bootstrapLead(candidate.statistics, baseline.statistics, test, context.signal)
      }
    }
    rankings.push({ corpus, candidate, baselines })
  }
  return rankings
}

function direction(metric: RankMetric): 1 | -1 {
  return BETTER[metric] === 'higher' ? 1 : -1
}
