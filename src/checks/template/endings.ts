import { onBoundary, quote } from '../../core/quote.js'
import type { Conversation, Message } from '../../data/messages.js'
import { FAULTS, type Symptom } from './faults.js'
import type { Render } from './renderer.js'
import type { StopTokens } from './stop-tokens.js'

/** How a template opens and closes an answer. */
export interface Habits {
  /** Whether it writes anything after a last answer in words. */
  closes: boolean
  /** Whether an answer has a header that the generation prompt does not write. */
  lacksPrompt: boolean
  /** Whether the text after an answer opens another. */
  opensAnswer(tail: string): boolean
}

const TURNS: Message[] = ['user', 'assistant', 'user', 'assistant'].map((role, i) => ({ role, content: `zzq${i}qzz` }))
/** For a template that insists on one. */
const SYSTEM: Message = { role: 'system', content: 'Be brief.' }
const WORD = /[\p{L}/_▁]+/gu

function wordsOf(text: string | undefined): string[] {
  return text?.match(WORD) ?? []
}

/**
 * A template that always writes its generation prompt gives no render without it to compare with. So the prompt is
 * known by its words: those that come before an answer and not before a question, such as `assistant`.
 */
export function habitsOf(render: Render): Habits {
  const between = (turns: number, addGenerationPrompt: boolean): string[] => {
    const messages = TURNS.slice(0, turns)
    let text = render({ messages }, addGenerationPrompt)
    if (typeof text !== 'string') text = render({ messages: [SYSTEM, ...messages] }, addGenerationPrompt)
    return typeof text === 'string' ? text.split(/zzq\dqzz/) : []
  }
  const [, beforeAnswer, beforeQuestion, , ending] = between(4, false)
  const [afterQuestion, invited, answering] = [between(1, false)[1], between(1, true)[1], between(2, false)[1]]
  const prompt = wordsOf(invited)
  const [opening, common] = [wordsOf(beforeAnswer), wordsOf(beforeQuestion)]
  const telling = prompt.filter((word) => opening.includes(word) && !common.includes(word))
  const rest = invited !== undefined && answering?.startsWith(invited) ? answering.slice(invited.length) : ''
  // What a model writes itself, such as an empty reasoning block or a channel, is no header.
  const header = rest.replace(/<[^<>]*think[^<>]*>|\[\/?THINK\]/gi, '').trim()
  return {
    lacksPrompt: header !== '' && (invited === afterQuestion || /assistant/i.test(header)),
    closes: ending?.trim() !== '',
    opensAnswer(tail) {
      const words = wordsOf(tail)
      return words.at(-1) === prompt.at(-1) && telling.some((word) => words.includes(word))
    },
  }
}

/** Judges `tail`, which is what the template writes after the last message of `answered`. */
export async function findEndings(
  answered: Conversation,
  tail: string,
  { render, habits, stops }: { render: Render; habits: Habits; stops: StopTokens },
): Promise<Symptom[]> {
  const describe =
    (evidence?: Record<string, string>): Symptom['describe'] =>
    () => {
      const text = String(render(answered))
      const start = onBoundary(text, Math.max(0, text.length - 60))
      return {
        note: `messages[${answered.messages.length - 1}]`,
        evidence: { 'ends with': (start > 0 ? '…' : '') + quote(text.slice(start)), ...evidence },
      }
    }
  const symptoms: Symptom[] = habits.opensAnswer(tail) ? [{ fault: FAULTS.openTurn, describe: describe() }] : []
  const found = await stops.foundIn(tail)
  if (found.length === 0) {
    const fault = habits.closes || stops.ids.length === 0 ? FAULTS.wrongStop : FAULTS.unclosed
    symptoms.push({ fault, describe: describe({ 'stops at': stops.shown }) })
  } else if (found.every((id) => stops.unread.includes(id)))
    symptoms.push({ fault: FAULTS.unreadStop, describe: describe() })
  return symptoms
}
