import { letTimersRun } from '../../core/context.js'
import type { BulkGroup } from '../bulk.js'
import type { LoadedTokenizer } from '../tokenizer.js'
import { countSplitCharacters } from './characters.js'
import { countIdentifiers, countIndents } from './code.js'
import { countDigits } from './digits.js'
import { countScripts } from './scripts.js'
import { spanFinderOf } from './spans.js'
import { emptyTally, mergeTally, type SplitTally } from './tally.js'

const MEASURES = {
  digits: countDigits,
  identifiers: countIdentifiers,
  indents: countIndents,
  characters: countSplitCharacters,
  scripts: countScripts,
}

/** What a pass counts only when asked, because it has to find each token in the text. */
export type Measure = keyof typeof MEASURES

export type Splits = Partial<Record<Measure | 'morphemes', SplitTally>>

export function emptySplits(measures: readonly Measure[]): Splits {
  return Object.fromEntries(measures.map((measure) => [measure, emptyTally()]))
}

/** Counts a group into each measure that `splits` has. */
export async function countSplits(
  tokenizer: LoadedTokenizer,
  { documents, idsOf, changed }: BulkGroup,
  splits: Splits,
  signal: AbortSignal | undefined,
): Promise<void> {
  const tallies = Object.entries(splits) as [Measure, SplitTally][]
  if (tallies.length === 0) return
  for (const [i, { value: text }] of documents.entries()) {
    await letTimersRun(signal)
    const spans = await spanFinderOf(tokenizer).spansOf(text, idsOf(i), !changed.has(i))
    for (const [measure, tally] of tallies) MEASURES[measure](spans, tally)
  }
}

export function mergeSplits(splits: Splits, later: Splits): void {
  for (const [measure, tally] of Object.entries(later)) mergeTally(splits[measure as Measure]!, tally)
}
