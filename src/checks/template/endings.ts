import { onBoundary, quote } from '../../core/quote.js'
import type { Conversation } from '../../data/messages.js'
import type { Render } from '../../templates/render.js'
import type { Turns } from '../../templates/turns.js'
import { FAULTS, type TemplateFault } from './faults.js'
import type { StopTokens } from './stop-tokens.js'

const WORD = /[\p{L}/_▁]+/gu

function wordsOf(text: string | undefined): string[] {
  return text?.match(WORD) ?? []
}

/**
 * Whether the text after an answer opens another. A template that always writes its generation prompt gives no render
 * without it to compare with. So the prompt is known by its words: those that come before an answer and not before a
 * question, such as `assistant`.
 */
function opensAnswer({ withGenerationPrompt, beforeFirstAnswer, betweenRounds }: Turns, tail: string): boolean {
  const [prompt, words] = [wordsOf(withGenerationPrompt), wordsOf(tail)]
  const [opening, common] = [wordsOf(beforeFirstAnswer), wordsOf(betweenRounds)]
  const telling = prompt.filter((word) => opening.includes(word) && !common.includes(word))
  return words.at(-1) === prompt.at(-1) && telling.some((word) => words.includes(word))
}

/** Whether an answer has a header that the generation prompt does not write. */
export function lacksPrompt({ afterQuestion, withGenerationPrompt: prompt, beforeOnlyAnswer }: Turns): boolean {
  const rest = prompt !== undefined && beforeOnlyAnswer?.startsWith(prompt) ? beforeOnlyAnswer.slice(prompt.length) : ''
  // What a model writes itself, such as an empty reasoning block or a channel, is no header.
  const header = rest.replace(/<[^<>]*think[^<>]*>|\[\/?THINK\]/gi, '').trim()
  return header !== '' && (prompt === afterQuestion || /assistant/i.test(header))
}

/** Judges `tail`, which is what the template writes after the last message of `answered`. */
export async function findEndings(
  answered: Conversation,
  tail: string,
  { render, turns, stops }: { render: Render; turns: Turns; stops: StopTokens },
): Promise<TemplateFault[]> {
  const describe =
    (evidence?: Record<string, string>): TemplateFault['describe'] =>
    () => {
      const text = String(render(answered))
      const start = onBoundary(text, Math.max(0, text.length - 60))
      return {
        note: `messages[${answered.messages.length - 1}]`,
        evidence: { 'ends with': (start > 0 ? '…' : '') + quote(text.slice(start)), ...evidence },
      }
    }
  const faults: TemplateFault[] = opensAnswer(turns, tail) ? [{ fault: FAULTS.openTurn, describe: describe() }] : []
  const found = await stops.foundIn(tail)
  if (found.length === 0) {
    const fault = turns.end?.trim() !== '' || stops.ids.length === 0 ? FAULTS.wrongStop : FAULTS.unclosed
    faults.push({ fault, describe: describe({ 'stops at': stops.shown }) })
  } else if (found.every((id) => stops.unread.includes(id)))
    faults.push({ fault: FAULTS.unreadStop, describe: describe() })
  return faults
}
