import { textOf, type Message } from '../data/messages.js'
import type { ChatTemplate, RenderRequest } from '../templates/jinja/index.js'
import { orRefusal, type Span } from '../templates/render.js'

/** Where a message's text is printed, less its outer whitespace. A template may drop either end, as with reasoning. */
export interface Content {
  start?: number
  end?: number
}

// Unicode's noncharacters, which are for such private use. A mark is one of these, a message's index, and CLOSE.
const [START, END, CLOSE] = ['\uFDD0', '\uFDD1', '\uFDD2']

function markText(text: string, index: number): string {
  const core = text.trim()
  if (core === '') return text
  const start = text.length - text.trimStart().length
  return `${text.slice(0, start)}${START}${index}${CLOSE}${core}${END}${index}${CLOSE}${text.slice(start + core.length)}`
}

function mark(message: Message, index: number): Message {
  const { content } = message
  if (typeof content === 'string') return { ...message, content: markText(content, index) }
  if (!Array.isArray(content)) return message
  const parts = content.map((part: Record<string, unknown> | null) =>
    typeof part?.text === 'string' ? { ...part, text: markText(part.text, index) } : part!,
  )
  return { ...message, content: parts }
}

/** Renders once more with marks around each message's text. Undefined if the marks change what the template does. */
function byMarks(template: ChatTemplate, request: RenderRequest, text: string): Content[] | undefined {
  const marked = orRefusal(() => template.render({ ...request, messages: request.messages.map(mark) }).text)
  if (typeof marked !== 'string') return undefined
  const contents = request.messages.map((): Content => ({}))
  const pieces = marked.split(CLOSE)
  let [position, latest] = [0, -1]
  for (const piece of pieces.slice(0, -1)) {
    let at = piece.length - 1
    while (at > 0 && piece[at] !== START && piece[at] !== END) at--
    const index = Number(piece.slice(at + 1))
    const content = contents[index]
    if (!content || at < 0 || text.slice(position, position + at) !== piece.slice(0, at)) return undefined
    position += at
    // Of a text that is printed again after another, the first place counts.
    if (content.end !== undefined && latest !== index) continue
    if (piece[at] === END) content.end = position
    else content.start ??= position
    latest = index
  }
  return text.slice(position) === pieces.at(-1) ? contents : undefined
}

/** Looks for each text in its own turn, or else after the one before. */
function bySearch(messages: readonly Message[], text: string, turns: (Span | undefined)[]): Content[] {
  let from = 0
  return messages.map((message, i) => {
    const core = textOf(message).trim()
    const [first, last] = turns[i] ?? [from, turns.slice(i).find(Boolean)?.[1] ?? text.length]
    const region = text.slice(first, last)
    // A short text may also occur in the markup, where it is part of a word or a tag.
    let at = region.indexOf(core)
    for (let next = at; core && next !== -1; next = region.indexOf(core, next + 1)) {
      if (/[\w|<]/.test(region[next - 1] ?? '') || /[\w|>]/.test(region[next + core.length] ?? '')) continue
      at = next
      break
    }
    if (core === '' || at === -1) return {}
    from = first + at + core.length
    return { start: first + at, end: from }
  })
}

export function findContents(
  template: ChatTemplate,
  request: RenderRequest,
  text: string,
  turns: (Span | undefined)[],
): Content[] {
  return byMarks(template, request, text) ?? bySearch(request.messages, text, turns)
}
