import { isRecord, toJson } from '../../core/values.js'
import { REASONING_FIELDS, type Conversation, type Message } from '../../data/messages.js'
import { hasCalls, parsed, withFunction } from '../../data/tool-calls.js'

/**
 * A word that is put into one piece of a conversation. If it does not come out of the template, then changing that
 * piece does not change the text. So one render tests every piece, however the template trims, escapes or moves it.
 */
export interface Mark {
  word: string
  /** `reasoning` is a field of its own, and a `thought` is reasoning in the text. */
  piece:
    | 'text'
    | 'part'
    | 'reasoning'
    | 'thought'
    | 'call'
    | 'arguments'
    | 'string-arguments'
    | 'no-arguments'
    | 'tools'
  /** The index of its message; -1 for the tools. */
  message: number
  /** Of the mark that ends a text: the one that starts it, and what stands between the two. */
  closes?: { word: string; text: string }
  /** Of the marks of one call, which share it. `values` are on the mark of its arguments alone. */
  call?: { name: string }
  values?: Record<string, unknown>
}

export interface Marked extends Conversation {
  marks: Mark[]
}

type NewMark = (piece: Mark['piece'], details?: Pick<Mark, 'closes' | 'call' | 'values'>) => string

/** Letters and digits pass every filter, and as a key this sorts last. */
const WORDS = /zzq\d+qzz/gi
const THOUGHT_END = '</think>'
const RESULT_END = '</tool_response>'
/** What stands before the first word, where that is no tag or switch that a template may look for. */
const BEFORE_WORD = /^[^\p{L}\p{N}<[/]*(?=[\p{L}\p{N}])/u

export function markConversation({ messages, tools, variables }: Conversation): Marked {
  const marks: Mark[] = []
  const marker =
    (message: number): NewMark =>
    (piece, details) => {
      const word = `zzq${marks.length}qzz`
      marks.push({ word, piece, message, ...details })
      return word
    }
  return {
    messages: messages.map((message, i) => markMessage(message, marker(i))),
    tools: tools?.map((tool, i) =>
      i > 0 ? tool : withFunction(tool, (fields) => markName(fields, 'tools', marker(-1))),
    ),
    variables,
    marks,
  }
}

export function eachMark(text: string): { word: string; start: number; end: number }[] {
  return Array.from(text.matchAll(WORDS), ({ 0: word, index }) => ({
    word: word.toLowerCase(),
    start: index,
    end: index + word.length,
  }))
}

/** For each mark in a text, where it last ends. */
export function findMarks(text: string): Map<string, number> {
  return new Map(eachMark(text).map(({ word, end }) => [word, end]))
}

/** To show. An argument that was added leaves a gap. */
export function withoutMarks(text: string): string {
  return text.replace(/, ?\\?["']zzq\d+qzz\\?["']: ?1/gi, '').replace(WORDS, '')
}

/** Where the last of these marks ends, if any came out. */
export function endOf(marks: Mark[], found: Map<string, number>): number | undefined {
  const end = marks.reduce((last, { word }) => Math.max(last, found.get(word) ?? 0), 0)
  return end === 0 ? undefined : end
}

function isFilled(value: unknown): value is string {
  return typeof value === 'string' && /\S/.test(value)
}

function markMessage(message: Message, mark: NewMark): Message {
  const { role, content } = message
  const marked = { ...message }
  // One mark for all, because a row may repeat its reasoning under each name that templates read.
  const fields = role === 'assistant' ? REASONING_FIELDS.filter((field) => isFilled(message[field])) : []
  const word = fields.length > 0 ? mark('reasoning') : ''
  for (const field of fields) marked[field] = `${message[field] as string}${word}`

  if (isFilled(content)) marked.content = markText(content, role, 'text', mark)
  else if (Array.isArray(content)) {
    marked.content = (content as Record<string, unknown>[]).map((part) =>
      isRecord(part) && isFilled(part.text) ? { ...part, text: markText(part.text, role, 'part', mark) } : part,
    )
  }
  if (hasCalls(message))
    marked.tool_calls = message.tool_calls!.map((call) => withFunction(call, (each) => markCall(each, mark)))
  return marked
}

function markText(text: string, role: string, piece: Mark['piece'], mark: NewMark): string {
  function atBothEnds(own: string): string {
    const lead = BEFORE_WORD.exec(own)?.[0]
    if (lead === undefined) return own + mark(piece)
    const inside = { word: mark(piece), text: own.slice(lead.length) }
    return lead + inside.word + inside.text + mark(piece, { closes: inside })
  }
  // Templates know a tool's result in a user turn by how it ends.
  if (role !== 'assistant')
    return text.endsWith(RESULT_END) ? atBothEnds(text.slice(0, -RESULT_END.length)) + RESULT_END : atBothEnds(text)
  const end = text.indexOf(THOUGHT_END)
  if (end === -1) return atBothEnds(text)
  const [thought, rest] = [text.slice(0, end), text.slice(end + THOUGHT_END.length)]
  const word = isFilled(thought.replace('<think>', '')) ? mark('thought') : ''
  return thought + word + THOUGHT_END + (isFilled(rest) ? atBothEnds(rest) : rest)
}

function markName(fields: Record<string, unknown>, piece: Mark['piece'], mark: NewMark): Record<string, unknown> {
  return typeof fields.name === 'string' ? { ...fields, name: fields.name + mark(piece) } : fields
}

function markCall(fields: Record<string, unknown>, newMark: NewMark): Record<string, unknown> {
  const call = { name: String(fields.name) }
  const named = markName(fields, 'call', (piece) => newMark(piece, { call }))
  const values = parsed(fields.arguments)
  if (isFilled(values)) return { ...named, arguments: values + newMark('arguments') }
  if (!isRecord(values)) return named
  // Written as JSON again, an integer past 2^53 is a string.
  const written = typeof fields.arguments === 'string' ? (parsed(toJson(values)) as typeof values) : values
  const mark: NewMark = (piece) => newMark(piece, { call, values: written })
  const empty = Object.keys(values).length === 0
  if (typeof fields.arguments === 'string')
    return { ...named, arguments: toJson({ ...values, [mark(empty ? 'no-arguments' : 'string-arguments')]: 1 }) }
  return empty ? named : { ...named, arguments: { ...values, [mark('arguments')]: 1 } }
}
