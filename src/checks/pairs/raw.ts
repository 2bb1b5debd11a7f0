import { quote } from '../../core/quote.js'
import { countCharacters, firstDifference, isBlank, strip } from '../../core/text.js'
import { toJson } from '../../core/values.js'
import { REASONING_FIELDS, showsNothing, textOf, type Message, type PreferencePair } from '../../data/messages.js'
import { holdsPrompt, isPlainPair, repeatsPlainPrompt } from '../../data/pair-sides.js'
import { asMessages } from '../../data/pairs.js'
import { numberIn, verdictsOf } from '../../data/scores.js'
import type { Remark } from '../../formats/example.js'
import type { Row } from '../../io/columns.js'
import {
  emptySides,
  IDENTICAL,
  NO_SHARED_START,
  PROMPT_TWICE,
  PROMPTS_DIFFER,
  SCORES_DISAGREE,
  type JudgedPair,
} from './faults.js'

const SAID = ['content', 'tool_calls', 'function_call', ...REASONING_FIELDS]

/** A pair as its row has it, before any format. */
export function judgeRaw(pair: PreferencePair): JudgedPair {
  const prompt = asMessages(pair.prompt, 'user')
  const chosen = withoutPrompt(asMessages(pair.chosen, 'assistant'), prompt)
  const rejected = withoutPrompt(asMessages(pair.rejected, 'assistant'), prompt)
  const remarks: Remark[] = []
  const empty = Object.entries({ chosen, rejected }).filter(([, side]) => !hasAnswer(side))
  if (empty.length > 0) remarks.push(emptySides(empty.map(([name]) => name)))
  else if (chosen.length === rejected.length && chosen.every((message, i) => isSame(message, rejected[i]!)))
    remarks.push({ fault: IDENTICAL, evidence: { both: quote(textOf(chosen.at(-1)!)) } })
  else remarks.push(...compareStarts(pair), ...comparePrompts(chosen, rejected))
  const side = (messages: Message[]): unknown => [pair.system, pair.tools, prompt, messages]
  const isText = typeof pair.prompt === 'string' && isPlainPair(pair)
  return {
    remarks: [...remarks, ...findPromptTwice(pair), ...compareScores(pair)],
    sides: [side(chosen), side(rejected)],
    lead: charactersOf(chosen) - charactersOf(rejected),
    echoed:
      isText && holdsPrompt(pair.prompt as string, [pair.chosen, pair.rejected] as string[])
        ? (pair.prompt as string)
        : undefined,
  }
}

/** TRL joins a prompt to sides of its own kind. It writes no text before messages, as which UltraFeedback has its sides. */
function findPromptTwice(pair: PreferencePair): Remark[] {
  const { prompt } = pair
  if (typeof prompt === 'string')
    return repeatsPlainPrompt(pair) ? [{ fault: PROMPT_TWICE, evidence: { again: quote(prompt) } }] : []
  const side = (['chosen', 'rejected'] as const).find(
    (name) => repeatedPart(asMessages(pair[name], 'assistant'), prompt ?? []) > 0,
  )
  return side
    ? [{ fault: PROMPT_TWICE, note: `in ${side}`, side, evidence: { again: quote(textOf(prompt!.at(-1)!)) } }]
    : []
}

/** A tie contradicts nothing. Of several measures, one that agrees may be the one that decided. */
export function compareScores(pair: Row): Remark[] {
  const verdicts = verdictsOf(pair)
  const against = verdicts.find(({ lead }) => lead < 0)
  if (!against || verdicts.some(({ lead, columns }) => lead > 0 && columns.length >= against.columns.length)) return []
  const scores = against.columns.map((column) => `${column} is ${numberIn(pair[column])}`)
  return [{ fault: SCORES_DISAGREE, evidence: { scores: scores.join(', and ') } }]
}

export function beginsWith(side: Message[], prompt: Message[]): boolean {
  return prompt.length > 0 && prompt.every((message, i) => side[i] && isAlike(message, side[i]))
}

function withoutPrompt(side: Message[], prompt: Message[]): Message[] {
  return side.slice(repeatedPart(side, prompt))
}

/** How many of a side's first messages are the prompt again, with or without its system message. */
function repeatedPart(side: Message[], prompt: Message[]): number {
  return [prompt, prompt.filter(({ role }) => role !== 'system')].find((each) => beginsWith(side, each))?.length ?? 0
}

function isAlike(a: Message, b: Message): boolean {
  return a.role === b.role && strip(textOf(a)) === strip(textOf(b))
}

function isSame(a: Message, b: Message): boolean {
  const said = (message: Message): string => toJson(SAID.map((key) => message[key]))
  return a.role === b.role && textOf(a) === textOf(b) && said(a) === said(b)
}

export function hasAnswer(side: Message[]): boolean {
  const last = side.findLast(({ role }) => role === 'assistant')
  if (!last) return false
  const hasMedia = Array.isArray(last.content) && last.content.some((part: Message | null) => part?.text == null)
  return !showsNothing(textOf(last)) || hasMedia || Boolean(last.tool_calls?.length || last.function_call)
}

/** Two texts with an implicit prompt. */
function compareStarts({ prompt, chosen, rejected }: PreferencePair): Remark[] {
  if (prompt !== undefined || typeof chosen !== 'string' || typeof rejected !== 'string') return []
  const [at] = firstDifference(chosen, rejected)
  const shared = strip(chosen.slice(0, at))
  if (shared === '') return [{ fault: NO_SHARED_START, evidence: { chosen: quote(chosen), rejected: quote(rejected) } }]
  // Only after a label such as "Assistant:" do we know that the answer starts here.
  const empty = Object.entries({ chosen, rejected }).find(([, text]) => isBlank(text.slice(at)))
  return empty && /\n\w+:$/.test(shared.slice(-40)) ? [emptySides([empty[0]])] : []
}

/** Sides may go their own ways from an assistant turn on, but not before one. */
function comparePrompts(chosen: Message[], rejected: Message[]): Remark[] {
  for (const [i, a] of chosen.entries()) {
    const b = rejected[i]
    if (!b) break
    if (a.role === 'assistant' && b.role === 'assistant') {
      if (!isSame(a, b)) break
    } else if (!isAlike(a, b)) {
      const [around] = firstDifference(textOf(a), textOf(b))
      const show = (message: Message): string => `${quote(message.role)}: ${quote(textOf(message), { around })}`
      return [{ fault: PROMPTS_DIFFER, evidence: { chosen: show(a), rejected: show(b) } }]
    }
  }
  return []
}

function charactersOf(side: Message[]): number {
  return side.reduce((sum, message) => sum + countCharacters(textOf(message)), 0)
}
