import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../core/errors.js'
import type { Entry } from '../../core/feed.js'
import { isRecord, kindOf } from '../../core/values.js'
import type { Message } from '../rows.js'

/** What a row gives to render: one conversation, or the two of a preference pair. */
export interface ChatRow {
  sides: Message[][]
  promptMessages: number | undefined
  tools: readonly unknown[] | undefined
  variables: Record<string, unknown> | undefined
}

function isMessages(value: unknown): value is Message[] {
  return Array.isArray(value) && value.every((each) => isRecord(each) && typeof each.role === 'string')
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
  const { messages, prompt, chosen, rejected, tools = null } = row
  if (tools !== null && !Array.isArray(tools))
    refuse(`needs tools to be a list, but they are ${kindOf(tools)}`, 'Parse the tools column into a list.')
  const given = row.variables ?? row.chat_template_kwargs
  const rest = { tools: tools ?? undefined, variables: isRecord(given) ? given : undefined }

  if (isMessages(chosen) && isMessages(rejected)) {
    const shared = sharedMessages(chosen, rejected)
    const asked = typeof prompt === 'string' && shared === 0 ? [{ role: 'user', content: prompt }] : prompt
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
