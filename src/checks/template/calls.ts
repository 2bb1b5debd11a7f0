import { quote } from '../../core/quote.js'
// Reads each call back from the marked text, and compares it with what the row said.
import type { Evidence } from '../../core/report.js'
import type { Conversation } from '../../data/messages.js'
import { diagnose } from '../../templates/remedies.js'
import type { Render } from '../../templates/render.js'
import { FAULTS, type TemplateFault } from './faults.js'
import { eachMark, markConversation, withoutMarks, type Marked } from './marks.js'
import { findChange, spellingsOf } from './printed-arguments.js'

interface Change {
  message: number
  note: string
  evidence: Evidence
}

export function findChangedCalls(
  conversation: Conversation,
  marked: Marked,
  text: string,
  render: Render,
): TemplateFault[] {
  const change = firstChange(marked, text)
  if (!change) return []
  const fault = diagnose(FAULTS.changedCall, conversation.messages, (messages) => {
    const other = markConversation({ ...conversation, messages })
    const rendered = render(other)
    return typeof rendered === 'string' && printsCalls(other, rendered) && !firstChange(other, rendered)
  })
  const { message, note, evidence } = change
  return [{ fault, describe: () => ({ note: `messages[${message}] ${note}`, evidence }) }]
}

/** Whole, and not as a quoted string. */
function printsCalls({ marks }: Marked, text: string): boolean {
  return marks.every(({ call, word }) => !call || (text.includes(word) && !text.includes(`${word}\\"`)))
}

/** A call that does not come out at all is a loss, and is reported as one. */
function firstChange({ marks }: Marked, text: string): Change | undefined {
  if (!marks.some(({ call }) => call)) return undefined
  const byWord = new Map(marks.map((mark) => [mark.word, mark]))
  const printed = eachMark(text).flatMap((each) =>
    byWord.has(each.word) ? { ...each, mark: byWord.get(each.word)! } : [],
  )
  const named = new Set<unknown>()
  for (const [i, { mark, start, end }] of printed.entries()) {
    const { call, values, piece, message } = mark
    if (!call) continue
    const tool = quote(call.name)
    if (piece === 'call') {
      const isRight = named.has(call) || spellingsOf(call.name).some((name) => text.endsWith(name, start))
      named.add(call)
      if (isRight) continue
      const rendered = quote(text.slice(Math.max(0, start - call.name.length - 12), start))
      return { message, note: 'has a call whose name is changed', evidence: { tool, rendered } }
    }
    // Arguments that were a string and come out as one are a fault of their own.
    if (piece !== 'arguments' && text.startsWith('\\"', end)) continue
    if (!values) continue
    const isOwn = (at: number): boolean => printed[at]?.mark.call === call
    const from = printed[isOwn(i - 1) ? i - 2 : i - 1]?.end ?? 0
    const to = printed[isOwn(i + 1) ? i + 2 : i + 1]?.start ?? text.length
    const change = findChange(values, text.slice(from, to), [start - from, end - from])
    if (!change) continue
    const { note, argument, at } = change
    const rendered = quote(withoutMarks(text.slice(from + at, to)))
    return { message, note, evidence: { tool, ...(argument !== undefined && { argument: quote(argument) }), rendered } }
  }
  return undefined
}
