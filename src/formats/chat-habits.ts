import { firstDifference } from '../core/text.js'
import type { Message } from '../data/messages.js'
import { TemplateError, type ChatTemplate, type Rendered, type RenderRequest } from '../templates/jinja/index.js'
import { allAddedTokens } from '../tokenizers/added-tokens.js'
import { partsOf, type LoadedTokenizer } from '../tokenizers/tokenizer.js'
import type { Span } from './chat-contents.js'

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

export const OPEN_TAG = /<[^<>\s]*$/

/** Renders, and finds what each message made the template print. */
export function trace(template: ChatTemplate, request: RenderRequest): Traced {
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
    try {
      return turn && shared(before)
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error
      // A template may insist on a last answer. This one is a noncharacter, which no real answer starts with.
      return shared([...before, { role: 'assistant', content: '\ufdd0' }])
    }
  }
  const turns = messages.map(({ role }, i): Span | undefined => {
    const span: Span | undefined = role === 'assistant' ? [startOf(i), shared(messages.slice(0, i + 1))] : undefined
    return span && span[1] > span[0] ? span : undefined
  })
  return { ...rendered, turns }
}

/** A special token, or what looks like one. The tokenizer may lack it, which is for the checks to say. */
export function markerPattern(tokenizer: LoadedTokenizer): string {
  const { engine, files } = partsOf(tokenizer)
  const ids = [...(engine.vocabulary?.specialIds ?? []), ...Object.values(tokenizer.special)]
  const added = files ? allAddedTokens(files).map(({ content }) => content) : []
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

export function learnHabits(template: ChatTemplate, variables: RenderRequest['variables'], markers: RegExp): Habits {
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
        const given =
          prompt === template.render(asked).text ? answer : Math.min(firstDifference(prompt, text)[0], answer)
        // The prompt and the turn may part inside a tag, as `<think>` and `</think>` do.
        const header = text.slice(start, given > start ? given : answer).replace(OPEN_TAG, '')
        return { header, endsOutside: text.slice(answer, end).search(markers) === -1 }
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error
      }
    }
  }
  return { header: '', endsOutside: false }
}
