import type { RowFault } from '../../core/faults.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { textOf, type Conversation } from '../../data/messages.js'
import { diagnose } from '../../templates/remedies.js'
import type { Render } from '../../templates/render.js'
import { FAULTS, type TemplateFault } from './faults.js'
import { findMarks, markConversation, type Mark, type Marked } from './marks.js'

/** What follows a text when Python or JSON prints the part that holds it. */
const END_OF_PART = /^['"](?:\}|, ['"]\w+['"]: )/
const ESCAPE = /\\u([\da-f]{4})/gi
/** A word, or else an escape, a tag or a switch such as `/no_think`, which a template may replace. */
const WORD = /\\u[\da-f]{4}|<[^<>\s]*>|\[\/?\w+\]|\/\w+|([\p{L}\p{N}]+)/giu

interface Loss {
  mark: Mark
  /** In the text that the mark closes. */
  lostAt?: number
}

/** What the template leaves out or garbles: the first piece of each kind. */
export function findLosses(
  conversation: Conversation,
  marked: Marked,
  markedText: string,
  render: Render,
  keepsReasoning: boolean,
): TemplateFault[] {
  return Array.from(lossesIn(marked, markedText, keepsReasoning), ([fault, loss]) => ({
    fault:
      fault === FAULTS.calls ||
      fault === FAULTS.lastReasoningField ||
      (loss.mark.piece === 'part' && fault !== FAULTS.printedParts)
        ? diagnose(fault, conversation.messages, (messages) => {
            const changed = markConversation({ ...conversation, messages })
            const text = render(changed)
            return typeof text === 'string' && !lossesIn(changed, text, keepsReasoning).has(fault)
          })
        : fault,
    describe: () => describe(conversation, fault, loss, render),
  }))
}

function lossesIn({ marks, messages }: Marked, text: string, keepsReasoning: boolean): Map<RowFault, Loss> {
  const found = findMarks(text)
  const losses = new Map<RowFault, Loss>()
  for (const mark of marks) {
    const [end, role] = [found.get(mark.word), messages[mark.message]?.role]
    const isLast = mark.message === messages.length - 1
    const fault =
      end === undefined ? absent(mark, role, isLast, keepsReasoning) : garbled(mark, role, text.slice(end, end + 40))
    if (fault && !losses.has(fault)) losses.set(fault, { mark })

    const start = mark.closes && found.get(mark.closes.word)
    if (start === undefined || end === undefined || start >= end || losses.has(FAULTS.middle)) continue
    const lostAt = firstLostWord(mark.closes!.text, text.slice(start, end - mark.word.length))
    if (lostAt !== undefined) losses.set(FAULTS.middle, { mark, lostAt })
  }
  return losses
}

/** The words must come out in their order. Their case, their escapes and all between them are the template's affair. */
function firstLostWord(given: string, printed: string): number | undefined {
  if (given === printed) return undefined
  const plain = printed.replace(ESCAPE, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))).toUpperCase()
  let from = 0
  for (const { 1: word, index } of given.matchAll(WORD)) {
    if (word === undefined) continue
    const wanted = word.toUpperCase()
    const at = plain.indexOf(wanted, from)
    if (at === -1) return index
    from = at + wanted.length
  }
  return undefined
}

function absent(
  { piece }: Mark,
  role: string | undefined,
  isLast: boolean,
  keepsReasoning: boolean,
): RowFault | undefined {
  if (piece === 'no-arguments') return undefined
  if (piece === 'thought') return isLast ? FAULTS.lastReasoning : FAULTS.reasoning
  if (piece === 'reasoning' && isLast && keepsReasoning) return FAULTS.lastReasoningField
  if (piece === 'reasoning' || piece === 'tools') return FAULTS[piece]
  if (piece !== 'text' && piece !== 'part') return FAULTS.calls
  if (role === 'system' || role === 'developer') return FAULTS.system
  return role === 'tool' ? FAULTS.result : FAULTS.content
}

function garbled({ piece }: Mark, role: string | undefined, after: string): RowFault | undefined {
  if ((piece === 'string-arguments' || piece === 'no-arguments') && after.startsWith('\\"')) return FAULTS.doubleEncoded
  // A tool's result is often printed as JSON on purpose.
  return piece === 'part' && role !== 'tool' && END_OF_PART.test(after) ? FAULTS.printedParts : undefined
}

function describe(
  conversation: Conversation,
  fault: RowFault,
  { mark, lostAt }: Loss,
  render: Render,
): ReturnType<TemplateFault['describe']> {
  const message = conversation.messages[mark.message]
  if (!message) return {}
  const note = `messages[${mark.message}]`
  if (fault === FAULTS.doubleEncoded || fault === FAULTS.printedParts) {
    const text = String(render(conversation))
    const around =
      fault === FAULTS.doubleEncoded
        ? text.search(/"\{(?:\s|\\n)*(?:\\"|\}")/)
        : text.search(/\[\{['"](?:type|text)['"]/)
    return { note, evidence: { rendered: quote(text, { around }) } }
  }
  if (lostAt !== undefined) return { note, evidence: { lost: quote(mark.closes!.text.slice(lostAt)) } }
  if (mark.piece === 'reasoning' || mark.piece === 'thought') return { note }
  if (fault !== FAULTS.calls) return { note, evidence: { role: quote(message.role), text: quote(textOf(message)) } }
  return { note, evidence: { calls: showValue(message.tool_calls!.map((call) => call?.function ?? call)) } }
}
