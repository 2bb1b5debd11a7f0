// The findings about the candidate's place in the rankings.
import { figure, figureBeside, percent, plural, sum } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import type { Finding } from '../../core/report.js'
import { isOfMorphemes, isSplitMetric } from '../../tokenizers/splits/metrics.js'
import { findingIf } from '../common/findings.js'
import { fewestDiffering, type Lead } from './bootstrap.js'
import type { Gate, RankMetric } from './options.js'
import { isBehind, type Ranking } from './ranks.js'

export function countRankings(rankings: Ranking[]): number {
  return sum(rankings, ({ by }) => by.length)
}

/** A line for each ranking in which the candidate is behind the best by more than the margin. */
export function lossesOf(rankings: Ranking[], margin: number): { metric: RankMetric; line: string }[] {
  return rankings.flatMap(({ corpus, by, candidate, baselines }) =>
    by.flatMap((metric) => {
      const best = baselines.find(({ ranks }) => ranks[metric] === 1)
      if (!best || !isBehind(candidate, best, metric, margin)) return []
      const [own, theirs] = [candidate.metrics[metric]!, best.metrics[metric]!]
      const gap =
        theirs === 0 ? ', and there is no margin around 0' : `, which is ${percent(Math.abs(own / theirs - 1))} behind`
      const line = `On ${corpus.name} it is #${candidate.ranks[metric]} by ${metric}: ${figureBeside(own, theirs)}, against ${figureBeside(theirs, own)} for ${best.system.name}${margin > 0 ? gap : ''}.`
      return { metric, line }
    }),
  )
}

export function notFirst(rankings: Ranking[], { margin }: Gate): Finding[] {
  const losses = lossesOf(rankings, margin)
  const fixes = losses.map(({ metric }) =>
    /^digit|indent/i.test(metric)
      ? 'See how its pre-tokenizer splits digits and whitespace: no merge crosses those cuts.'
      : `Train it on more text of this kind, or with a larger vocabulary.${losses.every((each) => isSplitMetric(each.metric)) ? '' : ' toHaveFertilityBelow shows the costliest documents.'}`,
  )
  return findingIf(losses.length > 0, 'not-first', {
    count: losses.length,
    summary: `${rankings[0]!.candidate.system.name} is beaten${margin > 0 ? ` by more than ${percent(margin)}` : ''} in ${losses.length} of ${plural(countRankings(rankings), 'ranking')}`,
    cause: losses.map(({ line }) => line).join('\n'),
    fix: [...new Set(fixes)].join('\n'),
  })
}

export function notSignificant(rankings: Ranking[], { margin, confidence = 0 }: Gate): Finding[] {
  const doubts = rankings.flatMap(({ corpus, by, candidate, baselines }) =>
    baselines.flatMap((baseline) =>
      by.flatMap((metric) => {
        const lead = baseline.leads?.[metric]
        if (!lead || (lead.withMargin?.holds ?? lead.significant) || isBehind(candidate, baseline, metric, margin))
          return []
        const { name } = baseline.system
        const claim = margin > 0 ? `is within ${percent(margin)} of ${name}` : `leads ${name} by ${figure(lead.value)}`
        return `On ${corpus.name} it ${claim} in ${metric}, but ${doubtOf(lead, metric, confidence)}.`
      }),
    ),
  )
  const what =
    margin > 0 ? `${plural(doubts.length, 'place')} within ${percent(margin)}` : plural(doubts.length, 'lead')
  return findingIf(doubts.length > 0, 'lead-not-significant', {
    count: doubts.length,
    summary: `${what} could be chance, at ${percent(confidence)} confidence`,
    cause: doubts.join('\n'),
    fix: `Compare on more documents. ${margin > 0 ? 'If the doubt stays, it is at the edge of the margin.' : 'If the lead stays this small, the two are as good as each other.'}`,
  })
}

function doubtOf({ low, high, differing, withMargin }: Lead, metric: RankMetric, confidence: number): string {
  const [noun, fewest] = [isOfMorphemes(metric) ? 'word' : 'document', fewestDiffering(confidence)]
  if (!withMargin)
    return differing < fewest
      ? `they differ on only ${plural(differing, noun)}`
      : `its interval is ${figure(low)} to ${figure(high)}`
  return withMargin.documents < fewest
    ? `that rests on only ${plural(withMargin.documents, noun)}`
    : `the interval of what is left of the margin is ${figure(withMargin.low)} to ${figure(withMargin.high)}`
}

export function tiedFirst(rankings: Ranking[]): Finding[] {
  const ties = rankings.flatMap(({ corpus, by, candidate, baselines }) =>
    by.flatMap((metric) => {
      const level = baselines.filter(({ metrics }) => metrics[metric] === candidate.metrics[metric])
      // Two tokenizers can well both split no character, or all numbers alike.
      const isPerfect = isSplitMetric(metric) && [0, 1].includes(candidate.metrics[metric]!)
      if (candidate.ranks[metric] !== 1 || level.length === 0 || isPerfect) return []
      return `On ${corpus.name} it has exactly the ${metric} of ${listSome(level.map(({ system }) => system.name))}.`
    }),
  )
  return findingIf(ties.length > 0, 'tied-first', {
    count: ties.length,
    summary: `first place is shared in ${plural(ties.length, 'ranking')}`,
    cause: ties.join('\n'),
    fix: 'Check that the baseline is not the same tokenizer, and that the corpus has text on which they differ.',
  })
}
