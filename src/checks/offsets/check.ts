import { NotApplicable } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, plural } from '../../core/numbers.js'
import { hiddenSlice } from '../../core/private/hide.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { spansOf, type AnswerSpans } from '../../data/answer-spans.js'
import { isEmptyCell } from '../../data/conversations/cells.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { NO_ANSWERS } from '../../data/questions.js'
import { rowsOf } from '../../data/rows.js'
import { asRow } from '../../io/columns.js'
import { addUp, createFold, type Check, type Marks } from '../check.js'
import { HeldFaults } from '../common/held-faults.js'
import { explainOffset, indexOfCharacter, LOST, UNPAIRED } from './causes.js'

/** The offset of an answer that is not taken from the context. */
const NOWHERE = -1

export const toHaveAnswersAtOffsets: Check<[], GroupOptions & ExecutorOptions> = {
  name: 'toHaveAnswersAtOffsets',
  subject: 'questions',
  options: { ...GROUP_RULES, ...EXECUTOR_RULES },
  plan({ name, subject, context }) {
    const feed = rowsOf(name, subject)
    return createFold({
      feed,
      noun: 'question',
      start: () => ({
        answers: 0,
        filesWithOffsets: new Set<string | undefined>(),
        lost: new Map<string | undefined, HeldFaults>(),
      }),
      merge(earlier, later) {
        for (const file of later.lost.keys()) if (!earlier.lost.has(file)) earlier.lost.set(file, new HeldFaults(LOST))
        return addUp(earlier, later)
      },
      add(state, entry, { flag, group }) {
        const [spans, { file }] = [spansOf(asRow(entry).value), entry.location]
        if (!spans) return
        const placed = judge(spans, flag)
        state.answers += placed
        if (placed > 0) state.filesWithOffsets.add(file)
        const answer = answerWithoutOffset(spans)
        if (answer === undefined) return
        const lost = state.lost.get(file) ?? new HeldFaults(LOST)
        lost.add(entry.location, group, () => ({ evidence: { answer: quote(answer) } }))
        state.lost.set(file, lost)
      },
      finish({ answers, filesWithOffsets, lost }, read) {
        let { faulty } = read
        for (const [file, rows] of lost) {
          if (!filesWithOffsets.has(file)) continue
          rows.report(read)
          faulty += rows.count
        }
        // A question that cannot be answered has no offset to be wrong.
        context.faults.withdraw(NO_ANSWERS)
        if (answers === 0 && faulty === 0)
          throw new NotApplicable('These answers have no answer_start in a context, so there is no offset to check.')
        return {
          expected: 'every answer stands at its offset, in code points',
          measured: `${figure(faulty)} of ${plural(read.checked, 'question')} with one that does not`,
          metrics: { questions: read.checked, answers, faultyQuestions: faulty },
        }
      },
    })
  },
}

function answerWithoutOffset({ context, texts, starts }: AnswerSpans): string | undefined {
  if (!starts.every(isEmptyCell)) return undefined
  return texts.find((text): text is string => typeof text === 'string' && !isEmptyCell(text) && context.includes(text))
}

/** Flags the first answer that is not at its offset, and returns how many have one. */
function judge({ context, texts, starts }: AnswerSpans, flag: Marks['flag']): number {
  const offsets = starts.map((start) => (isEmptyCell(start) ? NOWHERE : Number(start)))
  const placed = offsets.filter((offset) => offset !== NOWHERE).length
  if (placed === 0) return 0
  if (texts.length !== starts.length || !offsets.every((offset) => Number.isInteger(offset) && offset >= NOWHERE)) {
    flag(UNPAIRED, () => ({ evidence: { answers: showValue(texts), offsets: showValue(starts) } }))
    return placed
  }
  for (const [i, stated] of offsets.entries()) {
    if (stated === NOWHERE) continue
    const [answer, index] = [String((texts[i] as string) ?? ''), indexOfCharacter(context, stated)]
    if (context.startsWith(answer, index)) continue
    const { fault, at } = explainOffset(context, answer, stated)
    flag(fault, () => ({
      note: `answer ${i} has the offset ${figure(stated)}${at === undefined ? '' : `, and stands at ${figure(at)}`}`,
      evidence: { answer: quote(answer), there: quote(hiddenSlice(context, index, index + answer.length)) },
    }))
    break
  }
  return placed
}
