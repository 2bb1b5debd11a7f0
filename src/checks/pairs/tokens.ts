import { plural } from '../../core/numbers.js'
import type { Evidence } from '../../core/report.js'
import type { Remark } from '../../formats/example.js'
import { isSpecial } from '../../tokenizers/pieces.js'
import { firstMismatch, showTokens } from '../../tokenizers/show.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { IDENTICAL, IDENTICAL_WHEN_CUT, PROMPT_TWICE } from './faults.js'

/** What is known beside the ids. */
export interface PairContext {
  tokenizer: LoadedTokenizer | undefined
  /** The user's: sides are judged by so many of their first tokens. */
  maxLength: number | undefined
  /** The length from which on a side of a batch may have been cut. */
  limit: number | undefined
  padId: number | undefined
  assistantId: number | undefined
  /** A preset matches these batches to their source, which judges them also in a layout that is not known here. */
  isMatched: boolean
  /** The length of the longest sequence in the batch at hand, once some sequence has had an ending. */
  longest?: number
}

const SHOWN = 6
const NO_NAMES = { idToToken: (): undefined => undefined }
/** A shorter run may repeat by chance. */
const SHORTEST_REPEAT = 5
/** The most tokens that a turn's header is taken to have. */
const HEADER = 8

export function show({ tokenizer }: PairContext, ids: number[], from: number): string {
  return showTokens(tokenizer ?? NO_NAMES, ids, Math.max(0, Math.min(from, ids.length - 1)), SHOWN)
}

export function showBoth(known: PairContext, chosen: number[], rejected: number[], from: number): Evidence {
  return { chosen: show(known, chosen, from), rejected: show(known, rejected, from) }
}

/** Sides that are the same as far as they are judged. `wasWhole`: if their ids are equal, no cut made them so. */
export function findIdentical(
  chosen: number[],
  rejected: number[],
  promptLength: number,
  wasWhole: boolean,
  known: PairContext,
): Remark | undefined {
  const at = firstMismatch(chosen, rejected)
  if (at !== undefined && at < (known.maxLength ?? Infinity)) return undefined
  if (at === undefined && wasWhole) return { fault: IDENTICAL, evidence: { both: show(known, chosen, promptLength) } }
  const kept = chosen.slice(0, known.maxLength)
  return {
    fault: IDENTICAL_WHEN_CUT,
    note: `both keep the same ${plural(kept.length, 'token')}`,
    evidence: { 'both end': show(known, kept, kept.length - SHOWN) },
  }
}

export function promptTwice(known: PairContext, ids: number[], position: number | undefined): Remark | undefined {
  return position === undefined
    ? undefined
    : { fault: PROMPT_TWICE, position, evidence: { again: show(known, ids, position) } }
}

/** Where the prompt starts for the second time, if it does: inside the prompt's own tokens, or in both answers. */
export function findRepeat(
  chosen: number[],
  rejected: number[],
  promptLength: number,
  { tokenizer }: PairContext,
  mayBeBare = true,
): number | undefined {
  const turn = chosen.indexOf(chosen[0]!, 1)
  const rest = promptLength - 2 * turn
  if (turn >= SHORTEST_REPEAT && rest >= 0 && rest < SHORTEST_REPEAT) {
    if (firstMismatch(chosen.slice(0, turn), chosen.slice(turn, 2 * turn)) === undefined) return turn
  }
  const shared = firstMismatch(chosen, rejected) ?? chosen.length
  const special = tokenizer && partsOf(tokenizer).engine.vocabulary?.specialIds
  // Without a vocabulary, the one piece of markup that we know is the token that ends both sides.
  const isMarkup = (id: number): boolean => special?.has(id) ?? (id === chosen.at(-1) && id === rejected.at(-1))
  for (let end = promptLength + SHORTEST_REPEAT; end <= Math.min(shared, 2 * promptLength + HEADER); end++) {
    const most = Math.min(promptLength, end - promptLength)
    let run = 0
    while (run < most && chosen[end - 1 - run] === chosen[promptLength - 1 - run]) run++
    const gap = end - run - promptLength
    if (run < SHORTEST_REPEAT || gap > HEADER) continue
    // Answers may well quote the question, but not with the markup that closes it, and not both whole from their start.
    const hasMarkup = chosen.slice(end - Math.min(run, HEADER), end).some(isMarkup)
    if (hasMarkup || (mayBeBare && gap <= 1 && run >= promptLength - 2)) return end - run
  }
  return undefined
}

/** The same for one answer, which may well quote its whole question. */
export function findRepeatedStart(ids: number[], promptLength: number, known: PairContext): number | undefined {
  return findRepeat(ids, ids, promptLength, known, false)
}

/** Whether a sequence ends in a special token, and perhaps a line break. Some templates write none. */
export function hasEnding(ids: number[], { tokenizer }: PairContext): boolean {
  return tokenizer !== undefined && ids.slice(-2).some((id) => isSpecial(tokenizer, id))
}

export function looksCut(ids: number[], known: PairContext): boolean {
  return ids.length === known.longest && !hasEnding(ids, known)
}
