import { figure, percent, plural } from '../../core/numbers.js'
import type { Table } from '../../core/report.js'
import { FLATTERING_SHARE } from '../common/on-text.js'
import type { Ranking, Standing } from './ranks.js'

export function isFlattered({ metrics }: Standing): boolean {
  return metrics.unknownTokenRatio > FLATTERING_SHARE
}

function shown(value: number): string {
  return value !== 0 && Math.abs(value) < 0.001 ? figure(value) : value.toFixed(3)
}

/** The tokenizers on one corpus, best first by the first metric. */
export function leaderboard({ corpus, by, candidate, baselines }: Ranking): Table {
  const standings = [candidate, ...baselines].sort((a, b) => (by[0] ? a.ranks[by[0]]! - b.ranks[by[0]]! : 0))
  const { documents, words } = candidate.metrics
  return {
    title: `${corpus.name}${corpus.role && corpus.role !== corpus.name ? ` (${corpus.role})` : ''}: ${plural(documents, 'document')}, ${plural(words, 'word')}`,
    columns: ['tokenizer', ...by, 'exact', 'unknown', 'vocabulary', 'MiB/s'],
    rows: standings.map((standing) => {
      const { system, metrics, ranks } = standing
      const mark = standing === candidate ? ' (candidate)' : isFlattered(standing) ? ' (flattered)' : ''
      return [
        system.name + mark,
        ...by.map((metric) => `${shown(metrics[metric]!)} #${ranks[metric]}`),
        percent(metrics.exactDocumentRatio),
        percent(metrics.unknownTokenRatio),
        system.tokenizer.vocabularySize === undefined ? '-' : figure(system.tokenizer.vocabularySize),
        metrics.throughputMibS.toFixed(1),
      ]
    }),
  }
}
