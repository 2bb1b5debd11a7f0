import type { RunContext } from '../../core/context.js'
import type { BarsChart, SplitsView } from '../../core/views.js'
import { PieceTable } from '../../tokenizers/piece-table.js'
import { isFlattered } from './leaderboard.js'
import { placeInWords, slackOf } from './margin.js'
import { EXCERPT } from './measure.js'
import { BETTER, directionOf, type RankMetric } from './options.js'
import type { Ranking } from './ranks.js'

/** For each corpus, a leaderboard by each metric, and one text as each tokenizer splits it. */
export async function addGateViews(rankings: Ranking[], margin: number, context: RunContext): Promise<void> {
  for (const ranking of rankings) {
    context.views?.push(...ranking.by.map((metric) => bars(ranking, metric, margin)))
    if (ranking.corpus.excerpt) context.views?.push(await splits(ranking, context.signal))
  }
}

function bars({ corpus, candidate, baselines }: Ranking, metric: RankMetric, margin: number): BarsChart {
  const standings = [candidate, ...baselines].sort((a, b) => a.ranks[metric]! - b.ranks[metric]!)
  const best = standings[0]!.metrics[metric]!
  const line = { label: placeInWords(margin), value: best - directionOf(metric) * slackOf(best, margin) }
  return {
    kind: 'bars',
    title: `${corpus.name}: ${metric}`,
    note: `The best comes first: ${BETTER[metric]} is better.`,
    unit: metric,
    bars: standings.map((standing) => ({
      label: standing.system.name + (isFlattered(standing) ? ' (flattered)' : ''),
      value: standing.metrics[metric]!,
      ...(standing === candidate && { stands: 'candidate' as const }),
    })),
    ...(margin > 0 && { line }),
  }
}

async function splits({ corpus, candidate, baselines }: Ranking, signal: AbortSignal | undefined): Promise<SplitsView> {
  const text = corpus.excerpt
  const view: SplitsView = {
    kind: 'splits',
    title: `${corpus.name}: one text, as each tokenizer splits it`,
    note: `Up to ${EXCERPT} characters from the start of one document.`,
    text,
    splits: [],
  }
  for (const { system } of [candidate, ...baselines]) {
    const table = new PieceTable(system.tokenizer, signal)
    const indexes = await table.indexesOf(await system.tokenizer.encode(text))
    view.splits.push({ name: system.name, pieces: Array.from(indexes, (index) => table.pieces[index]!) })
  }
  return view
}
