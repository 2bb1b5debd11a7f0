import { isBlank } from '../core/text.js'
import { isRecord } from '../core/values.js'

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

/** The keys under which a message may hold its reasoning. */
export const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'thinking']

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
