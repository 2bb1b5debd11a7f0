import { codePointOf } from '../../core/escape.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { listSome, quote } from '../../core/quote.js'
import { finding, type Found } from '../../core/report.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { basicMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import type { Sums } from '../../tokenizers/statistics/units.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { findingIf } from '../common/findings.js'
import { judgeLimit } from '../common/limit.js'
import { byGroup, onText, readBy, statisticsWithTokens } from '../common/on-text.js'

export interface UnknownTokenOptions extends GroupOptions, ExecutorOptions {
  /** The share of tokens that may be unknown. Default: 0. */
  maxRatio?: number
}

export const toHaveNoUnknownTokens: Check<[text: unknown], UnknownTokenOptions> = {
  name: 'toHaveNoUnknownTokens',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: { maxRatio: is.share, ...GROUP_RULES, ...EXECUTOR_RULES },
  async plan({ name, subject, options, context }, text) {
    const on = onText(name, subject, text)
    const { maxRatio = 0 } = options
    const statistics = await statisticsWithTokens(on, context)
    const metrics = basicMetrics(statistics)
    const { unknownTokenRatio, tokensPerDocument: each } = metrics
    const hasUnknownId = on.tokenizer.special.unk !== undefined

    // Text that comes back whole went through no unknown token, whichever that is.
    const isUncounted = !hasUnknownId && partsOf(on.tokenizer).engine.kind === 'custom' && statistics.changes.count > 0
    const findings = [
      ...judgeLimit<keyof Sums>(context, statistics.groups, {
        holds: unknownTokenRatio <= maxRatio,
        findings: [unknownTokens(statistics)],
        broken: maxRatio === 0 ? 'unknown tokens' : `over ${percent(maxRatio)} unknown tokens`,
        breachOf: ({ unknownTokens: unknown, tokens }) => unknown / tokens > maxRatio && percent(unknown / tokens),
      }),
      ...findingIf(isUncounted, 'unknown-id-not-set', {
        summary: 'text is changed, and no token could be counted as unknown',
        cause: 'An { encode, decode } object does not say which id is its unknown token.',
        fix: 'Name it: loadTokenizer(object, { unk: id }). If there is none, check with toRoundTrip instead.',
      }),
    ]
    return {
      ...readBy(on, statistics.documents, statistics.engine),
      expected: maxRatio === 0 ? 'no unknown token' : `at most ${percent(maxRatio)} unknown tokens`,
      measured: hasUnknownId
        ? `${figure(statistics.unknownTokens)} of ${plural(statistics.tokens, 'token')} (${percent(unknownTokenRatio)})`
        : `none of ${plural(statistics.tokens, 'token')}: this tokenizer has no unknown token`,
      metrics: { ...metrics, engine: statistics.engine },
      groups: byGroup(statistics, context, ({ tokens, unknownTokens: unknown }) => ({ tokens, unknown })),
      notes: [
        `A document has ${figure(each.mean)} tokens on average (${figure(each.min)} to ${figure(each.max)}) and ${figure(metrics.characters / metrics.documents)} characters, ${figure(metrics.charactersPerToken)} per token.`,
      ],
      findings,
    }
  },
}

function unknownTokens({
  unknownTokens: tokens,
  unknowns: { documents, characters, spelled, cases, places },
}: Statistics): Found {
  const advice: [cause: string, fix: string][] = []
  if (characters.length > 0) {
    advice.push([
      `The vocabulary lacks ${plural(characters.length, 'character')} of this text.`,
      'Use byte fallback, add the characters, or filter such text out.',
    ])
  }
  if (spelled > 0) {
    advice.push([
      `The text itself spells the unknown token, ${plural(spelled, 'time')}.`,
      'Use a copy of the corpus that was not tokenized before.',
    ])
  }
  if (advice.length === 0) {
    advice.push([
      'Each character is known, but a word is too long or cannot be built from pieces.',
      'Raise max_input_chars_per_word, or use byte fallback.',
    ])
  }
  const listed = characters.map(
    ([character, count]) => `${quote(character, { marks: true })} ${codePointOf(character)} ×${figure(count)}`,
  )
  return finding('unknown-token', {
    count: documents,
    summary: `${plural(tokens, 'unknown token')} in ${plural(documents, 'document')}`,
    cases,
    places,
    ...(listed.length > 0 && { evidence: { characters: listSome(listed, 8) } }),
    cause: advice.map(([cause]) => cause).join('\n'),
    fix: advice.map(([, fix]) => fix).join('\n'),
  })
}
