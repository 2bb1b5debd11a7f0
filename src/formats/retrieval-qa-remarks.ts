import type { RowFault } from '../core/faults.js'
import { figure, plural } from '../core/numbers.js'
import { quote } from '../core/quote.js'
import { isBlank, strip } from '../core/text.js'
import { holdsAnswer, isEmptyNeighbor } from '../data/answer-match.js'
import type { Example, Remark } from './example.js'
import type { Draft, Settings } from './retrieval-qa-sample.js'
import { knownTasks } from './retrieval-qa-wording.js'

const NEGATIVE_BUDGET: RowFault = {
  code: 'negative-context-budget',
  what: 'with a negative budget for the context',
  cause:
    'The system text, question and answer alone are longer than maxLength. The trainer then drops only that many\ntokens from the end of the context, so the prompt overflows.',
  fix: 'Raise maxLength, or drop the rows with very long questions or answers.',
}

const ANSWER_CUT: RowFault = {
  code: 'answer-cut-from-context',
  what: 'whose context held the answer until it was cut',
  cause: 'The answer stands past the budget, so the model is taught to say what its context does not support.',
  fix: 'Raise maxLength, or split the passages so that the part with the answer comes first.',
}

const NO_PASSAGE: RowFault = {
  code: 'empty-context',
  what: 'with an empty context',
  cause: 'The row has no passage where questions() looked for one.',
  fix: "Give questions() { neighborSource: 'retrieved' } or { context: 'column' }. To train without, set neighborCount: 0.",
}

const NO_ROOM: RowFault = {
  code: 'empty-context',
  what: 'with no room for the context',
  cause: 'The system text, question and answer fill maxLength.',
  fix: 'Raise maxLength.',
}

const UNKNOWN_TASK: RowFault = {
  code: 'unknown-task',
  what: 'of a task that the style does not know',
  cause: 'Such a task is asked for a long answer. Names are matched with their case, and differ between the styles.',
  fix: "Give retrievalQa a known task, such as { task: 'nq' } for short spans. If long answers are meant, allow this code.",
}

const BROKEN_CHARACTER: RowFault = {
  code: 'replacement-character',
  what: 'whose context was cut inside a character',
  cause: 'The character takes several tokens, and decoding only the first of them leaves U+FFFD in the prompt.',
  fix: 'Shorten the passages at a character before training, or raise maxLength.',
}

const ending = (text: string): string => quote(text, { around: Math.max(0, text.length - 40) })

/** What is wrong with a sample that its parts do not show. */
export function remarksOnDraft(draft: Draft, example: Example, { style, maxLength }: Settings): Remark[] {
  const { task, kind, answers, neighbors, context } = draft
  const remarks: Remark[] = []
  if (style !== 'short' && kind === 'long') {
    const alike = knownTasks(style).filter((known) => task && known.toLowerCase().startsWith(task.toLowerCase()))
    const hint = alike.length > 0 ? `the style ${style} knows ${alike.join(' and ')}` : undefined
    remarks.push(
      task === undefined
        ? { fault: UNKNOWN_TASK, note: 'no task is given, and the path names none' }
        : { fault: UNKNOWN_TASK, note: hint, evidence: { task: quote(task) } },
    )
  }
  if (!context) return remarks

  const { budget, whole, kept, tokens } = context
  if (budget < 0) {
    const note = `without any context it takes ${plural(maxLength - budget, 'token')}, and maxLength is ${figure(maxLength)}`
    remarks.push({ fault: NEGATIVE_BUDGET, note })
  }
  if (neighbors.every(isEmptyNeighbor)) return [...remarks, { fault: NO_PASSAGE }]
  if (kept === whole) return remarks
  if (budget >= 0 && (isBlank(kept) || isEmptyNeighbor(kept))) remarks.push({ fault: NO_ROOM })

  const position = Math.max(0, example.parts.find(({ name }) => name === 'context')!.end - 1)
  // A passage that has the word `no` does not hold that answer.
  if (kind !== 'yes/no' && !holdsAnswer(kept, answers) && holdsAnswer(whole, answers)) {
    remarks.push({
      fault: ANSWER_CUT,
      position,
      note: `the context has ${plural(tokens, 'token')}, and its budget is ${figure(budget)}`,
      evidence: { answer: quote(strip(draft.answer)), 'kept up to': ending(kept) },
    })
  }
  if (kept.endsWith('\ufffd') && !whole.startsWith(kept))
    remarks.push({ fault: BROKEN_CHARACTER, position, evidence: { context: ending(kept) } })
  return remarks
}
