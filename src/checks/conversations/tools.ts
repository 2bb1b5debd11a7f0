import { quote, quoteSome } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isRecord, kindOf } from '../../core/values.js'
import type { Conversation, Message } from '../../data/messages.js'
import { functionOf } from '../../data/tool-calls.js'
import { parseJson } from '../../io/text/json-value.js'
import { MALFORMED_CALL, ORPHAN_RESULT, UNDECLARED_KEY, UNDECLARED_TOOL, type MessageFault } from './faults.js'

type CallFault = Omit<MessageFault, 'message'>

export function callsOf({ tool_calls: calls }: Message): readonly unknown[] {
  if (calls == null) return []
  return Array.isArray(calls) ? calls : [calls]
}

export function findToolFaults({ messages, tools }: Conversation): MessageFault[] {
  const found: MessageFault[] = []
  let open: readonly unknown[] = []
  messages.forEach((message, i) => {
    const add = (detail: CallFault | undefined): void => {
      if (detail) found.push({ ...detail, message: i })
    }
    if (message.role === 'tool') return add(judgeResult(message, open))
    open = callsOf(message)
    if (open.length === 0) return
    if (!Array.isArray(message.tool_calls))
      return add(malformed(`has ${kindOf(message.tool_calls)} as tool_calls, not a list`, message.tool_calls))
    if (['system', 'developer', 'user'].includes(message.role))
      return add(malformed(`is a ${message.role} turn, which cannot call a tool`, open[0]))
    for (const call of open) add(judgeCall(call, tools))
  })
  return found
}

function malformed(note: string, call: unknown): CallFault {
  return { fault: MALFORMED_CALL, note, evidence: { call: showValue(call) } }
}

function judgeCall(call: unknown, tools: Conversation['tools']): CallFault | undefined {
  const { name, arguments: stored } = functionOf(call)
  if (typeof name !== 'string' || name === '') return malformed('has a call that names no tool', call)
  const unreadable = (note: string): CallFault => ({
    fault: MALFORMED_CALL,
    note,
    evidence: { tool: quote(name), arguments: showValue(stored) },
  })
  let given: unknown = stored ?? {}
  try {
    if (typeof stored === 'string') given = parseJson(stored)
  } catch {
    return unreadable('has arguments that are not JSON')
  }
  if (typeof given === 'string') return unreadable('has arguments that were encoded as JSON twice')
  if (!isRecord(given)) return unreadable(`has ${kindOf(given)} as arguments, not an object`)
  if (tools === undefined) return undefined

  const declared = tools.map(functionOf)
  const tool = declared.find((each) => each.name === name)
  if (!tool) {
    const names = declared.flatMap((each) => (typeof each.name === 'string' ? each.name : []))
    return { fault: UNDECLARED_TOOL, evidence: { called: quote(name), declared: quoteSome(names) } }
  }
  const keys = declaredKeys(tool.parameters ?? tool.input_schema)
  // A null is what a table puts in the keys of other calls.
  const stray = keys && Object.entries(given).find(([key, value]) => value !== null && !keys.includes(key))
  if (!stray) return undefined
  return { fault: UNDECLARED_KEY, evidence: { tool: quote(name), key: quote(stray[0]), declared: quoteSome(keys) } }
}

const OPENERS = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', '$ref']

/** Undefined where the schema does not list all the keys that it takes. */
function declaredKeys(schema: unknown): string[] | undefined {
  if (!isRecord(schema) || !isRecord(schema.properties) || OPENERS.some((key) => schema[key])) return undefined
  return Object.entries(schema.properties).flatMap(([key, property]) => (property === null ? [] : key))
}

function judgeResult({ tool_call_id: id }: Message, calls: readonly unknown[]): CallFault | undefined {
  if (calls.length === 0) return { fault: ORPHAN_RESULT, note: 'follows no tool call' }
  const ids = calls.flatMap((call) => (isRecord(call) && call.id != null ? String(call.id as string) : []))
  if (id == null || id === '' || ids.length < calls.length || ids.includes(String(id as string))) return undefined
  return {
    fault: ORPHAN_RESULT,
    note: 'names an id that none of the calls before it has',
    evidence: { id: showValue(id), calls: quoteSome(ids) },
  }
}
