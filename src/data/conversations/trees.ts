import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import type { Conversation, Message } from '../messages.js'
import { without } from './cells.js'
import { withOrigin } from './origin.js'

export function oasstMessage(role: unknown, text: unknown): Message {
  return { role: role === 'prompter' ? 'user' : String((role as string) ?? ''), content: text as string }
}

/** The paths through an OASST tree, depth first. Each has the columns of the tree and of its last message. */
export function readTree({ value: tree, location }: Entry<Row>, everyRound: boolean): Entry<Conversation>[] {
  const found: Entry<Conversation>[] = []
  const shared = without(tree, ['prompt'])
  const visit = (node: unknown, path: string, before: Message[]): void => {
    const replies = isRecord(node) ? (node.replies ?? []) : undefined
    if (!isRecord(node) || !Array.isArray(replies)) {
      throw new InputError(`In this tree, ${path} is not a message with a list of replies.`, {
        location,
        fix: 'Write each message as {"role": "...", "text": "...", "replies": [...]}.',
      })
    }
    const message = withOrigin(oasstMessage(node.role, node.text), { location, path })
    const messages = [...before, message]
    if (replies.length === 0 || (everyRound && message.role === 'assistant')) {
      const row = { ...shared, ...without(node, ['role', 'text', 'replies']) }
      found.push({ value: { ...row, messages }, location, row })
    }
    replies.forEach((reply, i) => visit(reply, `${path}.replies[${i}]`, messages))
  }
  visit(tree.prompt, 'prompt', [])
  return found
}
