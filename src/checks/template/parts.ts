// Parts that are not text have no place for a mark. One reaches the model if the text is another without it.
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { mediumOfPart } from '../../data/media.js'
import type { Conversation } from '../../data/messages.js'
import type { Row } from '../../io/columns.js'
import type { Render } from '../../templates/render.js'
import { FAULTS, type TemplateFault } from './faults.js'

interface Placed {
  part: Row
  type: string
  message: number
  index: number
}

/** Each takes a render. */
const MOST_TRIED = 16

export function findDroppedParts(conversation: Conversation, text: string, render: Render): TemplateFault[] {
  const { messages } = conversation
  function isDropped({ part, type, message, index }: Placed): boolean {
    // Printed as a Python dictionary or as JSON, a picture is no picture.
    const isPrinted = [`'type': '${type}'`, `"type": "${type}"`].some((field) => text.includes(field))
    const content = messages[message]!.content as Row[]
    const withContent = (parts: Row[]): ReturnType<Render> =>
      render({ ...conversation, messages: messages.with(message, { ...messages[message]!, content: parts }) })
    if (isPrinted && mediumOfPart(part)) {
      const marked = withContent(content.with(index, { ...part, zzqpart: 1 }))
      if (typeof marked === 'string' && marked.includes('zzqpart')) return true
    }
    const without = withContent(content.toSpliced(index, 1))
    return (
      (typeof without === 'string' ? without : withContent(content.with(index, { type: 'text', text: '' }))) === text
    )
  }

  const found = new Map<TemplateFault['fault'], TemplateFault>()
  for (const placed of partsToTry(conversation)) {
    const { type, message } = placed
    const isEarlierThought = /think|reasoning/.test(type) && message < messages.length - 1
    const fault = isEarlierThought ? FAULTS.reasoning : FAULTS.part
    if (found.has(fault) || !isDropped(placed)) continue
    const evidence = { role: quote(messages[message]!.role), part: quote(type) }
    found.set(fault, { fault, describe: () => ({ note: `messages[${message}]`, evidence }) })
  }
  return [...found.values()]
}

/** The first and the last of each type in each role, since a template may print only one. */
function partsToTry({ messages }: Conversation): Placed[] {
  const ends = new Map<string, Placed[]>()
  messages.forEach(({ role, content }, message) => {
    if (!Array.isArray(content)) return
    content.forEach((part: unknown, index) => {
      if (!isRecord(part) || typeof part.type !== 'string' || part.type === 'text' || part.text) return
      const key = `${role} ${part.type}`
      ends.set(key, [...(ends.get(key)?.slice(0, 1) ?? []), { part, type: part.type, message, index }])
    })
  })
  return [...ends.values()].flat().slice(0, MOST_TRIED)
}
