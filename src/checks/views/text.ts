import { figure } from '../../core/numbers.js'
import { hiddenSlice, hidePrivate } from '../../core/private/hide.js'
import { onBoundary } from '../../core/quote.js'
import { countText } from '../../core/text.js'
import { toJson } from '../../core/values.js'
import type { Turn } from '../../core/views.js'
import { reasoningOf, textOf, type Message } from '../../data/messages.js'

const [HEAD, TAIL] = [3000, 1000]

/** A long text keeps its start and its end, and says what is missing between them. Secrets are hidden. */
export function shorten(text: string): string {
  if (text.length <= HEAD + TAIL + 100) return hidePrivate(text)
  const [from, to] = [onBoundary(text, HEAD), onBoundary(text, text.length - TAIL)]
  const { characters } = countText(text.slice(from, to))
  // Joined, because a slice would keep the whole text in memory.
  return [
    hiddenSlice(text, 0, from),
    `[… ${figure(characters)} characters left out …]`,
    hiddenSlice(text, to, text.length),
  ].join('\n')
}

/** With its reasoning, its parts that are not text, and its tool calls. */
export function turnOf(message: Message): Turn {
  const { role, content, tool_calls: calls } = message
  const reasoning = reasoningOf(message)
  const others = Array.isArray(content)
    ? content.flatMap((part) => (typeof part?.text === 'string' ? [] : [`[${String(part?.type ?? 'part')}]`]))
    : content == null || typeof content === 'string'
      ? []
      : [toJson(content)]
  const lines = [
    typeof reasoning === 'string' && reasoning && `[reasoning] ${reasoning}`,
    textOf(message),
    ...others,
    ...[calls ?? []].flat().map((call) => `[tool call] ${toJson(call?.function ?? call)}`),
  ]
  return { role: shorten(role), text: shorten(lines.filter(Boolean).join('\n')) }
}

export function noteOf(...sentences: (string | false | undefined)[]): { note?: string } {
  const note = sentences.filter(Boolean).join(' ')
  return note ? { note } : {}
}
