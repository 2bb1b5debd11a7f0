import type { RunContext } from '../../core/context.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { listSome, quote } from '../../core/quote.js'
import { createReport, finding, type CheckReport, type Finding } from '../../core/report.js'
import { basicMetrics } from '../../tokenizers/statistics/metrics.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import { partsOf } from '../../tokenizers/tokenizer.js'
import { statisticsWithTokens } from './compactness.js'
import { byGroup, readBy, type OnText } from './subject.js'

export async function checkUnknownTokens(on: OnText, maxRatio: number, context: RunContext): Promise<CheckReport> {
  const statistics = await statisticsWithTokens(on, context)
  const metrics = basicMetrics(statistics)
  const { unknownTokenRatio, tokensPerDocument: each } = metrics
  const hasUnknownId = on.tokenizer.special.unk !== undefined

  const findings: Finding[] = []
  if (unknownTokenRatio > maxRatio) findings.push(unknownTokens(statistics))
  // Text that comes back whole went through no unknown token, whichever that is.
  if (!hasUnknownId && partsOf(on.tokenizer).engine.kind === 'custom' && statistics.changes.count > 0) {
    findings.push(
      finding('unknown-id-not-set', {
        summary: 'text is changed, and no token could be counted as unknown',
        cause: 'An { encode, decode } object does not say which id is its unknown token.',
        fix: 'Name it: loadTokenizer(object, { unk: id }). If there is none, check with toRoundTrip instead.',
      }),
    )
  }
  return createReport({
    check: 'toHaveNoUnknownTokens',
    ...readBy(on, statistics.documents, statistics.engine),
    expected: maxRatio === 0 ? 'no unknown token' : `at most ${percent(maxRatio)} unknown tokens`,
    measured: hasUnknownId
      ? `${figure(statistics.unknownTokens)} of ${plural(statistics.tokens, 'token')} (${percent(unknownTokenRatio)})`
      : `none of ${plural(statistics.tokens, 'token')}: this tokenizer has no unknown token`,
    metrics: { ...metrics, engine: statistics.engine },
    groups: byGroup(statistics, context, ({ tokens, unknown }) => ({ tokens, unknown })),
    notes: [
      `A document has ${figure(each.mean)} tokens on average (${figure(each.min)} to ${figure(each.max)}) and ${figure(metrics.characters / metrics.documents)} characters, ${figure(metrics.charactersPerToken)} per token.`,
    ],
    findings,
  })
}

function unknownTokens({
  unknownTokens: tokens,
  unknowns: { documents, characters, spelled, cases },
}: Statistics): Finding {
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
    ([character, count]) => `${quote(character, { marks: true })} ${codePoint(character)} ×${figure(count)}`,
  )
  return finding('unknown-token', {
    count: documents,
    summary: `${plural(tokens, 'unknown token')} in ${plural(documents, 'document')}`,
    cases,
    ...(listed.length > 0 && { evidence: { characters: listSome(listed, 8) } }),
    cause: advice.map(([cause]) => cause).join('\n'),
    fix: advice.map(([, fix]) => fix).join('\n'),
  })
}

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`
}
