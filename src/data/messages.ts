import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { figure } from '../core/numbers.js'
import { isBlank } from '../core/text.js'
import { isRecord } from '../core/values.js'
import { MAX_DOCUMENT_LENGTH } from '../io/limits.js'

/** One turn, in OpenAI's form. Keys that we do not know are kept, because a template may read them. */
export interface Message {
  role: string
  /** Text, a list of parts such as `{ type: 'text', text }`, or nothing beside a tool call. */
  content?: string | readonly Record<string, unknown>[] | null
  tool_calls?: readonly Record<string, unknown>[] | null
  /** 0 keeps an assistant turn out of the loss. */
  weight?: number
  [key: string]: unknown
}

/** With the other columns of its row. */
export interface Conversation {
  messages: Message[]
  tools?: readonly unknown[]
  /** For the chat template, from `chat_template_kwargs`. */
  variables?: Record<string, unknown>
  /** Of a prompt/completion row: how many of the messages are its prompt. */
  promptMessages?: number
  [column: string]: unknown
}

/** With the other columns of its row. The sides are as the row has them: they may start with the prompt. */
export interface PreferencePair {
  /** Undefined where it is implicit, as the sides' shared start. */
  prompt: string | Message[] | undefined
  chosen: string | Message[]
  rejected: string | Message[]
  [column: string]: unknown
}

/** The keys under which a message may hold its reasoning. transformers takes the first that is there. */
export const REASONING_FIELDS = ['reasoning_content', 'thinking', 'reasoning']

/** The first of those fields that is not empty. */
export function reasoningOf(message: Message): unknown {
  return REASONING_FIELDS.map((field) => message[field]).find(Boolean)
}

/** The message itself, if it has no null. */
export function withoutNullKeys<T extends Record<string, unknown>>(message: T): T {
  for (const key in message)
    if (message[key] === null)
      return Object.fromEntries(Object.entries(message).filter(([, value]) => value !== null)) as T
  return message
}

export function isMessages(value: unknown): value is Message[] {
  return Array.isArray(value) && value.every((each) => isRecord(each) && typeof each.role === 'string')
}

/** The text of a message, without its parts that are not text. */
export function textOf({ content }: Message): string {
  if (typeof content === 'string') return content
  return Array.isArray(content)
    ? content.map((part: { text?: unknown } | null) => (typeof part?.text === 'string' ? part.text : '')).join('')
    : ''
}

/** Blank, or with only such characters as a zero-width space or a byte order mark, which `strip()` keeps. */
export function showsNothing(text: string): boolean {
  const first = /[^\s\p{Default_Ignorable_Code_Point}]/u.exec(text)
  return !first || isBlank(text.slice(first.index))
}

/** Rendering and encoding a row take time and memory, and no model reads four million tokens. */
export function refuseHuge<T>(entry: Entry<T>): Entry<T> {
  const length = lengthOfText(entry.value)
  if (length <= MAX_DOCUMENT_LENGTH) return entry
  throw new InputError(
    `This row has ${figure(length)} characters, and the limit for an example is ${figure(MAX_DOCUMENT_LENGTH)}.`,
    {
      location: entry.location,
      fix: 'Drop or split it. A log or a file may have been pasted into a message.',
    },
  )
}

/** A picture that is written into the row is not tokenized. */
function lengthOfText(value: unknown): number {
  if (typeof value === 'string')
    return value.startsWith('data:') && /^data:[\w/+.-]+;base64,/.test(value.slice(0, 100)) ? 0 : value.length
  const parts: unknown[] = Array.isArray(value) ? value : isRecord(value) ? Object.values(value) : []
  return parts.reduce((sum: number, part) => sum + lengthOfText(part), 0)
}
