import type { Location } from '../../core/location.js'
import type { Row } from '../../io/columns.js'
import { readCell } from '../../io/text/cells.js'
import type { Message } from '../messages.js'
import { isEmptyCell, listCell, textCell, without, wrongCell } from './cells.js'
import { besideMessages, readMessages } from './messages.js'
import type { RoundShape } from './shapes.js'
import { systemCell, withSystem } from './system.js'

/** What one row adds to a conversation. */
export interface RowMessages {
  /** Used only where the row starts the conversation. */
  system: string
  messages: Message[]
  /** The row's other columns. */
  columns: Row
}

/** Undefined for a row without an answer. */
export function readRound(
  row: Row,
  { prompt, input, answer }: RoundShape,
  system: string | undefined,
  location: Location,
): RowMessages | undefined {
  if (answer === undefined || isEmptyCell(row[answer])) return undefined
  const listed = (column: string): Message[] | undefined => {
    const cell = typeof row[column] === 'string' ? readCell(row[column]) : row[column]
    return Array.isArray(cell) ? readMessages({ [column]: cell }, column, location) : undefined
  }
  const promptText = (): string => {
    const extra = textCell(row, input, location)
    return [...prompt.map((column) => textCell(row, column, location)), ...(extra ? [extra] : [])].join('\n\n')
  }
  // An Alpaca instruction or output may well be the text of a list of messages.
  const mayList = prompt.length === 1 && input === undefined
  const asked = (mayList ? listed(prompt[0]!) : undefined) ?? [{ role: 'user', content: promptText() }]
  const answered = (mayList || Array.isArray(row[answer]) ? listed(answer) : undefined) ?? [
    { role: 'assistant', content: textCell(row, answer, location) },
  ]
  if (answered.length === 0) return undefined
  const messages = [...readHistory(row, location), ...asked, ...answered]
  const columns = besideMessages(without(row, [...prompt, input, answer, system, 'history']), location)
  const text = systemCell(row, system, location)
  if (answer.toLowerCase() === 'completion')
    columns.promptMessages = withSystem(text, messages).length - answered.length
  return { system: text, messages, columns }
}

/** LLaMA-Factory's earlier rounds. */
function readHistory(row: Row, location: Location): Message[] {
  if (isEmptyCell(row.history)) return []
  const wanted = 'a list of [prompt, answer] pairs'
  return listCell(row, 'history', wanted, location).flatMap((pair) => {
    if (!Array.isArray(pair) || pair.length !== 2)
      throw wrongCell('history', row.history, wanted, location, 'Write each earlier round as ["prompt", "answer"].')
    return ['user', 'assistant'].map((role, i) => ({ role, content: pair[i] as string }))
  })
}
