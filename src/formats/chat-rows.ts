import { isDeepStrictEqual } from 'node:util'
import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { isRecord, kindOf } from '../core/values.js'
import { isMessages, type Message } from '../data/messages.js'

/** What a row gives to render: one conversation, or the two of a preference pair. */
export interface ChatRow {
  sides: Message[][]
  promptMessages: number | undefined
  tools: readonly unknown[] | undefined
  variables: Record<string, unknown> | undefined
}

/** As TRL finds an implicit prompt: the shared start, but never the whole of a side. */
function sharedMessages(chosen: Message[], rejected: Message[]): number {
  const most = Math.min(chosen.length, rejected.length) - 1
  let count = 0
  while (count < most && isDeepStrictEqual(chosen[count], rejected[count])) count++
  return count
}

export function readChatRow({ value, location }: Entry<unknown>): ChatRow {
  function refuse(problem: string, fix: string): never {
    throw new InputError(`chatTemplate ${problem}.`, { location, fix })
  }
  const row = isRecord(value) ? value : {}
  const { messages, prompt, tools = null } = row
  // preferencePairs() gives a missing side as empty text, also beside a side of messages.
  const [chosen, rejected] = [row.chosen, row.rejected].map((side) => (side === '' ? [] : side))
  if (tools !== null && !Array.isArray(tools))
    refuse(`needs tools to be a list, but they are ${kindOf(tools)}`, 'Parse the tools column into a list.')
  const given = row.variables ?? row.chat_template_kwargs
  const rest = { tools: tools ?? undefined, variables: isRecord(given) ? given : undefined }

  if (isMessages(chosen) && isMessages(rejected)) {
    const shared = sharedMessages(chosen, rejected)
    // As in TRL, a prompt of plain text is not written before sides that bring their own, even two different ones.
    const bringOwn = shared > 0 || [chosen, rejected].every(([first]) => first && first.role !== 'assistant')
    const asked = typeof prompt === 'string' && !bringOwn ? [{ role: 'user', content: prompt }] : prompt
    if (!isMessages(asked)) return { ...rest, sides: [chosen, rejected], promptMessages: shared }
    return { ...rest, sides: [chosen, rejected].map((side) => [...asked, ...side]), promptMessages: asked.length }
  }
  if (isMessages(messages)) {
    const promptMessages = typeof row.promptMessages === 'number' ? row.promptMessages : undefined
    return { ...rest, sides: [messages], promptMessages }
  }
  if (typeof chosen === 'string' || typeof rejected === 'string')
    refuse('needs the sides of a pair to be messages, but one is plain text', 'Use promptCompletion() for plain text.')
  return refuse(
    'needs a row with messages, each with a role',
    'Read the data with conversations(), or with preferencePairs() for pairs.',
  )
}
