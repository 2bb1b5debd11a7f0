import type { TokenizerMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Field, System } from './measure.js'
import { BETTER, type Gate, type NamedCorpus, type RankMetric } from './options.js'

/** One tokenizer on one corpus. */
export interface Standing {
  system: System
  metrics: TokenizerMetrics
  ranks: Partial<Record<RankMetric, number>>
}

export interface Contest {
  corpus: NamedCorpus
  candidate: Standing
  baselines: Standing[]
}

/** By how much `a` is better than `b`: above 0 if it is. */
export function lead(metric: RankMetric, a: number, b: number): number {
  return BETTER[metric] === 'lower' ? b - a : a - b
}

/** Equal values share a rank: 1, 1, 3. */
export function rankField({ candidate, baselines }: Field, { corpora, by }: Gate): Contest[] {
  return corpora.map((corpus, index) => {
    const metricsOf = (system: System): TokenizerMetrics => system.measurements[index]!.metrics
    const stand = (system: System): Standing => {
      const metrics = metricsOf(system)
      const rank = (metric: RankMetric): number =>
        1 +
        [candidate, ...baselines].filter((other) => lead(metric, metricsOf(other)[metric], metrics[metric]) > 0).length
      return { system, metrics, ranks: Object.fromEntries(by.map((metric) => [metric, rank(metric)])) }
    }
    return { corpus, candidate: stand(candidate), baselines: baselines.map(stand) }
  })
}
