import type { Entry } from '../../core/entry.js'
import { formatLocation } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { originOf } from '../../data/conversations/origin.js'
import { mediaColumns } from '../../data/media.js'
import { isMessages, showsNothing, textOf, type Message } from '../../data/messages.js'
import type { Marks } from '../check.js'
import { FirstAnswers } from '../common/first-answers.js'
import { CONFLICTING } from './faults.js'

/** Finds the conversations that answer a prompt otherwise than the first did. */
export class Conflicts {
  private readonly answers = new FirstAnswers(CONFLICTING)
  readonly compare = this.answers.compare

  add({ value }: Entry<unknown>, { compare }: Marks): void {
    if (!isRecord(value) || !isMessages(value.messages)) return
    const { messages } = value
    const last = messages.at(-1)
    // The branches of a tree are other answers by design.
    if (last?.role !== 'assistant' || messages.length < 2 || originOf(last)) return
    // An empty turn is a fault of its own.
    if (messages.some(({ role, content }) => role === 'user' && typeof content === 'string' && showsNothing(content)))
      return
    const prompt = [messages.slice(0, -1).map(saidBy), value.tools, value.variables, mediaColumns(value)]
    compare(this.answers.keyOf(prompt, saidBy(last)), (earlier) => ({
      note: `the same prompt as ${formatLocation(earlier)}`,
      evidence: { prompt: quote(textOf(messages.at(-2)!)), answer: quote(textOf(last)) },
    }))
  }
}

/** Without the ids of calls, which differ between any two rows. */
function saidBy({ role, content, tool_calls: calls }: Message): unknown {
  const called = Array.isArray(calls) ? calls.map((call: Message | null) => call?.function ?? call) : []
  return [role, typeof content === 'string' ? content.trim() : content, called]
}
