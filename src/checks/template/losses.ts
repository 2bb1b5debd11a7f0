import { quote, showValue } from '../../core/quote.js'
import { textOf, type Conversation } from '../../prompts/rows.js'
import { FAULTS, type Symptom, type TemplateFault } from './faults.js'
import { findMarks, markConversation, type Mark, type Marked } from './marks.js'
import { diagnose } from './remedies.js'
import type { Render } from './renderer.js'

/** What follows a text when Python or JSON prints the part that holds it. */
const END_OF_PART = /^['"](?:\}|, ['"]\w+['"]: )/

/** What the template leaves out or garbles: the first piece of each kind. */
export function findLosses(conversation: Conversation, marked: Marked, markedText: string, render: Render): Symptom[] {
  return Array.from(lossesIn(marked, markedText), ([fault, mark]) => ({
    fault:
      fault === FAULTS.calls || (mark.piece === 'part' && fault !== FAULTS.printedParts)
        ? diagnose(fault, conversation.messages, (messages) => {
            const changed = markConversation({ ...conversation, messages })
            const text = render(changed)
            return typeof text === 'string' && !lossesIn(changed, text).has(fault)
          })
        : fault,
    describe: () => describe(conversation, fault, mark, render),
  }))
}

function lossesIn({ marks, messages }: Marked, text: string): Map<TemplateFault, Mark> {
  const found = findMarks(text)
  const losses = new Map<TemplateFault, Mark>()
  for (const mark of marks) {
    const [end, role] = [found.get(mark.word), messages[mark.message]?.role]
    const fault = end === undefined ? absent(mark, role) : garbled(mark, role, text.slice(end, end + 40))
    if (fault && !losses.has(fault)) losses.set(fault, mark)
  }
  return losses
}

function absent({ piece }: Mark, role: string | undefined): TemplateFault | undefined {
  if (piece === 'no-arguments') return undefined
  if (piece === 'reasoning' || piece === 'tools') return FAULTS[piece]
  if (piece !== 'text' && piece !== 'part') return FAULTS.calls
  if (role === 'system' || role === 'developer') return FAULTS.system
  return role === 'tool' ? FAULTS.result : FAULTS.content
}

function garbled({ piece }: Mark, role: string | undefined, after: string): TemplateFault | undefined {
  if ((piece === 'string-arguments' || piece === 'no-arguments') && after.startsWith('\\"')) return FAULTS.doubleEncoded
  // A tool's result is often printed as JSON on purpose.
  return piece === 'part' && role !== 'tool' && END_OF_PART.test(after) ? FAULTS.printedParts : undefined
}

function describe(
  conversation: Conversation,
  fault: TemplateFault,
  mark: Mark,
  render: Render,
): ReturnType<Symptom['describe']> {
  const message = conversation.messages[mark.message]
  if (!message) return {}
  const note = `message ${mark.message}`
  if (fault === FAULTS.doubleEncoded || fault === FAULTS.printedParts) {
    const text = String(render(conversation))
    const around =
      fault === FAULTS.doubleEncoded
        ? text.search(/"\{(?:\s|\\n)*(?:\\"|\}")/)
        : text.search(/\[\{['"](?:type|text)['"]/)
    return { note, evidence: { rendered: quote(text, { around }) } }
  }
  if (mark.piece === 'reasoning') return { note }
  if (fault !== FAULTS.calls) return { note, evidence: { role: quote(message.role), text: quote(textOf(message)) } }
  return { note, evidence: { calls: showValue(message.tool_calls!.map((call) => call?.function ?? call)) } }
}
