import type { RunContext } from '../../core/context.js'
import { bootstrapLead, type Lead } from './bootstrap.js'
import { slackOf } from './margin.js'
import type { Measurements, MeasuredCorpus, Measurement, System } from './measure.js'
import { directionOf, type Gate, type RankMetric } from './options.js'

/** One tokenizer on one corpus. */
export interface Standing extends Measurement {
  system: System
  ranks: Partial<Record<RankMetric, number>>
  /** Of a baseline, with `confidence`: the candidate's lead over it. */
  leads?: Partial<Record<RankMetric, Lead>>
}

export interface Ranking {
  corpus: MeasuredCorpus
  /** The metrics of the gate that have a meaning on this corpus. */
  by: RankMetric[]
  candidate: Standing
  baselines: Standing[]
}

/** Equal values share a rank: 1, 1, 3. */
export async function rankAll(
  measured: Measurements,
  { by: all, margin, confidence, seed }: Gate,
  context: RunContext,
): Promise<Ranking[]> {
  const systems = [measured.candidate, ...measured.baselines]
  const rankings: Ranking[] = []
  for (const [index, corpus] of measured.corpora.entries()) {
    const by = all.filter((metric) => measured.candidate.measurements[index]!.metrics[metric] !== undefined)
    const [candidate, ...baselines] = systems.map((system): Standing => {
      const measurement = system.measurements[index]!
      const beats = (other: System, metric: RankMetric): boolean =>
        directionOf(metric) * (other.measurements[index]!.metrics[metric]! - measurement.metrics[metric]!) > 0
      const ranks = by.map((metric) => [metric, 1 + systems.filter((other) => beats(other, metric)).length] as const)
      return { ...measurement, system, ranks: Object.fromEntries(ranks) }
    }) as [Standing, ...Standing[]]

    for (const baseline of confidence === undefined ? [] : baselines) {
      baseline.leads = {}
      for (const metric of by) {
        const test = { metric, margin, confidence: confidence!, seed }
        baseline.leads[metric] = await bootstrapLead(candidate, baseline, test, context.signal)
      }
    }
    rankings.push({ corpus, by, candidate, baselines })
  }
  return rankings
}

/** Whether the candidate is behind this baseline by more than the margin. */
export function isBehind(candidate: Standing, baseline: Standing, metric: RankMetric, margin: number): boolean {
  const theirs = baseline.metrics[metric]!
  return directionOf(metric) * (candidate.metrics[metric]! - theirs) + slackOf(theirs, margin) < 0
}
