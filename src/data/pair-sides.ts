import type { Entry } from '../core/entry.js'
import { transform, withStep, type Feed } from '../core/feed.js'
import { withRecipe } from '../core/recipe.js'
import { countText, leadingSpace, strip } from '../core/text.js'
import { besideMessages } from './conversations/messages.js'
import { withOrigin } from './conversations/origin.js'
import { mediaColumns, mediaKindsOf } from './media.js'
import { textOf, type Conversation, type Message, type PreferencePair } from './messages.js'
import { asMessages } from './pairs.js'

type SideName = 'chosen' | 'rejected'

/** In bytes. Two answers may well both begin with a shorter prompt, such as a greeting. */
const SHORTEST_TELLING = 20

/** Whether each of these texts begins with the prompt. */
export function holdsPrompt(prompt: string, texts: string[]): boolean {
  const bare = strip(prompt)
  return bare !== '' && texts.every((text) => text.startsWith(bare, leadingSpace(text)))
}

/** Whether both sides of plain text begin with a prompt that is too long for that to be chance. */
export function repeatsPlainPrompt({ prompt, chosen, rejected }: PreferencePair): boolean {
  if (typeof prompt !== 'string' || typeof chosen !== 'string' || typeof rejected !== 'string') return false
  return holdsPrompt(prompt, [chosen, rejected]) && countText(strip(prompt)).bytes >= SHORTEST_TELLING
}

export function isPlainPair({ chosen, rejected }: PreferencePair): boolean {
  return typeof chosen === 'string' && typeof rejected === 'string'
}

/** The chosen conversations, and the rejected ones. */
export function conversationsOfSides(pairs: Feed<PreferencePair>): Feed<Conversation>[] {
  return [conversationsOfSide(pairs, 'chosen'), conversationsOfSide(pairs, 'rejected')]
}

/** The prompt, unless the side brings it, and the side. */
export function messagesOfSide(pair: PreferencePair, name: SideName): [prompt: Message[], own: Message[]] {
  const [prompt, own] = [asMessages(pair.prompt, 'user'), asMessages(pair[name], 'assistant')]
  const { role = 'assistant' } = own[0] ?? {}
  const bringsPrompt = role !== 'assistant' && (typeof pair.prompt === 'string' || role === prompt[0]?.role)
  const asked = prompt.find((message) => message.role !== 'system')
  const bringsQuestion = role === 'user' && asked !== undefined && strip(textOf(asked)) === strip(textOf(own[0]!))
  return [bringsPrompt ? [] : bringsQuestion ? prompt.filter((message) => message.role === 'system') : prompt, own]
}

/** One side of each pair of messages as a whole conversation, with the prompt once. */
export function conversationsOfSide(pairs: Feed<PreferencePair>, name: SideName): Feed<Conversation> {
  function asConversation({ value: pair, location, row }: Entry<PreferencePair>): Entry<Conversation> | undefined {
    const [prompt, own] = messagesOfSide(pair, name)
    // An empty side is the fault of the pair.
    if ((isPlainPair(pair) && mediaKindsOf(pair).length === 0) || own.length === 0) return undefined
    const placed = (messages: Message[], column: string): Message[] =>
      messages.map((message, i) => withOrigin(message, { location, path: `${column}[${i}]` }))
    const messages = [...placed(prompt, 'prompt'), ...placed(own, name)]
    const { tools, chat_template_kwargs } = pair
    return {
      value: { ...mediaColumns(pair), ...besideMessages({ tools, chat_template_kwargs }, location), messages },
      location,
      row,
    }
  }
  return withRecipe<Feed<Conversation>>(
    { step: 'conversationsOfSide', args: [pairs, name] },
    {
      ...pairs,
      description: withStep(pairs, `${name} sides`),
      read: (context) => transform(pairs.read(context), asConversation),
    },
  )
}
