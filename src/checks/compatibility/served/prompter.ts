import type { Conversation } from '../../../data/messages.js'
import { templateOf } from '../../../templates/jinja/index.js'
import { rendererOf } from '../../../templates/render.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../../tokenizers/tokenizer.js'

export interface Prompt {
  ids: number[]
  /** What its template wrote. Undefined where its own code makes the ids. */
  text?: string
}

/** The prompt for the next answer, or why there is none. */
export type Prompter = (conversation: Conversation) => Promise<Prompt | string>

/** Undefined for a tokenizer that has no way to make prompts. */
export async function prompterOf(tokenizer: LoadedTokenizer): Promise<Prompter | undefined> {
  const parts = partsOf(tokenizer)
  const { prompt, gguf } = sourceOf(parts)
  if (prompt && !parts.chatTemplate) {
    return async ({ messages, tools, variables }) => {
      const ids = await prompt({ messages, tools: tools?.length ? tools : undefined, variables })
      return typeof ids === 'string' ? ids : { ids }
    }
  }
  const template = await templateOf(tokenizer)
  if (!template) return undefined
  const render = rendererOf(template)
  const bos = gguf && (await addedBos(tokenizer))
  const written = bos === undefined ? undefined : tokenizer.idToToken(bos)!
  return async (conversation) => {
    const text = render(conversation, true)
    if (typeof text !== 'string') return text.message
    // llama.cpp's server adds special tokens to a prompt, but first takes off a BOS that it starts with.
    const rest = written && text.startsWith(written) ? text.slice(written.length) : text
    return { text, ids: await tokenizer.encode(rest, { addSpecialTokens: gguf !== undefined }) }
  }
}

/** The BOS, if the tokenizer puts that before a text. */
export async function addedBos(tokenizer: LoadedTokenizer): Promise<number | undefined> {
  const [first] = await tokenizer.encode('a', { addSpecialTokens: true })
  return first === tokenizer.special.bos ? first : undefined
}
