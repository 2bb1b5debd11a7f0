import { firstDifference } from '../../../core/text.js'
import type { Conversation } from '../../../data/messages.js'
import { templateOf } from '../../../templates/jinja/index.js'
import { CONVERSATIONS, PROBES } from '../../../templates/probe-conversations.js'
import { firstMessages, rendererOf } from '../../../templates/render.js'
import { firstMismatch } from '../../../tokenizers/show.js'
import type { LoadedTokenizer } from '../../../tokenizers/tokenizer.js'
import { prompterOf } from './prompter.js'

/** Where the trained tokenizer puts which ids in a conversation. */
export interface Turns {
  /** Those of a plain conversation, up to its last question. */
  plain: number[]
  /** Those that close a question and open the answer. Some open reasoning with a token that is meant to be printed. */
  opening: number[]
  /** What the model writes, for each answer of the probes. */
  answers: number[][]
}

export async function turnsOf(trained: LoadedTokenizer): Promise<Turns> {
  const prompter = await prompterOf(trained)
  async function promptOf(messages: Conversation['messages']): Promise<number[]> {
    const prompt = await prompter?.({ messages: messages.slice(0, -1) })
    return typeof prompt === 'object' ? prompt.ids : []
  }
  const [long, short] = [await promptOf(PROBES['several turns']), await promptOf(PROBES.plain)]
  const end = long.length - (firstMismatch(long.toReversed(), short.toReversed()) ?? 0)
  return { plain: long.slice(0, end), opening: long.slice(end), answers: await answersOf(trained) }
}

async function answersOf(trained: LoadedTokenizer): Promise<number[][]> {
  const template = await templateOf(trained)
  if (!template) return []
  const render = rendererOf(template)
  const texts = CONVERSATIONS.flatMap(([, conversation]) =>
    conversation.messages.flatMap(({ role }, turn) => {
      if (role !== 'assistant') return []
      const [prompt, whole] = [
        render(firstMessages(conversation, turn), true),
        render(firstMessages(conversation, turn + 1)),
      ]
      return typeof prompt === 'string' && typeof whole === 'string'
        ? whole.slice(firstDifference(prompt, whole)[0])
        : []
    }),
  )
  return Promise.all(Array.from(new Set(texts), (text) => trained.encode(text)))
}
