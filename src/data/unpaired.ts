// Preference data without pairs: each row is one answer, and a label says whether it is desirable.
import type { Entry } from '../core/entry.js'
import { transform, type Feed } from '../core/feed.js'
import type { Location } from '../core/location.js'
import { withRecipe } from '../core/recipe.js'
import { findColumn, type Row } from '../io/columns.js'
import { readCell } from '../io/text/cells.js'
import { isEmptyCell, textCell, without } from './conversations/cells.js'
import { readListed, readResponses } from './conversations/listed.js'
import { readRound, type RowMessages } from './conversations/rounds.js'
import { pickColumn, shapeOf, type RoundShape } from './conversations/shapes.js'
import { systemColumns, withSystem } from './conversations/system.js'
import { labelColumn } from './labels.js'
import type { Conversation, Message } from './messages.js'

/** With the other columns of its row. A label that is no boolean is as the row has it. */
export type LabelledAnswer = (PlainAnswer | Conversation) & { label: unknown }

export interface PlainAnswer {
  prompt: string
  completion: string
  [column: string]: unknown
}

const NO_ANSWER = [{ role: 'assistant', content: '' }]

export function isPlainAnswer(answer: PlainAnswer | Conversation): answer is PlainAnswer {
  return !Array.isArray(answer.messages)
}

/** TRL's `prompt` and `completion` stay text if they are. A row of any other shape becomes a conversation. */
export function readAnswer({ value, location }: Entry<Row>, prompt: string | undefined): PlainAnswer | Conversation {
  const row = without(value, [labelColumn(value)])
  const shape = shapeOf(row, { prompt }, location, true)
  if (shape.kind === 'round' && isPlain(row, shape)) {
    const [asked, answered] = [shape.prompt[0], shape.answer]
    const texts = { prompt: textCell(row, asked, location), completion: textCell(row, answered, location) }
    return { ...without(row, [asked, answered, 'messages']), ...texts }
  }
  const systemColumn = pickColumn(row, undefined, systemColumns(shape.kind === 'responses'))
  const { system, messages, columns } =
    shape.kind === 'round'
      ? readAnyRound(row, shape, systemColumn, location)
      : shape.kind === 'responses'
        ? readResponses(row, systemColumn, location)
        : readListed(row, shape.kind === 'messages' ? shape.messages : 'messages', systemColumn, location)
  return { ...columns, messages: withSystem(system, messages) }
}

function isPlain(row: Row, { prompt: [prompt], answer = 'completion' }: RoundShape): boolean {
  const isText = (cell: unknown): boolean => !Array.isArray(typeof cell === 'string' ? readCell(cell) : cell)
  return (
    answer.toLowerCase() === 'completion' &&
    findColumn(row, 'instruction') === undefined &&
    [prompt!, answer].every((key) => isText(row[key]))
  )
}

/** The reader of chats skips a round without an answer. Here that is a fault to report. */
function readAnyRound(row: Row, shape: RoundShape, system: string | undefined, location: Location): RowMessages {
  const { answer = 'completion' } = shape
  const read = isEmptyCell(row[answer]) ? undefined : readRound(row, shape, system, location)
  return read ?? readRound({ ...row, [answer]: NO_ANSWER }, { ...shape, answer }, system, location)!
}

/** The label judges the completion where the row has one, and else the last turn. */
export function turnsOf(answer: PlainAnswer | Conversation): [prompt: Message[], own: Message[]] {
  if (isPlainAnswer(answer))
    return [[{ role: 'user', content: answer.prompt }], [{ role: 'assistant', content: answer.completion }]]
  const { messages, promptMessages = messages.length - 1 } = answer
  return [messages.slice(0, promptMessages), messages.slice(promptMessages)]
}

/** Without their labels, which the checks of chats would take for a sign of the wrong preset. */
export function conversationsOfAnswers(answers: Feed<LabelledAnswer>): Feed<Conversation> {
  const asConversation = (entry: Entry<LabelledAnswer>): Entry<Conversation> | undefined =>
    isPlainAnswer(entry.value) ? undefined : { ...entry, value: without(entry.value, ['label']) as Conversation }
  return withRecipe<Feed<Conversation>>(
    { step: 'conversationsOfAnswers', args: [answers] },
    { ...answers, read: (context) => transform(answers.read(context), asConversation) },
  )
}
