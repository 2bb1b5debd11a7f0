import type { RunContext } from '../../core/context.js'
import { plural } from '../../core/numbers.js'
import { createReport, type CheckReport } from '../../core/report.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { judge } from './findings.js'
import { leaderboard } from './leaderboard.js'
import { measureField } from './measure.js'
import type { Gate } from './options.js'
import { rankField } from './ranks.js'

export async function checkRank(tokenizer: LoadedTokenizer, gate: Gate, context: RunContext): Promise<CheckReport> {
  const field = await measureField(tokenizer, gate, context)
  const contests = rankField(field, gate)
  const documents = contests.reduce((sum, { candidate }) => sum + candidate.metrics.documents, 0)
  const ranks = contests.flatMap(({ candidate }) => Object.values(candidate.ranks))
  return createReport({
    check: 'toRankFirst',
    checked: documents,
    read: `${plural(documents, 'document')} from ${gate.corpora.map(({ text }) => text.description).join(' and ')}`,
    expected: `${tokenizer.name} is first by ${gate.by.join(' and ')} on every corpus${gate.lossless ? ', and loses no text' : ''}`,
    measured: `first in ${ranks.filter((rank) => rank === 1).length} of ${plural(ranks.length, 'ranking')}, against ${plural(field.baselines.length, 'baseline')}`,
    metrics: Object.fromEntries(
      contests.map(({ corpus, candidate, baselines }) => [
        corpus.name,
        [candidate, ...baselines].map(({ system, metrics, ranks: own }) => ({
          name: system.name,
          metrics,
          ranks: own,
        })),
      ]),
    ),
    tables: contests.map((contest) => leaderboard(contest, gate.by)),
    findings: judge(field, contests, gate),
  })
}
