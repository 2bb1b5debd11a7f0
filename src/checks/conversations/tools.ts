import { quote, quoteSome } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isRecord, kindOf } from '../../core/values.js'
import { textOf, type Conversation, type Message } from '../../data/messages.js'
import { functionOf } from '../../data/tool-calls.js'
import { parseJson } from '../../io/text/json-value.js'
import type { JudgeArguments } from './arguments.js'
import {
  MALFORMED_CALL,
  ORPHAN_RESULT,
  UNANSWERED_CALL,
  UNDECLARED_TOOL,
  type CallFault,
  type MessageFault,
} from './faults.js'

export function callsOf({ tool_calls: calls }: Message): readonly unknown[] {
  if (calls == null) return []
  return Array.isArray(calls) ? calls : [calls]
}

/** As Hermes and Glaive write a call into the text. */
const INLINE_CALL = /<(tool_call|function_?call)>/

export function findToolFaults({ messages, tools }: Conversation, judgeArguments: JudgeArguments): MessageFault[] {
  const found: MessageFault[] = []
  let open: readonly unknown[] = []
  let callsInline = false
  messages.forEach((message, i) => {
    const add = (detail: CallFault | undefined): void => {
      if (detail) found.push({ ...detail, message: i })
    }
    if (message.role === 'tool') return callsInline ? undefined : add(judgeResult(message, open))
    open = callsOf(message)
    callsInline = open.length === 0 && message.role === 'assistant' && INLINE_CALL.test(textOf(message))
    if (open.length === 0) return
    if (!Array.isArray(message.tool_calls))
      return add(malformed(`has ${kindOf(message.tool_calls)} as tool_calls, not a list`, message.tool_calls))
    if (['system', 'developer', 'user'].includes(message.role))
      return add(malformed(`is a ${message.role} turn, which cannot call a tool`, open[0]))
    for (const call of open) add(judgeCall(call, tools, judgeArguments))
    add(findUnanswered(messages, i))
  })
  return found
}

function malformed(note: string, call: unknown): CallFault {
  return { fault: MALFORMED_CALL, note, evidence: { call: showValue(call) } }
}

function judgeCall(call: unknown, tools: Conversation['tools'], judgeArguments: JudgeArguments): CallFault | undefined {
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
  const named = declared.filter((each) => each.name === name)
  if (named.length === 0) {
    const names = declared.flatMap((each) => (typeof each.name === 'string' ? each.name : []))
    return { fault: UNDECLARED_TOOL, evidence: { called: quote(name), declared: quoteSome(names) } }
  }
  const [first, ...others] = named.map((tool) => judgeArguments(given, tool.parameters ?? tool.input_schema))
  if (!first || others.includes(undefined)) return undefined
  return { ...first, evidence: { tool: quote(name), ...first.evidence } }
}

/** Gemini's results have no id, and name their tool. */
function judgeName(name: unknown, calls: readonly unknown[]): CallFault | undefined {
  if (typeof name !== 'string' || /^(tool|function|observation|environment|ipython|python|)$/i.test(name))
    return undefined
  const called = calls.map((call) => String(functionOf(call).name))
  if (called.some((each) => name.endsWith(each) || each.endsWith(name))) return undefined
  const evidence = { name: quote(name), calls: quoteSome(called) }
  return { fault: ORPHAN_RESULT, note: 'names a tool that none of the calls before it has', evidence }
}

/** Where ids tell: a call that none of the results after it answers. One result without an id may answer them all. */
function findUnanswered(messages: Message[], turn: number): CallFault | undefined {
  let end = turn + 1
  while (messages[end]?.role === 'tool') end++
  const answered = messages.slice(turn + 1, end).map(({ tool_call_id: id }) => String(id as string))
  const ids = idsOf(callsOf(messages[turn]!))
  if (ids.length === 0) return findUnnamed(callsOf(messages[turn]!), messages.slice(turn + 1, end))
  if (answered.length === 0 || !answered.every((id) => ids.includes(id))) return undefined
  const lacking = ids.find((id) => !answered.includes(id))
  if (lacking === undefined) return undefined
  return { fault: UNANSWERED_CALL, note: 'has a call whose id no result names', evidence: { id: quote(lacking) } }
}

/** Without ids, results that each name their tool tell which call lacks one. */
function findUnnamed(calls: readonly unknown[], results: Message[]): CallFault | undefined {
  const called = calls.map((call) => functionOf(call).name)
  if (results.length === 0 || !results.every(({ name }) => called.includes(name))) return undefined
  const count = (names: unknown[], name: unknown): number => names.filter((each) => each === name).length
  const answered = results.map(({ name }) => name)
  const lacking = [...new Set(called)].find((name) => count(answered, name) < count(called, name))
  if (lacking === undefined) return undefined
  return {
    fault: UNANSWERED_CALL,
    note: 'has more calls of a tool than results',
    evidence: { tool: showValue(lacking) },
  }
}

function idsOf(calls: readonly unknown[]): string[] {
  return calls.flatMap((call) => (isRecord(call) && call.id != null ? String(call.id as string) : []))
}

function judgeResult({ tool_call_id: id, name }: Message, calls: readonly unknown[]): CallFault | undefined {
  if (calls.length === 0) return { fault: ORPHAN_RESULT, note: 'follows no tool call' }
  if (id == null || id === '') return judgeName(name, calls)
  const ids = idsOf(calls)
  if (ids.length < calls.length || ids.includes(String(id as string))) return undefined
  return {
    fault: ORPHAN_RESULT,
    note: 'names an id that none of the calls before it has',
    evidence: { id: showValue(id), calls: quoteSome(ids) },
  }
}
