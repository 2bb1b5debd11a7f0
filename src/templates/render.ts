import { firstDifference } from '../core/text.js'
import type { Conversation, Message } from '../data/messages.js'
import { TemplateError, type ChatTemplate, type Rendered, type RenderRequest } from './jinja/index.js'

/** The text, or why the template gives none. */
export type Render = (conversation: Conversation, addGenerationPrompt?: boolean) => string | TemplateError

/** `[start, end)` in UTF-16 indexes. */
export type Span = [start: number, end: number]

/** What `work` gives, or why a template that it renders gives nothing. */
export function orRefusal<T>(work: () => T): T | TemplateError {
  try {
    return work()
  } catch (error) {
    if (error instanceof TemplateError) return error
    throw error
  }
}

export function rendererOf(template: ChatTemplate, common?: Record<string, unknown>): Render {
  return ({ messages, tools, variables }, addGenerationPrompt = false) =>
    orRefusal(
      () => template.render({ messages, tools, addGenerationPrompt, variables: { ...common, ...variables } }).text,
    )
}

export function firstMessages<T extends Conversation>(conversation: T, count: number): T {
  return { ...conversation, messages: conversation.messages.slice(0, count) }
}

/** Renders, and finds what each message made the template print. */
export function trace(template: ChatTemplate, request: RenderRequest): Rendered & { turns: (Span | undefined)[] } {
  const printed = new Map<unknown, Span>()
  const rendered = template.render({ ...request, turns: printed })
  const { messages } = request
  if (messages.some((message) => printed.has(message)))
    return { ...rendered, turns: messages.map((message) => printed.get(message)) }

  // The template does not print from a loop over the messages, so only the conversation's beginnings can tell.
  const shared = (beginning: Message[]): number =>
    firstDifference(template.render({ ...request, messages: beginning }).text, rendered.text)[0]
  function startOf(turn: number): number {
    const before = messages.slice(0, turn)
    const start = turn && orRefusal(() => shared(before))
    // A template may insist on a last answer. This one is a noncharacter, which no real answer starts with.
    return typeof start === 'number' ? start : shared([...before, { role: 'assistant', content: '\ufdd0' }])
  }
  const turns = messages.map(({ role }, i): Span | undefined => {
    const span: Span | undefined = role === 'assistant' ? [startOf(i), shared(messages.slice(0, i + 1))] : undefined
    return span && span[1] > span[0] ? span : undefined
  })
  return { ...rendered, turns }
}
