import type { RunContext } from '../core/context.js'
import { readForCheck, type Entry, type Feed } from '../core/feed.js'
import { figure, figureBeside, plural } from '../core/numbers.js'
import { quote } from '../core/quote.js'
import { createReport, finding, MAX_CASES, type Case, type CheckReport } from '../core/report.js'
import { asPrediction, scoreOf, type Prediction } from '../prompts/predictions.js'
import { textOf } from '../prompts/rows.js'
import { Groups } from '../sources/groups.js'
import { Least, PredictionSample } from './views/predictions.js'

export async function checkScore(feed: Feed<unknown>, limit: number, context: RunContext): Promise<CheckReport> {
  const groups = new Groups(context.groupBy)
  const sample = context.views && !context.redact ? new PredictionSample() : undefined
  const worst = new Least<Entry<Prediction>>(MAX_CASES, (a, b) => a.value.score! - b.value.score!)
  let [rows, low, highest] = [0, 0, -Infinity]
  // Of the distances from the limit, so that scores which all equal it are not above it by rounding.
  let lead = 0
  for await (const chunk of readForCheck(feed, 'row', context)) {
    for (const item of chunk) {
      const entry = asPrediction(item)
      const score = scoreOf(entry)
      rows++
      lead += score - limit
      highest = Math.max(highest, score)
      if (score <= limit) low++
      groups.count(groups.add(entry), 'mean', score)
      worst.offer(entry)
      sample?.add(entry)
    }
  }
  if (sample) context.views!.push(sample.view())

  const mean = Number((limit + lead / rows).toPrecision(12))
  const lowest = worst.items[0]!.value.score!
  const grouping = groups.finish()
  for (const { figures } of grouping?.groups ?? []) figures.mean! /= figures.rows!
  const tooLow = finding('score', {
    summary: `the mean is too low: ${figure(low)} of ${plural(rows, 'row')} at or below ${limit}, the worst first`,
    cases: worst.items.map(describe),
    cause: 'The model answers these badly, or their targets or the judge are wrong.',
    fix: "Read the worst rows: llmData({ report: 'report' }) shows up to 300. With groupBy, see whether one kind of row scores low.",
  })
  return createReport({
    check: 'toScoreAbove',
    checked: rows,
    read: `${plural(rows, 'prediction')} from ${feed.description}`,
    groups: grouping,
    expected: `a mean score above ${limit}`,
    measured: `${figureBeside(mean, limit)}, of scores from ${figure(lowest)} to ${figure(highest)}`,
    metrics: { mean, lowest, highest, rows },
    findings: mean > limit ? [] : [tooLow],
  })
}

function describe({ value, location }: Entry<Prediction>): Case {
  const { input, target, prediction, explanation, score } = value
  const texts = {
    input: typeof input === 'string' ? input || undefined : textOf(input.at(-1)!),
    target,
    prediction,
    explanation,
  }
  const shown = Object.entries(texts).flatMap(([name, text]) => (text === undefined ? [] : [[name, quote(text)]]))
  return { location, note: `it scores ${figure(score!)}`, evidence: Object.fromEntries(shown) }
}
