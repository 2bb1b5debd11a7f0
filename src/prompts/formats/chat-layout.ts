import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { addedTokensOf } from '../../tokenizers/files/tokenizer-json.js'
import type { Message } from '../rows.js'
import { TemplateError, type ChatTemplate, type Rendered, type RenderRequest } from '../template/index.js'
import { findContents, type Content, type Span } from './chat-contents.js'

/** A part, in characters. */
export interface Stretch {
  name: 'system' | 'prompt' | 'tool' | 'answer' | 'stop'
  start: number
  end: number
  message: number
  /** Of an answer: where the message's own text starts, after what the template puts first, such as `<think>`. */
  textStart?: number
}

export interface Layout extends Rendered {
  /** In order, and apart. */
  stretches: Stretch[]
}

/** How a template writes an assistant's turn. */
interface Habits {
  /** What the turn starts with, and the model is given rather than asked for. */
  header: string
  /** The turn has no end of its own: the next one's first token ends it. */
  endsOutside: boolean
}

interface Traced extends Rendered {
  turns: (Span | undefined)[]
}

const NAMES = new Map<string, Stretch['name']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['tool', 'tool'],
  ['function', 'tool'],
  ['ipython', 'tool'],
  ['observation', 'tool'],
])

export function sharedLength(a: ArrayLike<unknown>, b: ArrayLike<unknown>): number {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

/** Renders, and finds what each message made the template print. */
function trace(template: ChatTemplate, request: RenderRequest): Traced {
  const printed = new Map<unknown, Span>()
  const rendered = template.render({ ...request, turns: printed })
  const { messages } = request
  if (messages.some((message) => printed.has(message)))
    return { ...rendered, turns: messages.map((message) => printed.get(message)) }

  // The template does not print from a loop over the messages, so only the conversation's beginnings can tell.
  const upTo = (count: number): number =>
    count && sharedLength(template.render({ ...request, messages: messages.slice(0, count) }).text, rendered.text)
  const turns = messages.map(({ role }, i): Span | undefined => {
    const span: Span | undefined = role === 'assistant' ? [upTo(i), upTo(i + 1)] : undefined
    return span && span[1] > span[0] ? span : undefined
  })
  return { ...rendered, turns }
}

/** A special token, or what looks like one. The tokenizer may lack it, which is for the checks to say. */
function markerPattern(tokenizer: LoadedTokenizer): string {
  const { engine, files } = partsOf(tokenizer)
  const ids = [...(engine.vocabulary?.specialIds ?? []), ...Object.values(tokenizer.special)]
  const added = files ? addedTokensOf(files.file.definition).map(({ content }) => content) : []
  const usual = String.raw`<[^<>\s]{1,60}>|\[/?[A-Z_]{2,40}\]`
  const isUsual = new RegExp(`^(?:${usual})$`)
  const others = [
    ...ids.map((id) => tokenizer.idToToken(id) ?? ''),
    ...added.filter((text) => /^[<[].*[>\]]$/.test(text)),
  ]
    .filter((text) => text.trim() !== '' && !isUsual.test(text))
    .sort((a, b) => b.length - a.length)
  return [...others.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')), usual].join('|')
}

function learnHabits(template: ChatTemplate, variables: RenderRequest['variables'], markers: RegExp): Habits {
  const said = ['First?', 'Zebras.', 'Second?', 'Yaks.']
  const messages = said.map((content, i): Message => ({ role: i % 2 ? 'assistant' : 'user', content }))
  for (const opening of [[], [{ role: 'system', content: 'Help.' }]]) {
    for (const count of [4, 2]) {
      try {
        const request = { messages: [...opening, ...messages.slice(0, count)], variables }
        const { text, turns } = trace(template, request)
        const asked = { messages: [...opening, messages[0]!], variables }
        const prompt = template.render({ ...asked, addGenerationPrompt: true }).text
        const [start, end] = turns[opening.length + 1] ?? [0, 0]
        const answer = text.indexOf(said[1]!, start)
        if (answer === -1 || answer >= end) continue
        const given = prompt === template.render(asked).text ? answer : Math.min(sharedLength(prompt, text), answer)
        // The prompt and the turn may part inside a tag, as `<think>` and `</think>` do.
        const header = text.slice(start, given > start ? given : answer).replace(/<[^<>\s]*$/, '')
        return { header, endsOutside: text.slice(answer, end).search(markers) === -1 }
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error
      }
    }
  }
  return { header: '', endsOutside: false }
}

/** Gives a function that finds a conversation's parts in its text, with two renders. It throws a `TemplateError`. */
export function createLayout(
  template: ChatTemplate,
  tokenizer: LoadedTokenizer,
  variables: RenderRequest['variables'],
): (request: RenderRequest) => Layout {
  const pattern = markerPattern(tokenizer)
  const [markers, nextMarker] = [new RegExp(pattern, 'g'), new RegExp(`\\s*(${pattern})`, 'y')]
  const { header, endsOutside } = learnHabits(template, variables, markers)

  function findStop(text: string, from: number, end: number): Span | undefined {
    if (!endsOutside) {
      const last = [...text.slice(from, end).matchAll(markers)].at(-1)
      return last && [from + last.index, from + last.index + last[0].length]
    }
    nextMarker.lastIndex = end
    const next = nextMarker.exec(text)
    return next ? [nextMarker.lastIndex - next[1]!.length, nextMarker.lastIndex] : undefined
  }

  function answerOf(text: string, [first, last]: Span, content: Content, message: number): Stretch[] {
    const isInside = (at?: number): at is number => at !== undefined && at >= first && at <= last
    const textStart = isInside(content.start) ? content.start : undefined
    // Without its trailing space, which a tool call may not have.
    const at = text.slice(first, textStart ?? last).indexOf(header.trimEnd())
    const start = at === -1 ? first : first + at + sharedLength(header, text.slice(first + at, textStart ?? last))
    const stop = findStop(text, isInside(content.end) ? content.end : start, last)
    const end = stop?.[0] ?? start + text.slice(start, last).trimEnd().length
    const answer: Stretch = { name: 'answer', start, end, message, textStart }
    return stop ? [answer, { name: 'stop', start: stop[0], end: stop[1], message }] : [answer]
  }

  return (given) => {
    // Turns are told apart by identity, and a row in memory may hold one object twice.
    const twice = new Set(given.messages).size < given.messages.length
    const request = twice ? { ...given, messages: given.messages.map((message) => ({ ...message })) } : given
    const { text, generation, turns } = trace(template, request)
    const contents = findContents(template, request, text, turns)
    const answers: Stretch[] = []
    const others: Stretch[] = []
    for (const [message, { role }] of request.messages.entries()) {
      const { start, end } = contents[message]!
      const own: Span | undefined = start === undefined || end === undefined ? undefined : [start, end]
      const turn = turns[message] ?? own
      if (role === 'assistant' && turn) answers.push(...answerOf(text, turn, contents[message]!, message))
      else if (own) others.push({ name: NAMES.get(role) ?? 'prompt', start: own[0], end: own[1], message })
    }
    const stretches = [...answers.flatMap((answer) => without(answer, others)), ...others]
    return { text, generation, stretches: stretches.sort((a, b) => a.start - b.start || a.end - b.end) }
  }
}

/** Some templates print a tool's result inside the assistant's turn. */
function without(answer: Stretch, others: Stretch[]): Stretch[] {
  const inner = others.find(({ start, end }) => start >= answer.start && end <= answer.end)
  if (!inner) return [answer]
  const sides = [
    { ...answer, end: inner.start },
    { ...answer, start: inner.end, textStart: undefined },
  ]
  return sides.flatMap((side) => (side.end > side.start ? without(side, others) : []))
}
