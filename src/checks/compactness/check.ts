import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import type { Case, Finding, Table } from '../../core/report.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { basicMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import type { Check } from '../check.js'
import { findingIf } from '../common/findings.js'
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
      ...findingIf(!(metrics.fertility < limit), 'fertility', {
        summary: `${fertility} tokens per word is not below ${limit}`,
        cases: costliest(statistics),
        ...TOO_MANY_TOKENS,
      }),
      ...flattery(statistics),
    ]
    return {
      ...readBy(on, statistics.documents, statistics.engine),
      expected: `fewer than ${limit} tokens per word`,
      measured: `${fertility} (${plural(metrics.tokens, 'token')}, ${plural(metrics.words, 'word')})`,
      metrics: { ...metrics, engine: statistics.engine },
      tables: context.groupBy === undefined ? fertilityByFile(statistics) : [],
      groups: byGroup(statistics, context, ({ tokens, words }) => ({ fertility: words && tokens / words })),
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
      ...findingIf(value < low, 'characters-per-token', {
        summary: `${shown} characters per token is under ${low}`,
        cases: costliest(statistics),
        ...TOO_MANY_TOKENS,
      }),
      ...findingIf(value > high, 'characters-per-token', {
        summary: `${shown} characters per token is over ${high}`,
        cause: 'The tokenizer drops text, or the corpus is very repetitive or is what the tokenizer was trained on.',
        fix: 'Check with toRoundTrip that nothing is lost. If nothing is, widen the range.',
      }),
      ...flattery(statistics),
    ]
    return {
      ...readBy(on, statistics.documents, statistics.engine),
      expected: `${low} to ${high} characters per token`,
      measured: `${shown} (${plural(metrics.characters, 'character')}, ${plural(metrics.tokens, 'token')})`,
      metrics: { ...metrics, engine: statistics.engine },
      groups: byGroup(statistics, context, ({ tokens, characters }) => ({
        charactersPerToken: tokens && characters / tokens,
      })),
      findings,
    }
  },
}

function flattery({ unknownTokens, tokens }: Statistics): Finding[] {
  const share = unknownTokens / tokens
  return flattered(`${percent(share)} of the tokens are unknown`, Number(share > FLATTERING_SHARE))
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
