import { escapeInvisible } from '../../core/escape.js'
import type { Case, Evidence } from '../../core/report.js'
import type { Conversation } from '../../data/messages.js'
import { withoutStrayNulls } from '../../data/stray-nulls.js'
import { diagnose } from '../../templates/remedies.js'
import { firstMessages, type Render } from '../../templates/render.js'
import type { Turns } from '../../templates/turns.js'
import { contrast } from '../common/contrast.js'
import { findChangedCalls } from './calls.js'
import { findEndings, lacksPrompt } from './endings.js'
import { FAULTS, type TemplateFault } from './faults.js'
import { findLosses } from './losses.js'
import { endOf, findMarks, markConversation, type Marked } from './marks.js'
import { findDroppedParts } from './parts.js'
import type { StopTokens } from './stop-tokens.js'

export interface TemplateUnderTest {
  render: Render
  turns: Turns
  stops: StopTokens
  /** Whether the model is meant to reason in this conversation. */
  keepsReasoning(conversation: Conversation): boolean
}

export interface Examined {
  faults: TemplateFault[]
  /** Whether it had an answer whose end could be judged. */
  ended: boolean
}

/** Every fault of the template in one conversation. One that is sound takes five renders, or six with stray nulls. */
export async function examine(conversation: Conversation, tested: TemplateUnderTest): Promise<Examined> {
  const stored = tested.render(conversation)
  const meant = withoutStrayNulls(conversation)
  const plain = meant === conversation ? stored : tested.render(meant)
  if (typeof plain !== 'string') return examineRendered(conversation, stored, tested)
  const examined = await examineRendered(meant, plain, tested)
  if (plain !== stored) {
    const describe = (): { evidence: Evidence } =>
      typeof stored === 'string'
        ? { evidence: contrast({ trained: stored, meant: plain }, /null|None/) }
        : wordsOf(stored)
    examined.faults.push({ fault: FAULTS.strayNull, describe })
  }
  return examined
}

async function examineRendered(
  conversation: Conversation,
  plain: ReturnType<Render>,
  tested: TemplateUnderTest,
): Promise<Examined> {
  const { render } = tested
  if (typeof plain !== 'string') {
    const fault = diagnose(
      plain.raised ? FAULTS.refused : FAULTS.crashed,
      conversation.messages,
      (messages) => typeof render({ ...conversation, messages }) === 'string',
    )
    return { faults: [{ fault, raised: plain.raised, describe: () => wordsOf(plain) }], ended: false }
  }
  const marked = markConversation(conversation)
  const text = render(marked)
  if (typeof text !== 'string')
    return { faults: [{ fault: FAULTS.untraceable, describe: () => wordsOf(text) }], ended: false }

  const faults = findLosses(conversation, marked, text, render, tested.keepsReasoning(conversation))
  const others = [
    ...findDroppedParts(conversation, plain, render),
    ...findChangedCalls(conversation, marked, text, render),
  ]
  faults.push(...others.filter((other) => !faults.some(({ fault }) => fault === other.fault)))
  const last = conversation.messages.findLastIndex(({ role }) => role === 'assistant')
  if (last === -1) return { faults, ended: false }
  const answered = last === marked.messages.length - 1 ? text : render(firstMessages(marked, last + 1))
  if (typeof answered !== 'string') return { faults, ended: false }

  const tail = tailOf(marked, last, answered)
  if (tail !== undefined) faults.push(...(await findEndings(firstMessages(conversation, last + 1), tail, tested)))
  if (lacksPrompt(tested.turns) && last > 0)
    faults.push({ fault: FAULTS.noPrompt, describe: () => promptAndTraining(conversation, last, render) })
  faults.push(
    ...changedTurns(conversation, marked, text, render),
    ...otherPrompt(conversation, marked, last, answered, render),
  )
  return { faults, ended: tail !== undefined }
}

function wordsOf({ message }: Error): { evidence: Evidence } {
  return { evidence: { 'it says': escapeInvisible(message.slice(0, 500)) } }
}

/** What follows the last piece of a message. Undefined if it is empty, or none of it came out. */
function tailOf({ marks }: Marked, index: number, text: string): string | undefined {
  const own = marks.filter(({ message }) => message === index)
  const end = endOf(own, findMarks(text))
  return end === undefined ? undefined : text.slice(end)
}

/** Up to the end of the first answer. Its closing marker may differ: some templates end a whole text with another. */
function changedTurns(conversation: Conversation, marked: Marked, text: string, render: Render): TemplateFault[] {
  const count = marked.messages.findIndex(({ role }) => role === 'assistant') + 1
  const early = count < marked.messages.length ? render(firstMessages(marked, count)) : undefined
  if (typeof early !== 'string' || text.startsWith(early.slice(0, endOf(marked.marks, findMarks(early)) ?? 0)))
    return []
  const describe: TemplateFault['describe'] = () => ({
    note: `up to messages[${count - 1}]`,
    evidence: contrast({ alone: render(firstMessages(conversation, count)), continued: render(conversation) }),
  })
  return [{ fault: FAULTS.notPrefix, describe }]
}

function otherPrompt(
  conversation: Conversation,
  marked: Marked,
  last: number,
  answered: string,
  render: Render,
): TemplateFault[] {
  // Nothing is generated from an empty history, or right after another answer.
  if (last === 0 || marked.messages[last - 1]!.role === 'assistant') return []
  const prompt = render(firstMessages(marked, last), true)
  if (typeof prompt !== 'string' || answered.startsWith(prompt)) return []
  return [{ fault: FAULTS.promptMismatch, describe: () => promptAndTraining(conversation, last, render) }]
}

function promptAndTraining(conversation: Conversation, last: number, render: Render): Omit<Case, 'location'> {
  return {
    note: `before messages[${last}]`,
    evidence: contrast({
      inference: render(firstMessages(conversation, last), true),
      training: render(firstMessages(conversation, last + 1)),
    }),
  }
}
