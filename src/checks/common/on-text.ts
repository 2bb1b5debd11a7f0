import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { percent, plural } from '../../core/numbers.js'
import type { Finding, Grouped } from '../../core/report.js'
import { documentsOf } from '../../data/text.js'
import type { EngineName } from '../../tokenizers/engines/engine.js'
import type { Measure } from '../../tokenizers/splits/measures.js'
import type { Statistics } from '../../tokenizers/statistics/pass.js'
import { statisticsOf } from '../../tokenizers/statistics/shared.js'
import type { Sums } from '../../tokenizers/statistics/units.js'
import { asTokenizer, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { findingIf } from './findings.js'

/** A tokenizer, and the text that it is checked on. */
export interface OnText {
  tokenizer: LoadedTokenizer
  text: Feed<string>
}

/** The parts that every report on a tokenizer and one corpus has. */
export function readBy(
  { tokenizer, text }: OnText,
  documents: number,
  engine?: EngineName,
): { checked: number; read: string } {
  return {
    checked: documents,
    read: `${plural(documents, 'document')} from ${text.description}, with ${tokenizer.name}${engine === 'fast' ? ' on the fast engine' : ''}`,
  }
}

/** With `groupBy`, each group's documents and the figures that a check is about, made from the group's totals. */
export function byGroup(
  { groups }: Statistics,
  { groupBy }: RunContext,
  derive: (totals: Sums) => Record<string, number>,
): Grouped | undefined {
  if (!groups || groupBy === undefined) return undefined
  return {
    ...groups,
    groups: groups.groups.map(({ name, figures }) => ({
      name,
      figures: { documents: figures.documents!, ...derive(figures as Record<keyof Sums, number>) },
    })),
  }
}

/** Above this share of unknown tokens, a token count no longer says how compact a tokenizer is. */
export const FLATTERING_SHARE = 0.01

export function flattered(summary: string, count: number): Finding[] {
  return findingIf(count > 0, 'flattered-by-unknown-tokens', {
    count,
    summary,
    cause: `One unknown token can stand for a whole word, so over ${percent(FLATTERING_SHARE)} of them make a tokenizer look compact.`,
    fix: 'Judge it by ebpb, which charges for lost text. toHaveNoUnknownTokens lists what is lost.',
  })
}

export function onText(name: string, subject: unknown, text: unknown): OnText {
  return { tokenizer: asTokenizer(name, subject), text: documentsOf(name, text) }
}

/** A tokenizer that drops everything would have a fertility of 0, and pass any limit. */
export async function statisticsWithTokens(
  { tokenizer, text }: OnText,
  context: RunContext,
  withEdits = false,
  measures: readonly Measure[] = [],
): Promise<Statistics> {
  const statistics = await statisticsOf(tokenizer, text, withEdits, context, measures)
  if (statistics.tokens > 0) return statistics
  throw new InputError(`${tokenizer.name} made no token at all of ${text.description}.`, {
    fix: 'It drops all of this text. toRoundTrip shows what is lost.',
  })
}
