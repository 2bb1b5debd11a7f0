import { firstDifference } from '../core/text.js'
import { REASONING_FIELDS, type Message } from '../data/messages.js'
import type { ChatTemplate, Rendered, RenderRequest } from '../templates/jinja/index.js'
import { trace, type Span } from '../templates/render.js'
import { learnTurns, OPEN_TAG } from '../templates/turns.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { findContents, type Content } from './chat-contents.js'
import { markerPattern } from './chat-markers.js'

/** A part, in characters. */
export interface TextPart {
  name: 'system' | 'prompt' | 'tool' | 'answer' | 'stop'
  start: number
  end: number
  message: number
  /** Of an answer: where the message's own text starts, after what the template puts first, such as `<think>`. */
  textStart?: number
}

export interface ChatLayout extends Rendered {
  /** In order, and apart. */
  stretches: TextPart[]
}

const NAMES = new Map<string, TextPart['name']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['tool', 'tool'],
  ['function', 'tool'],
  ['ipython', 'tool'],
  ['observation', 'tool'],
])

/** Gives a function that finds a conversation's parts in its text, with two renders. It throws a `TemplateError`. */
export function createLayout(
  template: ChatTemplate,
  tokenizer: LoadedTokenizer,
  variables: RenderRequest['variables'],
): (request: RenderRequest) => ChatLayout {
  const pattern = markerPattern(tokenizer)
  const [markers, nextMarker] = [new RegExp(pattern, 'g'), new RegExp(`\\s*(${pattern})`, 'y')]
  const { header = '', ending } = learnTurns(template, variables).answer ?? {}
  // A turn without an end of its own is ended by the next one's first token.
  const endsOutside = ending?.search(markers) === -1
  // What every header starts with: its first tag or word.
  const anchor = /^\s*(?:<[^<>\s]*>|\S*)/.exec(header)![0].trimEnd()

  function findStop(text: string, from: number, end: number): Span | undefined {
    const last = [...text.slice(from, end).matchAll(markers)].at(-1)
    const own: Span | undefined = last && [from + last.index, from + last.index + last[0].length]
    if (!endsOutside) return own
    nextMarker.lastIndex = end
    const next = nextMarker.exec(text)
    if (next) return [nextMarker.lastIndex - next[1]!.length, nextMarker.lastIndex]
    // A tool call may still end with a token of its own.
    return end < text.length && own?.[1] === end ? own : undefined
  }

  /** After as much of the header as the turn has. A turn that goes on from a tool's result may have none. */
  function findStart(text: string, first: number, limit: number, otherwise: number): number {
    const lead = text.slice(first, limit)
    const at = lead.indexOf(anchor)
    if (at === -1) return otherwise
    const shared = header.slice(0, firstDifference(header, lead.slice(at))[0])
    return first + at + (shared === header ? header : shared.replace(OPEN_TAG, '')).length
  }

  function answerOf(text: string, [first, last]: Span, content: Content, said: Message, message: number): TextPart[] {
    const isInside = (at?: number): at is number => at !== undefined && at >= first && at <= last
    const textStart = isInside(content.start) ? content.start : undefined
    const onlyText = !said.tool_calls?.length && !REASONING_FIELDS.some((field) => said[field])
    const start = findStart(text, first, textStart ?? last, onlyText ? (textStart ?? first) : first)
    const stop = findStop(text, isInside(content.end) ? content.end : start, last)
    const end = stop?.[0] ?? start + text.slice(start, last).trimEnd().length
    const answer: TextPart = { name: 'answer', start, end, message, textStart }
    return stop ? [answer, { name: 'stop', start: stop[0], end: stop[1], message }] : [answer]
  }

  return (given) => {
    // Turns are told apart by identity, and a row in memory may hold one object twice.
    const twice = new Set(given.messages).size < given.messages.length
    const request = twice ? { ...given, messages: given.messages.map((message) => ({ ...message })) } : given
    const { text, generation, turns } = trace(template, request)
    const contents = findContents(template, request, text, turns)
    const answers: TextPart[] = []
    const others: TextPart[] = []
    for (const [message, said] of request.messages.entries()) {
      const { role } = said
      const { start, end } = contents[message]!
      const own: Span | undefined = start === undefined || end === undefined ? undefined : [start, end]
      const turn = turns[message] ?? own
      if (role === 'assistant' && turn) answers.push(...answerOf(text, turn, contents[message]!, said, message))
      else if (own) others.push({ name: NAMES.get(role) ?? 'prompt', start: own[0], end: own[1], message })
    }
    const stretches = [...answers.flatMap((answer) => without(answer, others)), ...others]
    return { text, generation, stretches: stretches.sort((a, b) => a.start - b.start || a.end - b.end) }
  }
}

/** Some templates print a tool's result inside the assistant's turn. */
function without(answer: TextPart, others: TextPart[]): TextPart[] {
  const inner = others.find(({ start, end }) => start >= answer.start && end <= answer.end)
  if (!inner) return [answer]
  const sides = [
    { ...answer, end: inner.start },
    { ...answer, start: inner.end, textStart: undefined },
  ]
  return sides.flatMap((side) => (side.end > side.start ? without(side, others) : []))
}
