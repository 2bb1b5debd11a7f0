import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isRecord, kindOf } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import type { Conversation, Message } from '../messages.js'
import { isEmptyCell, listCell, without, wrongCell } from './cells.js'

export const SHAREGPT_ROLES = new Map([
  ['human', 'user'],
  ['gpt', 'assistant'],
  ['function_call', 'assistant'],
  ['observation', 'tool'],
])

/** A column's messages, in OpenAI's form. */
export function readMessages(row: Row, column: string, location: Location): Message[] {
  const list = listCell(row, column, 'a list of messages', location)
  return list.map((item, i) => {
    if (isRecord(item) && ('role' in item || 'from' in item || 'content' in item || 'value' in item))
      return item.role == null && ('from' in item || 'value' in item) ? fromShareGpt(item) : fromOpenAi(item)
    const what = isRecord(item) ? 'has neither a role nor content' : `is ${kindOf(item)}, not a message`
    throw new InputError(`Item ${i} of the column ${quote(column)} ${what}.`, {
      location,
      evidence: `It is ${showValue(item)}.`,
      fix: 'Write each message as {"role": "user", "content": "..."} or as {"from": "human", "value": "..."}.',
    })
  })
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

function fromShareGpt({ from, value, role: _role, content, ...others }: Row): Message {
  const rest = content == null ? others : { ...others, content }
  if (from !== 'function_call')
    return fromOpenAi({ role: SHAREGPT_ROLES.get(from as string) ?? from, content: value, ...rest })
  return fromOpenAi({ role: 'assistant', content: '', tool_calls: [unpack(value)].flat().map(asFunction), ...rest })
}

/** A bare call or declaration, in the wrapping that templates expect. */
function asFunction(bare: unknown): unknown {
  return isRecord(bare) && 'function' in bare ? bare : { type: 'function', function: bare }
}

/** The columns that go beside the messages: tools and template variables in one form, and the others as they are. */
export function besideMessages(columns: Row, location: Location, bareTools = false): Omit<Conversation, 'messages'> {
  const { tools: _tools, functions: _functions, chat_template_kwargs: kwargs, ...rest } = columns
  const legacy = isEmptyCell(columns.tools) && Array.isArray(unpack(columns.functions))
  if (!legacy && 'functions' in columns) rest.functions = columns.functions
  const column = legacy ? 'functions' : 'tools'
  if (!isEmptyCell(columns[column])) {
    const tools = listCell(columns, column, 'a list of tools', location)
    rest.tools = legacy || bareTools ? tools.map(asFunction) : tools
  }
  if (!isEmptyCell(kwargs)) {
    const variables = unpack(kwargs)
    if (!isRecord(variables))
      throw wrongCell('chat_template_kwargs', variables, 'an object', location, 'Store an object, or one as JSON.')
    rest.variables = variables
  }
  return rest
}
