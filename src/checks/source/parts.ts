// The texts that a row of the source must bring to the trainer, whatever a template writes around them.
import type { Entry } from '../../core/entry.js'
import { isBlank, strip } from '../../core/text.js'
import { isRecord, toJson } from '../../core/values.js'
import { reasoningOf, type Conversation, type Message, type PreferencePair } from '../../data/messages.js'
import { isPlainPair, messagesOfSide, repeatsPlainPrompt } from '../../data/pair-sides.js'
import { functionOf, parsed } from '../../data/tool-calls.js'
import { isPlainAnswer, type LabelledAnswer } from '../../data/unpaired.js'

/** The first five come in their order. Templates move, rewrite or drop the others. */
export const PART_KINDS = [
  'text',
  'question',
  'answer',
  'turn',
  'reasoning',
  'system',
  'tools',
  'call',
  'result',
  'earlier reasoning',
] as const
export type PartKind = (typeof PART_KINDS)[number]

export function isInOrder({ kind }: { kind: PartKind }): boolean {
  return PART_KINDS.indexOf(kind) < 5
}

export interface Part {
  kind: PartKind
  text: string
  /** The index of its message. */
  turn?: number
}

export const SIDES = [undefined, 'chosen', 'rejected', 'desirable', 'undesirable'] as const
export type Side = (typeof SIDES)[number]

/** What becomes one sequence: a document, a conversation, or one side of a pair. */
export interface Example<P = Part> {
  parts: P[]
  side?: Side
  /** What a template may print in a form of its own, as JSON: tools, calls, their results, names and variables. */
  structured?: string
}

const THOUGHT = /^\s*(?:<think>)?([^]*?)<\/think>([^]*)$/
/** Switches in a system message, which the template takes out. */
const SWITCH = /\/(?:no_think|think|system_override)\b/
/** What JSON escapes, or spaces in more than one way. */
const JSON_MARKS = /["'\\{}[\]:,\p{Cc}]+/u
const MOST_PHRASES = 64

export function examplesOfConversation({ value, row }: Entry<Conversation>): Example[] {
  return [exampleOf(value.messages, value, row)]
}

export function examplesOfPair({ value: pair, row }: Entry<PreferencePair>): Example[] {
  return (['chosen', 'rejected'] as const).map((side) => {
    if (!isPlainPair(pair)) return { ...exampleOf(messagesOfSide(pair, side).flat(), pair, row), side }
    const [prompt, text] = [typeof pair.prompt === 'string' ? pair.prompt : '', pair[side] as string]
    const texts = repeatsPlainPrompt(pair) ? [text] : [...asCells(prompt, row), text]
    return { parts: texts.map((each) => ({ kind: 'text', text: each })), side }
  })
}

export function examplesOfAnswer({ value: answer, row }: Entry<LabelledAnswer>): Example[] {
  const side = typeof answer.label === 'boolean' ? (answer.label ? 'desirable' : 'undesirable') : undefined
  if (!isPlainAnswer(answer)) return [{ ...exampleOf(answer.messages, answer, row), side }]
  return [{ parts: [answer.prompt, answer.completion].map((text) => ({ kind: 'text', text })), side }]
}

function exampleOf(messages: Message[], beside: Record<string, unknown>, row: Entry<unknown>['row']): Example {
  const tools = Array.isArray(beside.tools) ? (beside.tools as unknown[]) : []
  const declared = tools.flatMap(phrasesOfTool)
  const parts = [
    ...declared.map((text): Part => ({ kind: 'tools', text })),
    ...messages.flatMap((message, turn) =>
      partsOf(message, turn === messages.length - 1, row).map((part) => ({ ...part, turn })),
    ),
  ]
  const structured = [
    ...tools,
    beside.variables ?? beside.chat_template_kwargs,
    beside.documents,
    ...messages.map(({ name }) => name),
    ...messages.map(({ role, content, tool_calls: calls }) =>
      isResult(role) ? content : calls?.length ? calls : undefined,
    ),
  ].filter((each) => each != null)
  return { parts, structured: structured.length > 0 ? toJson(structured) : undefined }
}

/** Templates print a tool's schema in many ways, but all name and describe its parameters. */
function phrasesOfTool(tool: unknown): string[] {
  const { name, description, parameters } = functionOf(tool)
  const properties = isRecord(parameters) && isRecord(parameters.properties) ? parameters.properties : {}
  return phrasesOf([
    name,
    description,
    Object.entries(properties).map(([key, each]) => [key, isRecord(each) && each.description]),
  ])
}

function isResult(role: string): boolean {
  return ['tool', 'function', 'ipython', 'observation'].includes(role)
}

function partsOf(message: Message, isLast: boolean, row: Entry<unknown>['row']): Part[] {
  const { role, content } = message
  const texts = (
    Array.isArray(content) ? content.map((part: { text?: unknown } | null) => part?.text) : [content]
  ).filter((text) => typeof text === 'string')
  const as = (kind: PartKind, all: string[]): Part[] => all.map((text) => ({ kind, text }))
  if (role === 'system' || role === 'developer')
    return as(
      'system',
      texts.flatMap((text) => text.split(SWITCH)),
    )
  if (isResult(role)) return as('result', phrasesOf(texts.map(parsed)))
  if (role !== 'assistant')
    return as(
      role === 'user' ? 'question' : 'turn',
      texts.flatMap((text) => asCells(text, row)),
    )

  const [, thought, rest] = THOUGHT.exec(texts[0] ?? '') ?? []
  const reasoning = thought && !isBlank(thought) ? thought : reasoningOf(message)
  const calls = (Array.isArray(message.tool_calls) ? message.tool_calls : []).map(functionOf)
  return [
    ...as(isLast ? 'reasoning' : 'earlier reasoning', typeof reasoning === 'string' ? [reasoning] : []),
    ...as('answer', rest === undefined ? texts : [rest, ...texts.slice(1)]),
    ...as(
      'call',
      calls.flatMap(({ name, arguments: given }) => phrasesOf([name, parsed(given)])),
    ),
  ]
}

/** The longest stretches of a value that read the same however it is printed. */
function phrasesOf(value: unknown): string[] {
  const leavesOf = (each: unknown): string[] => {
    if (typeof each === 'string') return each.split(JSON_MARKS)
    // Python and JavaScript write an exponent in different ways.
    if (typeof each === 'number')
      return Number.isSafeInteger(each) || /^-?\d+\.(?!0000)\d+$/.test(String(each)) ? [String(each)] : []
    return (Array.isArray(each) ? each : isRecord(each) ? Object.entries(each) : []).flatMap(leavesOf)
  }
  return [...new Set(leavesOf(value).map(strip))]
    .filter((text) => /[\p{L}\p{N}]/u.test(text))
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_PHRASES)
}

/** A prompt that we joined from several columns, such as Alpaca's. The trainer may join them in another way. */
function asCells(text: string, row: Entry<unknown>['row'] = {}): string[] {
  const cells = Object.values(row)
    .flatMap((cell) => (typeof cell === 'string' && strip(cell)) || [])
    .sort((a, b) => b.length - a.length)
  const found: string[] = []
  for (let rest = strip(text); rest !== ''; rest = strip(rest.slice(found.at(-1)!.length))) {
    const next = cells.find((cell) => rest.startsWith(cell))
    if (next === undefined) return [text]
    found.push(next)
  }
  return found.length > 1 ? found : [text]
}
