import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { createReport, finding, type Case, type CheckReport, type Finding, type Table } from '../../core/report.js'
import { basicMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import { statisticsOf } from '../../tokenizers/statistics/shared.js'
import { byGroup, flattered, FLATTERING_SHARE, readBy, type OnText } from './subject.js'

const MOST_FILES = 10

const TOO_MANY_TOKENS = {
  cause: 'The vocabulary fits this text badly, or the text holds markup, encoded data or a script without spaces.',
  fix: 'Look at the costliest documents above. Clean or filter such text, or train the tokenizer on more like it.',
}

export async function checkFertility(on: OnText, limit: number, context: RunContext): Promise<CheckReport> {
  const statistics = await statisticsWithTokens(on, context)
  const metrics = basicMetrics(statistics)
  const fertility = figureBeside(metrics.fertility, limit)
  const findings = flattery(statistics)
  if (!(metrics.fertility < limit)) {
    findings.unshift(
      finding('fertility', {
        summary: `${fertility} tokens per word is not below ${limit}`,
        cases: costliest(statistics),
        ...TOO_MANY_TOKENS,
      }),
    )
  }
  return createReport({
    check: 'toHaveFertilityBelow',
    ...readBy(on, statistics.documents, statistics.engine),
    expected: `fewer than ${limit} tokens per word`,
    measured: `${fertility} (${plural(metrics.tokens, 'token')}, ${plural(metrics.words, 'word')})`,
    metrics: { ...metrics, engine: statistics.engine },
    tables: context.groupBy === undefined ? fertilityByFile(statistics) : [],
    groups: byGroup(statistics, context, ({ tokens, words }) => ({ fertility: words && tokens / words })),
    findings,
  })
}

export async function checkCharactersPerToken(
  on: OnText,
  [low, high]: readonly [number, number],
  context: RunContext,
): Promise<CheckReport> {
  const statistics = await statisticsWithTokens(on, context)
  const metrics = basicMetrics(statistics)
  const value = metrics.charactersPerToken
  const shown = figureBeside(value, low, high)
  const findings = flattery(statistics)
  if (value < low) {
    findings.unshift(
      finding('characters-per-token', {
        summary: `${shown} characters per token is under ${low}`,
        cases: costliest(statistics),
        ...TOO_MANY_TOKENS,
      }),
    )
  } else if (value > high) {
    findings.unshift(
      finding('characters-per-token', {
        summary: `${shown} characters per token is over ${high}`,
        cause: 'The tokenizer drops text, or the corpus is very repetitive or is what the tokenizer was trained on.',
        fix: 'Check with toRoundTrip that nothing is lost. If nothing is, widen the range.',
      }),
    )
  }
  return createReport({
    check: 'toHaveCharactersPerTokenWithin',
    ...readBy(on, statistics.documents, statistics.engine),
    expected: `${low} to ${high} characters per token`,
    measured: `${shown} (${plural(metrics.characters, 'character')}, ${plural(metrics.tokens, 'token')})`,
    metrics: { ...metrics, engine: statistics.engine },
    groups: byGroup(statistics, context, ({ tokens, characters }) => ({
      charactersPerToken: tokens && characters / tokens,
    })),
    findings,
  })
}

/** A tokenizer that drops everything would have a fertility of 0, and pass any limit. */
export async function statisticsWithTokens(
  { tokenizer, text, executor }: OnText,
  context: RunContext,
  withEdits = false,
): Promise<Statistics> {
  const statistics = await statisticsOf(tokenizer, text, withEdits, context, executor)
  if (statistics.tokens > 0) return statistics
  throw new InputError(`${tokenizer.name} made no token at all of ${text.description}.`, {
    fix: 'It drops all of this text. toRoundTrip shows what is lost.',
  })
}

function flattery({ unknownTokens, tokens }: Statistics): Finding[] {
  const share = unknownTokens / tokens
  return share > FLATTERING_SHARE ? [flattered(`${percent(share)} of the tokens are unknown`)] : []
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
