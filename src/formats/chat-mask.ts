import type { RowFault } from '../core/faults.js'
import { quote } from '../core/quote.js'
import type { Message } from '../data/messages.js'
import type { ChatLayout } from './chat-layout.js'
import { zeros } from './encode-rows.js'
import { SAID_BY_OTHERS, type Example, type Part, type Remark, type TrainOn } from './example.js'

const MERGED: RowFault = {
  code: 'boundary-token-merge',
  what: 'with a token that spans the end of the prompt and the start of the answer',
  cause: 'At inference the prompt ends inside that token, so the model starts from tokens that it was not trained on.',
  fix: "End the template's assistant header with a special token or a line break.",
}

const PROMPT_PARTS: RowFault = {
  code: 'prompt-in-loss',
  what: 'whose loss starts inside the prompt',
  cause:
    'The trainer starts the loss where the prompt alone and the whole row part, and this template writes the prompt in another way once an answer follows.',
  fix: 'Use a template that renders a prompt alike with and without its answer. toHaveSoundChatTemplate shows where this one does not.',
}

/** A conversation, rendered. */
export interface RenderedChat extends ChatLayout {
  messages: readonly Message[]
  /** How many of the messages are a prompt, whose answers are not trained. */
  promptMessages: number
}

/** The places in the text whose tokens `maskExample` needs. */
export function positionsOf({ stretches, generation }: RenderedChat): number[] {
  const positions = new Set(generation.length > 0 ? generation.flat() : [])
  for (const { start, end, textStart = start } of stretches) positions.add(start).add(end).add(textStart)
  return [...positions]
}

export interface Tokens {
  ids: number[]
  positions: number[]
  /** See `Located`. */
  places: ArrayLike<number>
  /** Where the loss starts, if the trainer finds that by the prompt's own tokens. */
  promptLength: number | undefined
}

export function maskExample(
  plan: RenderedChat,
  { ids, positions, places, promptLength }: Tokens,
  trainOn: TrainOn,
  tagged: boolean,
): { example: Example; remarks: Remark[] } {
  const { text, messages, promptMessages, stretches, generation } = plan
  const slots = new Map(positions.map((position, i) => [position, 3 * i]))
  const from = (position: number): number => places[slots.get(position)!]!
  const to = (position: number): number => places[slots.get(position)! + 1]!
  const reach = (position: number): number => places[slots.get(position)! + 2]!

  const last = messages.findLastIndex(({ role }) => role === 'assistant')
  const isLeftOut = (message: number): boolean =>
    messages[message]!.weight === 0 ||
    (trainOn !== 'all' && message < promptMessages) ||
    (trainOn === 'last' && message !== last)

  const byTurns = trainOn === 'assistant' || trainOn === 'last'
  const lossMask = zeros(ids.length)
  if (!byTurns) lossMask.fill(1, promptLength ?? 0)
  else if (tagged) {
    for (const [start, end] of generation) {
      const owner = stretches.findLast((each) => each.name === 'answer' && each.start < end)
      if (end > start && !(owner && isLeftOut(owner.message))) lossMask.fill(1, from(start), to(end))
    }
  }

  const parts: Part[] = []
  const remarks: Remark[] = []
  for (const { name, message, textStart, ...span } of stretches) {
    const part: Part = { name, start: from(span.start), end: span.end > span.start ? to(span.end) : from(span.start) }
    part.end = Math.max(part.start, part.end)
    if ((name === 'answer' || name === 'stop') && isLeftOut(message)) {
      part.untrained = true
      if (!byTurns && messages[message]!.weight === 0) lossMask.fill(0, part.start, part.end)
    } else if (name === 'answer' || name === 'stop') {
      if (byTurns && !tagged) lossMask.fill(1, part.start, part.end)
      const before = text.slice(span.start - reach(span.start), span.start)
      if (name === 'answer' && before.trim() !== '' && trainOn !== 'all' && remarks.length === 0) {
        const evidence = { prompt: quote(before), answer: quote(text.slice(span.start, span.end)) }
        remarks.push({ fault: MERGED, note: `messages[${message}]`, position: part.start, evidence })
      }
      // What a template puts before the text, such as an empty <think> block, is markup where it is not trained.
      const trained = name === 'answer' ? lossMask.indexOf(1, part.start) : -1
      if (trained !== -1) part.start = Math.min(trained, textStart === undefined ? part.end : from(textStart))
      if (trained >= part.end && textStart === undefined) part.start = from(span.start)
    }
    // A token that two parts share belongs to the later one.
    const previous = parts.at(-1)
    if (previous) {
      part.start = Math.max(part.start, previous.start)
      previous.end = Math.min(previous.end, part.start)
    }
    parts.push(part)
  }
  if (trainOn === 'completion' && promptLength) {
    const reached = parts.findIndex(({ name, end }) => SAID_BY_OTHERS.has(name) && end > promptLength)
    if (reached !== -1 && stretches[reached]!.message < promptMessages)
      remarks.push({ fault: PROMPT_PARTS, position: Math.max(promptLength, parts[reached]!.start) })
  }
  return { example: { ids, lossMask, text, parts }, remarks }
}
