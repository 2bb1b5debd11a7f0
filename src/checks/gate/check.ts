import { writeFile } from 'node:fs/promises'
import { finishReading, type RunContext } from '../../core/context.js'
import { percent, plural } from '../../core/numbers.js'
import type { Summary } from '../../core/report.js'
import { writeAtomically } from '../../core/write.js'
import { toPath } from '../../io/paths.js'
import { asTokenizer, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { judge } from './findings.js'
import { leaderboard } from './leaderboard.js'
import { FIRST_PART, measureAll } from './measure.js'
import { defineGate, GATE_RULES, type Gate, type GateOptions } from './options.js'
import { rankAll } from './ranks.js'
import { comparisonReport, type ComparisonReport } from './report.js'
import { addGateViews } from './views.js'

export const toRankFirst: Check<[], GateOptions> = {
  name: 'toRankFirst',
  subject: 'tokenizer',
  options: GATE_RULES,
  prints: () => true,
  plan: async ({ name, subject, options, context }) =>
    (await runGate(asTokenizer(name, subject), defineGate(name, options), context)).summary,
}

export async function runGate(
  tokenizer: LoadedTokenizer,
  gate: Gate,
  context: RunContext,
): Promise<{ summary: Summary; comparison: ComparisonReport }> {
  const measured = await measureAll(tokenizer, gate, context)
  const rankings = await rankAll(measured, gate, context)
  const findings = judge(measured, rankings, gate)
  await finishReading(context)
  const comparison = comparisonReport(measured, rankings, [...findings, ...context.faults.findings()], gate)
  if (gate.report)
    await writeAtomically(toPath(gate.report), (draft) => writeFile(draft, `${JSON.stringify(comparison, null, 2)}\n`))
  await addGateViews(rankings, gate.by, context)

  const documents = measured.corpora.reduce((sum, corpus) => sum + corpus.documents, 0)
  const ranks = rankings.flatMap(({ candidate }) => Object.values(candidate.ranks))
  const partly = rankings.some(({ corpus, candidate }) => candidate.repeats.documents < corpus.documents)
  const surely = gate.confidence ? `, at ${percent(gate.confidence)} confidence` : ''
  const summary = {
    checked: documents,
    read: `${plural(documents, 'document')} from ${gate.corpora.map(({ text }) => text.description).join(' and ')}`,
    expected: `${tokenizer.name} is first by ${gate.by.join(' and ')} on every corpus${surely}${gate.lossless ? ', and loses no text' : ''}`,
    measured: `first in ${ranks.filter((rank) => rank === 1).length} of ${plural(ranks.length, 'ranking')}, against ${plural(measured.baselines.length, 'baseline')}`,
    metrics: { systems: comparison.systems },
    notes: partly
      ? [`Speed and determinism were measured on about the first ${FIRST_PART / 1024} KiB of each corpus.`]
      : [],
    tables: rankings.map((ranking) => leaderboard(ranking, gate.by)),
    findings,
  }
  return { summary, comparison }
}
