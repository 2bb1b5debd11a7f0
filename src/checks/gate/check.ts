import { writeFile } from 'node:fs/promises'
import { finishReading, type RunContext } from '../../core/context.js'
import { percent, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import type { Summary } from '../../core/report.js'
import { writeAtomically } from '../../core/write.js'
import { toPath } from '../../io/paths.js'
import { isOfMorphemes, isSplitMetric, needsOf } from '../../tokenizers/splits/metrics.js'
import { asTokenizer, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { judge } from './findings.js'
import { leaderboard } from './leaderboard.js'
import { placeInWords } from './margin.js'
import { FIRST_PART, measureAll } from './measure.js'
import { defineGate, GATE_RULES, type Gate, type GateOptions } from './options.js'
import { countRankings, lossesOf } from './places.js'
import { rankAll, type Ranking } from './ranks.js'
import { comparisonReport, type ComparisonReport } from './report.js'
import { showScripts } from './script-costs.js'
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
  await addGateViews(rankings, gate.margin, context)
  const costs = [measured.candidate, ...measured.baselines].map(({ name, measurements }) => ({
    name,
    corpora: measurements.map(({ splits }) => splits),
  }))
  const scripts = gate.scripts ? [showScripts(costs, context)] : []

  const documents = measured.corpora.reduce((sum, corpus) => sum + corpus.documents, 0)
  const [place, ranked] = [placeInWords(gate.margin), countRankings(rankings)]
  const surely = gate.confidence ? `, at ${percent(gate.confidence)} confidence` : ''
  const summary = {
    checked: documents,
    read: `${plural(documents, 'document')} from ${gate.corpora.map(({ text }) => text.description).join(' and ')}`,
    expected: `${tokenizer.name} is ${place} by ${gate.by.join(' and ')} on every corpus${surely}${gate.lossless ? ', and loses no text' : ''}`,
    measured: `${place} in ${ranked - lossesOf(rankings, gate.margin).length} of ${plural(ranked, 'ranking')}, against ${plural(measured.baselines.length, 'baseline')}`,
    metrics: { systems: comparison.systems },
    notes: notesOn(rankings, gate),
    tables: [...rankings.map(leaderboard), ...scripts],
    findings,
  }
  return { summary, comparison }
}

function notesOn(rankings: Ranking[], { by }: Gate): string[] {
  const notes = by.filter(isSplitMetric).flatMap((metric) => {
    const without = rankings.filter((ranking) => !ranking.by.includes(metric)).map(({ corpus }) => corpus.name)
    return without.length > 0 ? `${metric} is left out on ${listSome(without, 8)}: it needs ${needsOf(metric)}.` : []
  })
  if (rankings.some(({ corpus }) => corpus.morphemes) && !by.some(isOfMorphemes))
    notes.push('The morphemes were not read: by has neither morphScore nor morphPrecision.')
  if (rankings.some(({ corpus, candidate }) => candidate.repeats.documents < corpus.documents))
    notes.push(`Speed and determinism were measured on about the first ${FIRST_PART / 1024} KiB of each corpus.`)
  return notes
}
