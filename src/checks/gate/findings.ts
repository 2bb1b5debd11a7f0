import { figure, percent, plural } from '../../core/numbers.js'
import { listSome } from '../../core/quote.js'
import { MAX_CASES, type Finding } from '../../core/report.js'
import { mergeTallies } from '../../core/tally.js'
import { formatHubAddress, parseHubAddress } from '../../io/hub/address.js'
import { findingIf } from '../common/findings.js'
import { flattered } from '../common/on-text.js'
import { nonDeterministic } from '../determinism/check.js'
import { isFlattered } from './leaderboard.js'
import type { Measurements } from './measure.js'
import type { Gate } from './options.js'
import { notFirst, notSignificant, tiedFirst } from './places.js'
import type { Ranking } from './ranks.js'

/** Every way in which the candidate falls short of the gate. */
export function judge(measured: Measurements, rankings: Ranking[], gate: Gate): Finding[] {
  return [
    ...notFirst(rankings, gate),
    ...unmeasured('baseline-missing', measured),
    ...(gate.lossless ? notLossless(measured, gate) : []),
    ...notSignificant(rankings, gate),
    ...measured.candidate.measurements.flatMap(({ repeats }) => nonDeterministic(repeats)).slice(0, 1),
    ...tiedFirst(rankings),
    ...unmeasured('baseline-failed', measured),
    ...flatteredSystems(rankings),
    ...unpinned(measured),
  ]
}

function unpinned({ candidate, baselines, corpora }: Measurements): Finding[] {
  const sources = new Map([
    ...[candidate, ...baselines].flatMap(({ origin }) => (origin.hub ? [[origin.source!, origin.hub] as const] : [])),
    ...corpora.flatMap(({ hubSources }) => [...hubSources]),
  ])
  const moving = [...sources].filter(([, { pinned }]) => !pinned)
  return findingIf(moving.length > 0, 'unpinned-source', {
    count: moving.length,
    summary: `no commit is named in ${listSome(
      moving.map(([source]) => source),
      4,
    )}`,
    cause: 'A branch or a tag can move, and the verdict with it.',
    fix: moving
      .map(([source, { commit }]) => `Write ${formatHubAddress({ ...parseHubAddress(source), revision: commit! })}`)
      .join('\n'),
  })
}

function unmeasured(code: 'baseline-missing' | 'baseline-failed', measured: Measurements): Finding[] {
  const required = code === 'baseline-missing'
  const failed = measured.failed.filter((baseline) => baseline.required === required)
  const errors = failed.map(({ name, error }) => ({ name, ...error.split() }))
  return findingIf(failed.length > 0, code, {
    count: failed.length,
    summary: `${listSome(failed.map(({ name }) => name))} could not be measured, and ${required ? 'must be' : 'is left out of the ranks'}`,
    evidence: Object.fromEntries(errors.flatMap(({ name, evidence }) => (evidence ? [[name, evidence]] : []))),
    cause: errors.map(({ name, safe }) => `${name}: ${safe.split('\nFix: ')[0]}`).join('\n'),
    fix: [
      ...new Set(errors.flatMap(({ safe }) => safe.split('\nFix: ')[1] ?? [])),
      required
        ? 'To go on without a baseline, list the others in required.'
        : 'Mend the source, or remove the baseline.',
    ].join('\n'),
  })
}

/** In a document that comes back whole, an unknown token is only the text of that token. */
function notLossless({ candidate }: Measurements, { corpora }: Gate): Finding[] {
  const lossy = candidate.measurements
    .map(({ statistics }, i) => ({ statistics, corpus: corpora[i]!.name }))
    .filter(({ statistics }) => statistics.changes.count > 0)
  const cases = lossy.flatMap(({ statistics: { changes } }) =>
    [...changes.byCause.values()].map((tally) => tally.cases[0]!),
  )
  return findingIf(lossy.length > 0, 'not-lossless', {
    summary: `${candidate.name} loses text`,
    cases: cases.slice(0, MAX_CASES),
    places: lossy.flatMap(
      ({ statistics: { changes } }) => mergeTallies([...changes.byCause.values()]).places.stretches,
    ),
    cause: lossy
      .map(({ corpus, statistics: { changes, documents, unknownTokens } }) => {
        return `On ${corpus}, ${figure(changes.count)} of ${plural(documents, 'document')} came back changed, with ${plural(unknownTokens, 'unknown token')}.`
      })
      .join('\n'),
    fix: 'toRoundTrip gives the causes. If the loss is intended, set lossless: false.',
  })
}

/** Only a warning: a rival cannot be mended, and a candidate that loses text is not lossless. */
function flatteredSystems(rankings: Ranking[]): Finding[] {
  const marked = rankings.flatMap(({ corpus, candidate, baselines }) =>
    [candidate, ...baselines]
      .filter(isFlattered)
      .map(({ system, metrics }) => `${percent(metrics.unknownTokenRatio)} for ${system.name} on ${corpus.name}`),
  )
  const found = flattered(`the share of unknown tokens is ${listSome(marked, 4)}`, marked.length)
  return found.map((each) => ({ ...each, severity: 'warning' }))
}
