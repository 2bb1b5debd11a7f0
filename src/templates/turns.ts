// Learns how a chat template writes turns, from what it puts around the texts of a few made-up conversations.
import { firstDifference } from '../core/text.js'
import { textOf, type Conversation, type Message } from '../data/messages.js'
import { TemplateError, type ChatTemplate, type RenderRequest } from './jinja/index.js'
import { PROBES, TOOL_FORMS } from './probe-conversations.js'
import { firstMessages, orRefusal, rendererOf, trace, type Render } from './render.js'

/** What stands around the texts of messages. Each is undefined where the template refuses, or prints fewer texts. */
export interface Turns {
  /** In two rounds: a question, an answer, a question and an answer. */
  start?: string
  beforeFirstAnswer?: string
  betweenRounds?: string
  beforeLastAnswer?: string
  end?: string
  /** Whether it prints those four texts once each, and needs no system message for that. */
  isPlain: boolean
  /** The start, where a system message comes first. */
  beforeSystem?: string
  /** After a lone question: without the generation prompt, with it, and up to its answer. */
  afterQuestion?: string
  withGenerationPrompt?: string
  beforeOnlyAnswer?: string
  /** Of what an answer's own turn prints: what the model is given rather than asked for, and what follows the text. */
  answer?: { header: string; ending: string }
}

/** In a question, a call, its result and an answer. */
export interface ToolTurns {
  /** After the question, where the call is the last message. */
  call?: string
  /** From the question to the result, and from there to the answer. Phi-3's template, for one, leaves results out. */
  beforeResult?: string
  afterResult?: string
}

export const OPEN_TAG = /<[^<>\s]*$/

/** Letters and digits pass every filter, though their case may change. */
const SLOT = /zzq\dqzz/i
const withSlot = (message: Message, i: number): Message => ({ ...message, content: `zzq${i}qzz` })
const ROUNDS = PROBES['several turns'].map(withSlot)

/** The text of a probe, and that text cut at the texts of its messages. A refused one has neither. */
function probe(
  render: Render,
  conversation: Conversation,
  prompts = false,
): Conversation & { text?: string; gaps: string[] } {
  const text = render(conversation, prompts)
  return typeof text === 'string' ? { ...conversation, text, gaps: text.split(SLOT) } : { ...conversation, gaps: [] }
}

export function learnTurns(template: ChatTemplate, variables?: RenderRequest['variables']): Turns {
  const render = rendererOf(template, variables)
  function firstOf(count: number, prompts = false): ReturnType<typeof probe> {
    const messages = ROUNDS.slice(0, count)
    const bare = probe(render, { messages }, prompts)
    // A template may insist on a system message.
    return bare.text === undefined ? probe(render, { messages: [PROBES.system[0]!, ...messages] }, prompts) : bare
  }
  const [twoRounds, oneRound, asked, prompted] = [firstOf(4), firstOf(2), firstOf(1), firstOf(1, true)]

  function answerIn({ messages }: Conversation): Turns['answer'] {
    const traced = orRefusal(() => trace(template, { messages, variables }))
    if (traced instanceof TemplateError || asked.text === undefined || prompted.text === undefined) return undefined
    const { text, turns } = traced
    const said = ROUNDS[1]!
    const [start, end] = turns[messages.indexOf(said)] ?? [0, 0]
    const at = text.indexOf(textOf(said), start)
    if (at === -1 || at >= end) return undefined
    const given = prompted.text === asked.text ? at : Math.min(firstDifference(prompted.text, text)[0], at)
    // The prompt and the turn may part inside a tag, as `<think>` and `</think>` do.
    const header = text.slice(start, given > start ? given : at).replace(OPEN_TAG, '')
    return { header, ending: text.slice(at + textOf(said).length, end) }
  }

  const [start, beforeFirstAnswer, betweenRounds, beforeLastAnswer, end] = twoRounds.gaps
  return {
    start,
    beforeFirstAnswer,
    betweenRounds,
    beforeLastAnswer,
    end,
    isPlain: twoRounds.messages.length === 4 && twoRounds.gaps.length === 5,
    beforeSystem: probe(render, { messages: PROBES.system.map(withSlot) }).gaps[0],
    afterQuestion: asked.gaps[1],
    withGenerationPrompt: prompted.gaps[1],
    beforeOnlyAnswer: oneRound.gaps[1],
    answer: answerIn(twoRounds) ?? answerIn(oneRound),
  }
}

/** Apart from the rest, so that a template which runs away on tools still serves data without them. */
export function learnToolTurns(template: ChatTemplate): ToolTurns {
  const render = rendererOf(template)
  const [, form] = TOOL_FORMS[0]!
  const whole = { ...form, messages: form.messages.map((each, i) => (each.tool_calls ? each : withSlot(each, i))) }
  const { gaps } = probe(render, whole)
  const [, beforeResult, afterResult] = gaps.length > 3 ? gaps : []
  return { call: probe(render, firstMessages(whole, 2)).gaps[1], beforeResult, afterResult }
}
