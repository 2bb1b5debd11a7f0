// Which faults a text can have depends on the part that it plays in its row.
import type { RowFault } from '../../core/faults.js'
import { plural } from '../../core/numbers.js'
import type { PrivateMatch } from '../../core/private/match.js'
import { findPersonalData } from '../../core/private/personal.js'
import { findSecretsUnder } from '../../core/private/secrets.js'
import type { Message } from '../../data/messages.js'
import { hasCalls } from '../../data/tool-calls.js'
import * as faults from './faults.js'
import { findLoop } from './loops.js'
import { findEscapes, findQuestionMarks } from './lost-text.js'
import {
  endOfReasoning,
  endsWithReasoning,
  findBrokenCall,
  findSecondClose,
  findTurnMarker,
  findUnclosed,
  hasTags,
  isPrintedParts,
} from './markup.js'
import { isEcho, isMissingPrompt, isPrintedNull, isServerError } from './non-answers.js'
import type { Saying } from './sayings.js'
import { AT_SIGN, DIGITS, ESCAPE, LONG_RUN, QUESTION_MARKS, signsOf, TAG } from './signs.js'

/** What the judge of a text needs to know of its row. */
export interface Setting {
  /** All that the row's prompts say. */
  asked: () => string
  /** What this text answers, if that is one text. */
  question(): string | undefined
  /** What the other prompts say. */
  besides(question: string): string
  /** Whether the marker is no fault here, or is another check's. */
  ownsMarker: (marker: string) => boolean
}

/** With `isHidden`, no excerpt is shown. */
export type Report = (fault: RowFault, index: number, what?: { note?: string; isHidden?: true }) => void

const ASKS_FOR_REPEATS =
  /\b(repeat|\d+ times|(ten|twenty|fifty|hundred|thousand) times|chorus|mantra|range\(\d+\)|what .{0,80}\b(prints?|outputs?)\b)|\d ?(번|回|次|遍)/i

/** The name of a column that is there for them. */
const HOLDS_ERRORS = /err|exception|status|reason|log|trace|title|label|option|choice|^[a-e]$/i

export function judge(saying: Saying, setting: Setting, report: Report): void {
  const { text, role, turn } = saying
  // A picture that is written into the row says nothing.
  if (text.length > 1000 && text.startsWith('data:')) return
  const signs = signsOf(text)
  if (signs & (LONG_RUN | AT_SIGN)) reportFirst(faults.SECRET, findSecretsUnder(saying.path.at(-1), text), report)
  if (signs & (AT_SIGN | DIGITS)) reportFirst(faults.PERSONAL_DATA, findPersonalData(text), report)
  if (role === 'data') return
  if (signs & QUESTION_MARKS) reportAt(faults.QUESTION_MARKS, findQuestionMarks(text), report)
  if (signs & ESCAPE) reportAt(faults.ESCAPES, findEscapes(text), report)

  const isImitated = role === 'answer' || role === 'reasoning'
  const isProse = role === 'document' || role === 'other'
  if (isImitated || isProse) {
    const loop = findLoop(text, isImitated ? 'answer' : 'document')
    if (loop && !ASKS_FOR_REPEATS.test(setting.asked()))
      report(faults.LOOP, loop.index, { note: plural(loop.times, 'time') })
  }
  if (role === 'prompt') {
    if (isMissingPrompt(text, setting.asked)) report(faults.PRINTED_NULL, 0)
  } else if (role !== 'reasoning') judgeWhole(saying, isProse, setting, report)
  if (turn && role !== 'counterexample') {
    if (signs & TAG) reportAt(faults.TURN_MARKER, findTurnMarker(text, setting.ownsMarker, setting.asked), report)
    if (isPrintedParts(text, setting.asked)) report(faults.PRINTED_PARTS, 0)
  }
  if (role !== 'answer') return
  const question = setting.question()
  if (question && isEcho(text, question, () => setting.besides(question))) report(faults.ECHO, 0)
  if (signs & TAG && hasTags(text)) judgeTags(saying, report)
}

/** What stands in place of a text. Of an answer, that may follow its reasoning. */
function judgeWhole({ text, role, path }: Saying, isProse: boolean, { asked }: Setting, report: Report): void {
  const start = isProse ? 0 : endOfReasoning(text)
  const said = start === 0 ? text : text.slice(start)
  if (role !== 'other' && isPrintedNull(said, asked))
    report(role === 'truth' ? faults.NULL_AS_TRUTH : faults.PRINTED_NULL, start)
  else if (
    isServerError(said, asked, isProse) &&
    !HOLDS_ERRORS.test(String(path.findLast((key) => typeof key === 'string') ?? ''))
  )
    report(faults.SERVER_ERROR, start)
}

function judgeTags({ text, turn }: Saying, report: Report): void {
  reportAt(faults.UNCLOSED, findUnclosed(text) ?? findSecondClose(text), report)
  reportAt(faults.BROKEN_CALL, findBrokenCall(text), report)
  const saysNoMore = !turn || (typeof (turn.content ?? turn.value) === 'string' && !hasCalls(turn as Message))
  if (saysNoMore && endsWithReasoning(text)) report(faults.ONLY_REASONING, text.length)
}

function reportAt(fault: RowFault, index: number | undefined, report: Report): void {
  if (index !== undefined) report(fault, index)
}

function reportFirst(fault: RowFault, matches: readonly PrivateMatch[], report: Report): void {
  if (matches.length > 0) report(fault, matches[0]!.from, { note: matches[0]!.kind, isHidden: true })
}
