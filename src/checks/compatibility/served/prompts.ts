import { letTimersRun, type RunContext } from '../../../core/context.js'
import { UsageError } from '../../../core/errors.js'
import { readForCheck, type Feed } from '../../../core/feed.js'
import type { Place } from '../../../core/location.js'
import { plural } from '../../../core/numbers.js'
import { quote } from '../../../core/quote.js'
import { finding, type Found } from '../../../core/report.js'
import { Tally } from '../../../core/tally.js'
import type { Conversation } from '../../../data/messages.js'
import { CONVERSATIONS, PROBES } from '../../../templates/probe-conversations.js'
import { firstMessages } from '../../../templates/render.js'
import { firstMismatch } from '../../../tokenizers/show.js'
import { partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import type { Pair } from '../differences.js'
import { PROMPT_FAULTS, type PromptFault } from './prompt-faults.js'
import { judgeOf } from './prompt-judge.js'
import { prompterOf } from './prompter.js'

export interface PromptComparison {
  count: number
  differing: number
  /** Some were compared, and none has other ids. */
  agree: boolean
  read: string
  /** The ids that stand before the last question of a plain conversation. */
  markers: number[]
  findings: Found[]
}

const SHORTEST: Conversation = { messages: [{ role: 'user', content: 'a' }] }
/** Code of its own may refuse the other probes, which not every model takes. */
const BASIC = ['shortest', 'plain', 'system', 'several turns']

function beforeLastAnswer(conversation: Conversation): Conversation {
  const { messages } = conversation
  return messages.at(-1)?.role === 'assistant' ? firstMessages(conversation, messages.length - 1) : conversation
}

export async function comparePrompts(
  pair: Pair,
  own: Feed<Conversation> | undefined,
  context: RunContext,
): Promise<PromptComparison> {
  const { current, previous } = pair
  const [served, trained] = [await prompterOf(current), await prompterOf(previous)]
  const found: PromptComparison = { count: 0, differing: 0, agree: false, read: '', markers: [], findings: [] }
  if (!served || !trained)
    return { ...found, findings: withoutTemplate(pair, Boolean(trained), Boolean(own), context.notes) }

  const judge = await judgeOf(pair)
  const tallies = new Map<PromptFault, Tally>()
  async function compare(whole: Conversation, place: Place, mayRefuse: boolean): Promise<void> {
    const conversation = beforeLastAnswer(whole)
    const before = await trained!(conversation)
    // A conversation that training refuses has no ids to keep.
    if (typeof before === 'string') return
    const now = await served!(conversation)
    if (typeof now === 'string' && mayRefuse) return
    found.count++
    const [fault, evidence] =
      typeof now === 'string'
        ? [PROMPT_FAULTS.refused, { 'served fails': quote(now) }]
        : ((await judge(before, now)) ?? [])
    if (!fault) return
    found.differing++
    if (!tallies.has(fault)) tallies.set(fault, new Tally())
    tallies.get(fault)!.add(place, () => ({ evidence }))
  }
  const hasOwnCode = sourceOf(partsOf(current)).prompt !== undefined && partsOf(current).templates?.size === 0
  for (const [name, conversation] of [['shortest', SHORTEST] as const, ...CONVERSATIONS]) {
    const note = conversation === SHORTEST ? 'the shortest conversation' : `the probe "${name}"`
    await compare(conversation, { note }, hasOwnCode && !BASIC.includes(name))
  }
  const probes = found.count
  for await (const chunk of own ? readForCheck(own, 'conversation', context) : []) {
    for (const { value, location } of chunk) await compare(value, location, false)
    await letTimersRun(context.signal)
  }
  if (found.count === (own ? probes : 0))
    throw new UsageError(
      `The chat template of ${previous.name} refuses every conversation, so no prompt can be compared.`,
    )

  const plain = await trained({ messages: PROBES['several turns'].slice(0, -1) })
  const last = await trained(SHORTEST)
  return {
    ...found,
    agree: found.differing === 0,
    read: `${plural(probes, 'built-in prompt')}${own ? ` and ${plural(found.count - probes, 'conversation')} from ${own.description}` : ''}`,
    markers:
      typeof plain === 'string' || typeof last === 'string'
        ? []
        : plain.ids.slice(0, -sharedEnd(plain.ids, last.ids) || undefined),
    findings: [...tallies].flatMap(([{ code, what, ...rest }, tally]) =>
      tally.findings(code, { summary: `${plural(tally.count, 'prompt')} ${what}`, ...rest }),
    ),
  }
}

/** Two prompts end alike from their generation prompt on, which may open reasoning with a token that is meant to be printed. */
function sharedEnd(one: number[], other: number[]): number {
  return firstMismatch(one.toReversed(), other.toReversed()) ?? 0
}

function withoutTemplate(
  { current, previous }: Pair,
  isTrained: boolean,
  isAsked: boolean,
  notes: Set<string>,
): Found[] {
  const { gguf, folder } = sourceOf(partsOf(current))
  if (isTrained && (gguf || (folder && folder.named === undefined && partsOf(current).files?.hidden === undefined))) {
    const cause = gguf
      ? 'llama.cpp then falls back to ChatML, whatever the model was trained on.'
      : 'A server has no way to prompt it.'
    return [
      finding('chat-template-changed', {
        summary: 'the export has no chat template',
        cause,
        fix: PROMPT_FAULTS.refused.fix,
      }),
    ]
  }
  const lack = `${(isTrained ? current : previous).name} has no chat template`
  if (isAsked) throw new UsageError(`${lack}, so no conversations can be compared.`)
  notes.add(`${lack}, so prompts were not compared.`)
  return []
}
