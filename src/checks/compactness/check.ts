import type { RunContext } from '../../core/context.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { finding, type Case, type Found, type Table } from '../../core/report.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { basicMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import type { Sums } from '../../tokenizers/statistics/units.js'
import type { Check } from '../check.js'
import { judgeLimit } from '../common/limit.js'
import { byGroup, flattered, FLATTERING_SHARE, onText, readBy, statisticsWithTokens } from '../common/on-text.js'
import type { Range } from '../common/options.js'

const MOST_FILES = 10

const TOO_MANY_TOKENS = {
  cause: 'The vocabulary fits this text badly, or the text holds markup, encoded data or a script without spaces.',
  fix: 'Look at the costliest documents above. Clean or filter such text, or train the tokenizer on more like it.',
}

export const toHaveFertilityBelow: Check<[limit: number, text: unknown], GroupOptions & ExecutorOptions> = {
  name: 'toHaveFertilityBelow',
  subject: 'tokenizer',
  parameters: { limit: is.positive, text: is.checkedLater },
  options: { ...GROUP_RULES, ...EXECUTOR_RULES },
  async plan({ name, subject, context }, limit, text) {
    const on = onText(name, subject, text)
    const statistics = await statisticsWithTokens(on, context)
    const metrics = basicMetrics(statistics)
    const fertility = figureBeside(metrics.fertility, limit)
    const findings = [
      ...judgeLimit<keyof Sums>(context, statistics.groups, {
        holds: metrics.fertility < limit,
        findings: [
          finding('fertility', {
            summary: `${fertility} tokens per word is not below ${limit}`,
            cases: costliest(statistics),
            ...TOO_MANY_TOKENS,
          }),
        ],
        broken: `not below ${limit} tokens per word`,
        breachOf({ tokens, words }) {
          if (tokens === 0 || words === 0)
            return tokens + words > 0 && `${plural(tokens, 'token')} for ${plural(words, 'word')}`
          return tokens / words >= limit && figureBeside(tokens / words, limit)
        },
      }),
      ...flattery(statistics, context),
    ]
    return {
      ...readBy(on, statistics.documents, statistics.engine),
      expected: `fewer than ${limit} tokens per word`,
      measured: `${fertility} (${plural(metrics.tokens, 'token')}, ${plural(metrics.words, 'word')})`,
      metrics: { ...metrics, engine: statistics.engine },
      tables: context.groupBy === undefined ? fertilityByFile(statistics) : [],
      groups: byGroup(statistics, context, ({ tokens, words }) => ({ fertility: words && tokens / words })),
      notes: noteOnBlankGroups(statistics, context),
      findings,
    }
  },
}

export const toHaveCharactersPerTokenWithin: Check<[range: Range, text: unknown], GroupOptions & ExecutorOptions> = {
  name: 'toHaveCharactersPerTokenWithin',
  subject: 'tokenizer',
  parameters: { range: is.range, text: is.checkedLater },
  options: { ...GROUP_RULES, ...EXECUTOR_RULES },
  async plan({ name, subject, context }, [low, high], text) {
    const on = onText(name, subject, text)
    const statistics = await statisticsWithTokens(on, context)
    const metrics = basicMetrics(statistics)
    const value = metrics.charactersPerToken
    const shown = figureBeside(value, low, high)
    const findings = [
      ...judgeLimit<keyof Sums>(context, statistics.groups, {
        holds: value >= low,
        findings: [
          finding('characters-per-token', {
            summary: `${shown} characters per token is under ${low}`,
            cases: costliest(statistics),
            ...TOO_MANY_TOKENS,
          }),
        ],
        broken: `under ${low} characters per token`,
        breachOf: ({ characters, tokens }) => characters / tokens < low && figureBeside(characters / tokens, low),
        casesOf: 'fertility',
      }),
      ...judgeLimit<keyof Sums>(context, statistics.groups, {
        holds: value <= high,
        findings: [
          finding('characters-per-token', {
            summary: `${shown} characters per token is over ${high}`,
            cause:
              'The tokenizer drops text, or the corpus is very repetitive or is what the tokenizer was trained on.',
            fix: 'Check with toRoundTrip that nothing is lost. If nothing is, widen the range.',
          }),
        ],
        broken: `over ${high} characters per token`,
        breachOf({ characters, tokens, words }) {
          if (tokens === 0) return words > 0 && `no token for ${plural(characters, 'character')}`
          return characters / tokens > high && figureBeside(characters / tokens, high)
        },
      }),
      ...flattery(statistics, context),
    ]
    return {
      ...readBy(on, statistics.documents, statistics.engine),
      expected: `${low} to ${high} characters per token`,
      measured: `${shown} (${plural(metrics.characters, 'character')}, ${plural(metrics.tokens, 'token')})`,
      metrics: { ...metrics, engine: statistics.engine },
      groups: byGroup(statistics, context, ({ tokens, characters }) => ({
        charactersPerToken: tokens && characters / tokens,
      })),
      notes: noteOnBlankGroups(statistics, context),
      findings,
    }
  },
}

function flattery(statistics: Statistics, context: RunContext): Found[] {
  const shareOf = ({ unknownTokens, tokens }: Sums): number => unknownTokens / tokens
  return judgeLimit<keyof Sums>(context, statistics.groups, {
    holds: shareOf(statistics) <= FLATTERING_SHARE,
    findings: flattered(`${percent(shareOf(statistics))} of the tokens are unknown`, 1),
    broken: `over ${percent(FLATTERING_SHARE)} of the tokens are unknown`,
    breachOf: (sums) => shareOf(sums) > FLATTERING_SHARE && percent(shareOf(sums)),
    casesOf: 'unknown-token',
  })
}

function noteOnBlankGroups({ groups }: Statistics, { eachGroup }: RunContext): string[] {
  const blank = eachGroup ? groups!.groups.filter(({ figures }) => figures.tokens! + figures.words! === 0).length : 0
  return blank === 0 ? [] : [`Without a word or a token, and so without a figure to judge: ${plural(blank, 'group')}.`]
}

function costliest(statistics: Statistics): Case[] {
  return statistics.costliest.map(({ location, tokens, words, excerpt }) => ({
    location,
    note: `${plural(tokens, 'token')} for ${plural(words, 'word')}`,
    evidence: { text: excerpt },
  }))
}

function fertilityByFile({ byFile }: Statistics): Table[] {
  if (byFile.size < 2) return []
  const files = [...byFile].map(([file, totals]) => ({
    file,
    ...totals,
    fertility: totals.words && totals.tokens / totals.words,
  }))
  const worst = files.sort((a, b) => b.fertility - a.fertility).slice(0, MOST_FILES)
  return [
    {
      title: files.length > MOST_FILES ? `The ${MOST_FILES} costliest of ${plural(files.length, 'file')}` : 'By file',
      columns: ['file', 'documents', 'fertility'],
      rows: worst.map(({ file, documents, words, fertility }) => [
        file,
        figure(documents),
        words === 0 ? '-' : fertility.toFixed(3),
      ]),
    },
  ]
}
