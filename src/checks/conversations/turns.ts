import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { didYouMean } from '../../core/suggest.js'
import { isRecord, kindOf } from '../../core/values.js'
import { hasGroundTruth } from '../../data/conversations/shapes.js'
import { showsNothing, textOf, type Conversation, type Message } from '../../data/messages.js'
import {
  EMPTY_MESSAGE,
  ENDS_UNANSWERED,
  NO_ASSISTANT,
  NO_WEIGHT,
  PROMPT_ONLY,
  ROLE_ORDER,
  UNANSWERED_CALL,
  UNKNOWN_ROLE,
  type MessageFault,
} from './faults.js'
import { callsOf } from './tools.js'

const ROLES = new Set(['system', 'developer', 'user', 'assistant', 'tool'])

const instructs = ({ role }: Message): boolean => role === 'system' || role === 'developer'

export function findRoleFaults(conversation: Conversation): MessageFault[] {
  const { messages } = conversation
  const unknown = messages.findIndex(({ role }) => !ROLES.has(role))
  // Until every role is known, what else seems wrong with them is only an echo.
  if (unknown !== -1) {
    const { role } = messages[unknown]!
    const shown = `${quote(role)}${didYouMean(role, ROLES).replace(/^ /, '. ')}`
    const detail = role === '' ? { note: 'has no role' } : { evidence: { role: shown } }
    return [{ fault: UNKNOWN_ROLE, message: unknown, ...detail }]
  }
  if (messages.length === 0) return [{ fault: NO_ASSISTANT, message: undefined, note: 'there is no message at all' }]

  const found: MessageFault[] = []
  const at = (message: number, detail: Pick<MessageFault, 'fault' | 'note'>): void => {
    const text = textOf(messages[message]!)
    found.push({ ...detail, message, ...(text !== '' && { evidence: { text: quote(text) } }) })
  }
  messages.forEach((message, i) => {
    const before = messages[i - 1]
    if (before?.role === 'assistant' && callsOf(before).length > 0 && message.role !== 'tool')
      return at(i, { fault: UNANSWERED_CALL, note: 'follows a tool call' })
    const note = misplacement(message, before)
    if (note) at(i, { fault: ROLE_ORDER, note })
  })
  const last = messages.length - 1
  const answers = messages.filter(({ role }) => role === 'assistant')
  if (answers.length === 0)
    at(last, { fault: hasGroundTruth(conversation) ? PROMPT_ONLY : NO_ASSISTANT, note: 'is the last' })
  else if (answers.every(({ weight }) => weight === 0)) at(last, { fault: NO_WEIGHT, note: 'is the last' })
  else if (messages[last]!.role === 'user') at(last, { fault: ENDS_UNANSWERED, note: 'is a user turn' })
  else if (messages[last]!.role === 'tool') at(last, { fault: ENDS_UNANSWERED, note: 'is a tool result' })
  return found
}

function misplacement(message: Message, before: Message | undefined): string | undefined {
  const { role } = message
  if (role === 'tool') return undefined
  if (before?.role === role) return `is the second ${role} turn in a row`
  const opens = before === undefined || instructs(before)
  if (instructs(message)) return opens ? undefined : `is a ${role} message after the start`
  return role === 'assistant' && opens ? 'is an assistant turn with no user turn just before it' : undefined
}

export function findEmptyMessages(messages: Message[]): MessageFault[] {
  return messages.flatMap((message, i) => {
    const { role, content } = message as { role: string; content?: unknown }
    if (callsOf(message).length > 0 || typeof message.refusal === 'string' || holdsSomething(content)) return []
    // A tool may return nothing, or any value; and sound data has empty system messages.
    if (content != null && (role === 'tool' || (instructs(message) && typeof content === 'string'))) return []
    const textual = typeof content === 'string' || Array.isArray(content)
    const note = content == null ? 'has no content' : textual ? 'is blank' : `holds ${kindOf(content)}, not text`
    return [{ fault: EMPTY_MESSAGE, message: i, note, evidence: { message: showValue(message) } }]
  })
}

function holdsSomething(content: unknown): boolean {
  if (typeof content === 'string') return !showsNothing(content)
  if (!Array.isArray(content)) return false
  return content.some(
    (part) =>
      isRecord(part) &&
      ((part.type ?? 'text') !== 'text' || (typeof part.text === 'string' && !showsNothing(part.text))),
  )
}
