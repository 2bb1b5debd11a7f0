import { isRecord } from '../core/values.js'
import { tryParse } from '../io/text/json-value.js'
import type { Message } from './messages.js'

type Fields = Record<string, unknown>

export function hasCalls({ tool_calls: calls }: Message): boolean {
  return Array.isArray(calls) && calls.length > 0
}

/** The inside of a call or of a declaration, which may be wrapped in `function` or not. */
export function functionOf(wrapped: unknown): Fields {
  if (!isRecord(wrapped)) return {}
  return isRecord(wrapped.function) ? wrapped.function : wrapped
}

/** Changes the part of a call or a tool that has its name: `function`, or else the thing itself. */
export function withFunction<T>(holder: T, change: (fields: Fields) => Fields): T {
  if (!isRecord(holder)) return holder
  return (isRecord(holder.function) ? { ...holder, function: change(holder.function) } : change(holder)) as T
}

/** The object that a string of JSON holds. Any other value stays as it is. */
export function parsed(value: unknown): unknown {
  const inside = typeof value === 'string' && tryParse(value)
  return isRecord(inside) ? inside : value
}

/** The messages with each call's arguments changed, or undefined if that changes none. */
export function withArguments(messages: Message[], change: (given: unknown) => unknown): Message[] | undefined {
  let changed = false
  const convert = (fields: Fields): Fields => {
    const value = change(fields.arguments)
    if (value === fields.arguments) return fields
    changed = true
    return { ...fields, arguments: value }
  }
  const result = messages.map((message) =>
    hasCalls(message)
      ? { ...message, tool_calls: message.tool_calls!.map((call) => withFunction(call, convert)) }
      : message,
  )
  return changed ? result : undefined
}

/** As the option `toolArguments` asks. A string that holds no object stays, for the check of conversations to report. */
export function withToolArguments(messages: Message[], form: 'as-is' | 'object' | undefined): Message[] {
  return (form === 'object' && withArguments(messages, parsed)) || messages
}
