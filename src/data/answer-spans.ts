import { isRecord } from '../core/values.js'
import { cellOf, type Row } from '../io/columns.js'
import { unpack } from '../io/text/cells.js'
import { isEmptyCell } from './conversations/cells.js'
import type { QuestionFields } from './question-fields.js'

/** The answers of a question as they are stored, each with where it is said to start. */
export interface AnswerSpans {
  context: string
  texts: unknown[]
  starts: unknown[]
}

/** From SQuAD's list of answers, the Hub's object of lists, or the columns of a table. Undefined without a context. */
export function readSpans(
  row: Row,
  { answer, context: column = 'context' }: QuestionFields = {},
): AnswerSpans | undefined {
  const context = cellOf(row, column)
  if (typeof context !== 'string') return undefined
  const listed = (cell: unknown): unknown[] => (isEmptyCell(cell) ? [] : [cell].flat())
  // The option may name the text inside the answers.
  const names = answer === undefined ? ['answers', 'answer', 'answer_text'] : [answer.replace(/(\.\d+)?\.text\b.*/, '')]
  const cell = names.map((name) => cellOf(row, name)).find((each) => each != null)
  const holders = listed(unpack(cell)).filter(isRecord)
  const beside = unpack(row.answer_start)
  const [texts, starts] =
    holders.length > 0
      ? [holders.flatMap(({ text }) => text), holders.flatMap(({ answer_start: start }) => start ?? null)]
      : [listed(Array.isArray(beside) ? unpack(cell) : cell), listed(beside)]
  return { context, texts, starts }
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const SPANS = Symbol.for('vitest-llm-data.spans')

/** They go with a question's list of answers, through a `map` that keeps it, and are not seen as its data. */
export function withSpans(answers: string[], spans: AnswerSpans | undefined): string[] {
  return spans ? Object.defineProperty(answers, SPANS, { value: spans }) : answers
}

/** Of an item from `questions`, or of a stored row. */
export function spansOf(row: Row): AnswerSpans | undefined {
  return (row.answers as { [SPANS]?: AnswerSpans } | null | undefined)?.[SPANS] ?? readSpans(row)
}
