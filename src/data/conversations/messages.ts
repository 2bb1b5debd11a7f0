import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isRecord, kindOf } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import type { Conversation, Message } from '../messages.js'
import { fieldOf } from './blocks.js'
import { isEmptyCell, listCell, without, wrongCell } from './cells.js'
import { asFunction, readTools } from './declarations.js'
import { fromOtherForm, isGeminiTurn, isInOtherForm, isResponseItem } from './other-forms.js'

export const SHAREGPT_ROLES = new Map([
  ['human', 'user'],
  ['gpt', 'assistant'],
  ['function_call', 'assistant'],
  ['observation', 'tool'],
])

/** A column's messages, in OpenAI's form. `isOtherForm`: the rest of the row shows that they are a provider's. */
export function readMessages(row: Row, column: string, location: Location, isOtherForm = false): Message[] {
  const items = listCell(row, column, 'a list of messages', location).map((item, i) => {
    if (isRecord(item) && ('role' in item || 'from' in item || 'content' in item || 'value' in item)) return item
    if (isGeminiTurn(item) || isResponseItem(item)) return item as Row
    const what = isRecord(item) ? 'has neither a role nor content' : `is ${kindOf(item)}, not a message`
    throw new InputError(`Item ${i} of the column ${quote(column)} ${what}.`, {
      location,
      evidence: `It is ${showValue(item)}.`,
      fix: 'Write each message as {"role": "user", "content": "..."} or as {"from": "human", "value": "..."}.',
    })
  })
  const turns = items.map((item) =>
    item.role == null && ('from' in item || 'value' in item) && !isResponseItem(item) ? fromShareGpt(item) : item,
  )
  return (isOtherForm || isInOtherForm(turns) ? fromOtherForm(turns) : turns).map(fromOpenAi)
}

/** The item itself where nothing has to change. A `role` is never renamed, because no trainer would rename it. */
function fromOpenAi(item: Row): Message {
  let message = item
  for (const key in item) if (item[key] === null && key !== 'content') message = without(message, [key])
  if (typeof message.role !== 'string') message = { ...message, role: String((message.role as string) ?? '') }
  if (message.role === 'function') message = { ...message, role: 'tool' }
  if (message.function_call !== undefined && message.tool_calls === undefined)
    message = { ...without(message, ['function_call']), tool_calls: [asFunction(message.function_call)] }
  if (typeof message.tool_calls === 'string') {
    const calls = unpack(message.tool_calls)
    message = calls === '' ? without(message, ['tool_calls']) : { ...message, tool_calls: calls }
  }
  return message as Message
}

function fromShareGpt({ from, value, role: _role, content, ...others }: Row): Row {
  const rest = content == null ? others : { ...others, content }
  if (from !== 'function_call') return { role: SHAREGPT_ROLES.get(from as string) ?? from, content: value, ...rest }
  return { role: 'assistant', content: '', tool_calls: [unpack(value)].flat().map(asFunction), ...rest }
}

/** The columns that go beside the messages: tools and template variables in one form, and the others as they are. */
export function besideMessages(columns: Row, location: Location, bareTools = false): Omit<Conversation, 'messages'> {
  const { tools: _tools, functions: _functions, chat_template_kwargs: kwargs, ...rest } = columns
  const legacy = isEmptyCell(columns.tools) && Array.isArray(unpack(columns.functions))
  if (!legacy && 'functions' in columns) rest.functions = columns.functions
  const column = legacy ? 'functions' : 'tools'
  // Bedrock lists its tools in toolConfig, and Gemini takes its one set of functions without a list around it.
  const stored = unpack(
    isEmptyCell(columns[column]) ? fieldOf(unpack(fieldOf(columns, 'toolConfig')), 'tools') : columns[column],
  )
  if (stored !== undefined) {
    const cell = fieldOf(stored, 'functionDeclarations') === undefined ? stored : [stored]
    rest.tools = readTools(listCell({ [column]: cell }, column, 'a list of tools', location), legacy || bareTools)
  }
  if (!isEmptyCell(kwargs)) {
    const variables = unpack(kwargs)
    if (!isRecord(variables))
      throw wrongCell('chat_template_kwargs', variables, 'an object', location, 'Store an object, or one as JSON.')
    rest.variables = variables
  }
  return rest
}
