import { REASONING_FIELDS, withoutNullKeys, type Message } from '../../data/messages.js'

/**
 * A message as `apply_chat_template` hands it to a template: without its null keys, and with its reasoning under the
 * two names that templates read. It is the message itself where that changes nothing.
 */
export function prepareMessage(message: Message): Message {
  const kept = withoutNullKeys(message)
  const field = REASONING_FIELDS.find((name) => kept[name] !== undefined)
  return field === undefined ? kept : { thinking: kept[field], ...kept, reasoning_content: kept[field] }
}
