import { letTimersRun, type RunContext } from '../../../core/context.js'
import { UsageError } from '../../../core/errors.js'
import { readForCheck, type Feed } from '../../../core/feed.js'
import type { Place } from '../../../core/location.js'
import { plural } from '../../../core/numbers.js'
import { quote } from '../../../core/quote.js'
import type { Found } from '../../../core/report.js'
import { Tally } from '../../../core/tally.js'
import type { Conversation } from '../../../data/messages.js'
import { CONVERSATIONS } from '../../../templates/probe-conversations.js'
import { firstMessages } from '../../../templates/render.js'
import { partsOf, sourceOf } from '../../../tokenizers/tokenizer.js'
import type { Pair } from '../differences.js'
import { PROMPT_FAULTS, type PromptFault } from './prompt-faults.js'
import { judgeOf } from './prompt-judge.js'
import { prompterOf } from './prompter.js'
import { untriedChanges, withoutTemplate } from './templates.js'

export interface PromptComparison {
  count: number
  differing: number
  read: string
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
  const found: PromptComparison = { count: 0, differing: 0, read: '', findings: [] }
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

  const findings = [...tallies].flatMap(([{ code, what, ...rest }, tally]) =>
    tally.findings(code, { summary: `${plural(tally.count, 'prompt')} ${what}`, ...rest }),
  )
  return {
    ...found,
    read: `${plural(probes, 'built-in prompt')}${own ? ` and ${plural(found.count - probes, 'conversation')} from ${own.description}` : ''}`,
    findings: [...findings, ...(findings.length > 0 ? [] : await untriedChanges(pair))],
  }
}
