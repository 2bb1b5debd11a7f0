import { figure } from '../../core/numbers.js'
import type { Remark } from '../../formats/example.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { Ids } from '../common/hash.js'
import { isOnlyMarkup } from './blank.js'
import { emptySides, LENGTH_WRONG, LENGTH_ZERO, PROMPTS_DIFFER, STARTS_DIFFER, type JudgedPair } from './faults.js'
import type { TokenSide } from './fields.js'
import type { TokenPair } from './layouts.js'
import { compareScores } from './raw.js'
import { findIdentical, findRepeat, looksCut, promptTwice, show, showBoth, type PairContext } from './tokens.js'
import { compareUnmarked } from './unmarked.js'

/** A pair from a trainer's tensors, of which only the ids and the prompt length are known. */
export async function judgeTokens(pair: TokenPair, known: PairContext): Promise<JudgedPair> {
  const { chosen, rejected } = pair
  const { limit = Infinity } = known
  const wasWhole = (chosen.ids.length < limit || chosen.ids.length > limit + 1) && !looksCut(chosen.ids, known)
  const identical = findIdentical(chosen.ids, rejected.ids, chosen.promptLength, wasWhole, known)
  const remarks = pair.isUnmarked
    ? identical
      ? [identical]
      : await compareUnmarked(pair, known)
    : [
        identical ?? (await findEmpty(pair, known)),
        pair.stored && known.assistantId !== undefined ? compareByMarker(pair, known) : compareByLength(pair, known),
        promptTwice(known, chosen.ids, findRepeat(chosen.ids, rejected.ids, chosen.promptLength, known)),
      ]
  return {
    remarks: [...remarks.filter((remark) => remark !== undefined), ...compareScores({ margin: pair.margin })],
    sides: [new Ids(chosen.ids), new Ids(rejected.ids)],
    lead: chosen.ids.length - rejected.ids.length,
  }
}

/** Trainers close even an empty answer, so it may consist of EOS or an end marker. */
async function findEmpty(
  { chosen, rejected }: TokenPair,
  { tokenizer, limit }: PairContext,
): Promise<Remark | undefined> {
  const isEmpty = async ({ ids, promptLength }: TokenSide, other: TokenSide): Promise<boolean> => {
    if (ids.length >= (limit ?? Infinity)) return false
    const answer = ids.slice(promptLength)
    if (answer.length === 0) return true
    const isMarkup = await isOnlyMarkup(answer, other.ids.slice(other.promptLength), tokenizer)
    return isMarkup ?? (answer.length === 1 && answer[0] === other.ids.at(-1))
  }
  if (await isEmpty(chosen, rejected)) return emptySides(['chosen'])
  return (await isEmpty(rejected, chosen)) ? emptySides(['rejected']) : undefined
}

function compareByLength({ chosen, rejected }: TokenPair, known: PairContext): Remark | undefined {
  const [a, b] = [chosen.promptLength, rejected.promptLength]
  const length = Math.min(a, b)
  if (length === 0) return { fault: LENGTH_ZERO, position: 0, evidence: showBoth(known, chosen.ids, rejected.ids, 0) }
  const position = firstMismatch(chosen.ids.slice(0, length), rejected.ids.slice(0, length))
  if (position !== undefined)
    return { fault: STARTS_DIFFER, position, evidence: showBoth(known, chosen.ids, rejected.ids, position) }
  if (a === b) return undefined
  return {
    fault: LENGTH_WRONG,
    position: length,
    note: `it is ${figure(a)} in chosen, but ${figure(b)} in rejected`,
    evidence: showBoth(known, chosen.ids, rejected.ids, length),
  }
}

/** The answer starts two tokens after an assistant marker. */
function compareByMarker(pair: TokenPair, known: PairContext): Remark | undefined {
  const [{ ids, promptLength }, other] = [pair.chosen, pair.rejected.ids]
  const first = ids.indexOf(known.assistantId!)
  if (promptLength === 0) return compareByLength(pair, known)
  const marker = ids[promptLength - 2] === known.assistantId ? promptLength - 2 : first
  const position = firstMismatch(ids.slice(0, marker + 1), other.slice(0, marker + 1))
  if (position !== undefined)
    return { fault: PROMPTS_DIFFER, position, evidence: showBoth(known, ids, other, position) }
  if (marker !== -1 && promptLength === marker + 2) return undefined
  const truth = marker === -1 ? 'chosen has no assistant marker' : `the answer starts at ${figure(marker + 2)}`
  return {
    fault: LENGTH_WRONG,
    position: promptLength,
    note: `it is ${figure(promptLength)}, but ${truth}`,
    evidence: { trained: show(known, ids, promptLength) },
  }
}
