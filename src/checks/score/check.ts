import type { Entry } from '../../core/entry.js'
import { figure, figureBeside, plural } from '../../core/numbers.js'
import { rule } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { finding, MAX_CASES, type Case } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { textOf } from '../../data/messages.js'
import { asPrediction, scoreOf, type Prediction } from '../../data/predictions.js'
import { rowsOf } from '../../data/rows.js'
import { createFold, type Check } from '../check.js'
import { Least } from '../common/least.js'
import { judgeLimit } from '../common/limit.js'
import { PredictionSample } from '../views/predictions.js'

export const toScoreAbove: Check<[mean: number], GroupOptions> = {
  name: 'toScoreAbove',
  subject: 'predictions',
  parameters: { mean: rule('a finite number', Number.isFinite) },
  options: GROUP_RULES,
  plan({ name, subject, context }, limit) {
    const sample = context.views && !context.redact ? new PredictionSample() : undefined
    return createFold({
      feed: rowsOf(name, subject),
      noun: 'prediction',
      start: () => ({
        worst: new Least<Entry<Prediction>>(MAX_CASES, (a, b) => a.value.score! - b.value.score!),
        low: new Tally(),
        highest: -Infinity,
        // Of the distances from the limit, so that scores which all equal it are not above it by rounding.
        lead: 0,
      }),
      add(state, item, { count, offer }) {
        const entry = asPrediction(item)
        const score = scoreOf(entry)
        state.lead += score - limit
        state.highest = Math.max(state.highest, score)
        if (score <= limit) state.low.add(entry.location)
        count('mean', score)
        count('lead', score - limit)
        offer('score', () => describe(entry), -score)
        state.worst.offer(entry)
        sample?.add(entry)
      },
      finish({ worst, low, highest, lead }, { checked: rows, groups }) {
        if (sample) context.views!.push(sample.view())
        const meanOf = (own: Record<'lead' | 'rows', number>): number =>
          Number((limit + own.lead / own.rows).toPrecision(12))
        const mean = meanOf({ lead, rows })
        const lowest = worst.items[0]!.value.score!
        const tooLow = finding('score', {
          summary: `the mean is too low: ${figure(low.count)} of ${plural(rows, 'row')} at or below ${limit}, the worst first`,
          cases: worst.items.map((entry) => ({ location: entry.location, ...describe(entry) })),
          places: low.places.stretches,
          cause: 'The model answers these badly, or their targets or the judge are wrong.',
          fix: "Read the worst rows: llmData({ report: 'report' }) shows up to 300. With groupBy, see whether one kind of row scores low.",
        })
        return {
          groups: groups.finish((figures) => ({ rows: figures.rows!, mean: figures.mean! / figures.rows! })),
          expected: `a mean score above ${limit}`,
          measured: `${figureBeside(mean, limit)}, of scores from ${figure(lowest)} to ${figure(highest)}`,
          metrics: { mean, lowest, highest, rows },
          findings: judgeLimit<'lead' | 'rows'>(context, groups.finish(), {
            holds: mean > limit,
            findings: [tooLow],
            broken: `the mean is not above ${limit}`,
            breachOf: (own) => meanOf(own) <= limit && figureBeside(meanOf(own), limit),
          }),
        }
      },
    })
  },
}

function describe({ value }: Entry<Prediction>): Omit<Case, 'location'> {
  const { input, target, prediction, explanation, score } = value
  const texts = {
    input: typeof input === 'string' ? input || undefined : textOf(input.at(-1)!),
    target,
    prediction,
    explanation,
  }
  const shown = Object.entries(texts).flatMap(([name, text]) => (text === undefined ? [] : [[name, quote(text)]]))
  return { note: `it scores ${figure(score!)}`, evidence: Object.fromEntries(shown) }
}
