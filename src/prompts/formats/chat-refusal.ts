import { escapeInvisible } from '../../core/quote.js'
import type { RowFault } from '../../core/row-faults.js'
import { isRecord } from '../../core/values.js'
import type { Remark } from '../example.js'
import type { Message } from '../rows.js'
import { TemplateError, type ChatTemplate, type RenderRequest } from '../template/index.js'

function refusal(cause: string, fix: string): RowFault {
  return { code: 'template-error', what: 'skipped, as the chat template failed on them', cause, fix }
}

const RAISED = refusal(
  'The template refuses such a conversation. Training would stop here with the same words.',
  'Change the rows as the template asks, or use a template that takes them.',
)
const FAILED = refusal(
  'The template reads something that these rows lack, or hold as another type.',
  'Give the messages the fields that the template reads, or use a template that takes them.',
)
const ARGUMENTS = refusal(
  "The arguments of a tool call are a JSON string, as in OpenAI's rows, and the template needs an object.",
  "Parse the arguments before training, and give chatTemplate({ toolArguments: 'object' }) here.",
)
const CONTENT = refusal(
  'A message has no content, as beside a tool call, and the template needs a string.',
  "Give such messages content: ''.",
)
const BOTH = refusal(
  'A message has no content and the arguments of its tool call are a JSON string. The template takes neither.',
  "Give such messages content: '', parse the arguments before training, and give chatTemplate({ toolArguments: 'object' }) here.",
)

function withParsed(call: Record<string, unknown>): Record<string, unknown> {
  if (!isRecord(call)) return call
  if (isRecord(call.function)) return { ...call, function: withParsed(call.function) }
  if (typeof call.arguments !== 'string') return call
  try {
    return { ...call, arguments: JSON.parse(call.arguments) }
  } catch {
    // The template gets it as it is, and the check of conversations says what is wrong with it.
    return call
  }
}

/** With the arguments of its tool calls as objects, where they are JSON strings. */
export function parseArguments(message: Message): Message {
  return Array.isArray(message.tool_calls) ? { ...message, tool_calls: message.tool_calls.map(withParsed) } : message
}

function fillContent(message: Message): Message {
  return { ...message, content: message.content ?? '' }
}

const REPAIRS: [RowFault, (message: Message) => Message][] = [
  [ARGUMENTS, parseArguments],
  [CONTENT, fillContent],
  [BOTH, (message) => fillContent(parseArguments(message))],
]

/** Why a template failed on a conversation. A fix is named only if the template takes the row once it is applied. */
export function explainRefusal(template: ChatTemplate, request: RenderRequest, error: TemplateError): Remark {
  function renders(messages: readonly Message[]): boolean {
    try {
      template.render({ ...request, messages })
      return true
    } catch (again) {
      if (again instanceof TemplateError) return false
      throw again
    }
  }
  const repair = renders(request.messages) ? undefined : REPAIRS.find(([, fix]) => renders(request.messages.map(fix)))
  const words = error.message.length > 300 ? `${error.message.slice(0, 300)}…` : error.message
  return { fault: repair?.[0] ?? (error.raised ? RAISED : FAILED), evidence: { template: escapeInvisible(words) } }
}
