import type { FindingCode } from '../../core/codes.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { MAX_CASES, type Advice, type Found } from '../../core/report.js'
import { mergeTallies, Tally } from '../../core/tally.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import type { ChangeCause } from '../../tokenizers/statistics/changes.js'
import {
  allMetrics,
  basicMetrics,
  RATIOS,
  type Ratio,
  type TokenizerMetrics,
} from '../../tokenizers/statistics/metrics.js'
import { statisticsOf } from '../../tokenizers/statistics/shared.js'
import type { Sums } from '../../tokenizers/statistics/units.js'
import type { Check } from '../check.js'
import { judgeLimit } from '../common/limit.js'
import { byGroup, onText, readBy } from '../common/on-text.js'

/** With any floor given, only the floors are judged. */
export interface RoundTripFloors {
  /** The least share of documents that must come back exactly. */
  minExactRatio?: number
  minByteFidelity?: number
  minCharacterFidelity?: number
}

const FLOORS = [
  ['minExactRatio', 'exactDocumentRatio'],
  ['minByteFidelity', 'byteFidelity'],
  ['minCharacterFidelity', 'characterFidelity'],
] as const

const ADVICE: Record<ChangeCause, Advice> = {
  'whitespace at the ends': {
    cause: 'the tokenizer adds or strips whitespace at the start or end',
    fix: "Check add_prefix_space or prepend_scheme. If the ends do not matter, allow: ['round-trip-whitespace'].",
  },
  'unknown token': {
    cause: 'the vocabulary lacks a character, which becomes the unknown token',
    fix: 'Use byte fallback or a byte-level vocabulary. toHaveNoUnknownTokens lists the characters.',
  },
  'Unicode normalisation': {
    cause: 'a normalizer (NFC, NFKC, accent stripping) rewrites characters',
    fix: 'Remove the normalizer, or normalise the corpus in the same way.',
  },
  case: { cause: 'the tokenizer changes case', fix: 'Remove the Lowercase normalizer, or use a cased vocabulary.' },
  whitespace: {
    cause: 'spaces or line breaks are lost or added',
    fix: 'Use a pre-tokenizer that keeps whitespace, such as ByteLevel, and the decoder that belongs to it.',
  },
  'special-token text': {
    cause: 'the text spells a special token, and is read as that token',
    fix: 'Remove or escape special-token text in the corpus.',
  },
  'lone surrogate': {
    cause: 'the text holds half of a surrogate pair, which UTF-8 cannot store',
    fix: 'Mend the text: it was probably cut in the middle of an emoji.',
  },
  'dropped or replaced character': {
    cause: 'a character is dropped or replaced',
    fix: 'Check that the vocabulary covers every byte, and that the decoder matches the pre-tokenizer.',
  },
}

export const toRoundTrip: Check<[text: unknown], RoundTripFloors & GroupOptions & ExecutorOptions> = {
  name: 'toRoundTrip',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: {
    minExactRatio: is.share,
    minByteFidelity: is.share,
    minCharacterFidelity: is.share,
    ...GROUP_RULES,
    ...EXECUTOR_RULES,
  },
  async plan({ name, subject, options: floors, context }, text) {
    const on = onText(name, subject, text)
    const withEdits = floors.minByteFidelity !== undefined || floors.minCharacterFidelity !== undefined
    const statistics = await statisticsOf(on.tokenizer, on.text, withEdits, context)
    const metrics: Partial<TokenizerMetrics> = withEdits ? allMetrics(statistics) : basicMetrics(statistics)
    const { documents, changes } = statistics

    const given = FLOORS.flatMap(([option, metric]) => {
      const floor = floors[option]
      return floor === undefined ? [] : [{ metric, floor, value: metrics[metric]! }]
    })
    const withinFloors = given.length > 0 && given.every(({ value, floor }) => value >= floor)
    const causes = [...changes.byCause].sort((a, b) => b[1].count - a[1].count)
    const atEnds = ([cause]: [ChangeCause, Tally]): boolean => cause === 'whitespace at the ends'

    return {
      ...readBy(on, documents, statistics.engine),
      expected:
        given.map(({ metric, floor }) => `${metric} of at least ${floor}`).join(', ') ||
        'every document decodes to itself',
      measured: [
        ...given.map(({ metric, value, floor }) => `${metric} ${figureBeside(value, floor)}`),
        `${figure(changes.count)} of ${plural(documents, 'document')} changed${changes.count > 0 ? ` (${percent(changes.count / documents)})` : ''}`,
      ].join('; '),
      metrics: {
        ...metrics,
        engine: statistics.engine,
        changedByCause: Object.fromEntries(causes.map(([cause, { count }]) => [cause, count])),
      },
      groups: byGroup(statistics, context, (sums) => ({ changed: sums.documents - sums.exact })),
      findings: judgeLimit<keyof Sums>(context, statistics.groups, {
        holds: withinFloors,
        findings: [
          ...changed(
            'round-trip',
            causes.filter((each) => !atEnds(each)),
            'changed',
          ),
          ...changed('round-trip-whitespace', causes.filter(atEnds), 'with other whitespace at the start or end'),
        ],
        broken: 'under a floor',
        breachOf: (sums) => floorsBroken(sums, given).join(' and ') || false,
      }),
    }
  },
}

function floorsBroken(sums: Sums, floors: { metric: Ratio; floor: number }[]): string[] {
  return floors.flatMap(({ metric, floor }) => {
    const [over, under] = RATIOS[metric](sums, 0)
    return over / under < floor ? `${metric} ${figureBeside(over / under, floor)}` : []
  })
}

function changed(code: FindingCode, causes: [ChangeCause, Tally][], how: string): Found[] {
  const all = mergeTallies(causes.map(([, tally]) => tally))
  return all.findings(code, {
    summary: `${plural(all.count, 'document')} came back ${how}`,
    cases: causes.flatMap(([, { cases }]) => cases.slice(0, Math.ceil(MAX_CASES / causes.length))),
    cause: causes.map(([cause, tally]) => `In ${plural(tally.count, 'document')}, ${ADVICE[cause].cause}.`).join('\n'),
    fix: causes.map(([cause]) => ADVICE[cause].fix).join('\n'),
  })
}
