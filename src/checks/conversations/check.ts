import type { RunContext } from '../../core/context.js'
import type { Entry, Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { createReport, Tally, type Case, type CheckReport } from '../../core/report.js'
import type { RowFault } from '../../core/row-faults.js'
import { characterAt } from '../../core/text.js'
import { toJson } from '../../core/values.js'
import { originOf } from '../../prompts/conversations/origin.js'
import { REASONING_FIELDS, textOf, type Conversation, type Message } from '../../prompts/rows.js'
import { functionOf } from '../../prompts/tool-calls.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { visitRows } from '../dataset/subject.js'
import { controlTokenFaults, type TextFault } from '../dataset/text-faults.js'
import type { Sighting } from './faults.js'
import { callsOf, findToolFaults } from './tools.js'
import { findEmptyMessages, findRoleFaults } from './turns.js'

export async function checkConversations(
  feed: Feed<Conversation>,
  tokenizer: LoadedTokenizer | undefined,
  context: RunContext,
): Promise<CheckReport> {
  const controls = tokenizer ? await controlTokenFaults(tokenizer) : []
  const tallies = new Map<RowFault, { tally: Tally; reported: WeakSet<Message> }>()
  const counts = { messages: 0, toolCalls: 0, faultyConversations: 0 }
  let withoutTools = 0

  const { checked, groups } = await visitRows(feed, context, (item, blame) => {
    const entry = item as Entry<Conversation>
    const { messages, tools } = entry.value
    const calls = messages.reduce((sum, message) => sum + callsOf(message).length, 0)
    counts.messages += messages.length
    counts.toolCalls += calls
    if (calls > 0 && tools === undefined) withoutTools++
    const sightings = [
      ...findRoleFaults(messages),
      ...findEmptyMessages(messages),
      ...findToolFaults(entry.value),
      ...findControlTokens(messages, controls),
    ]
    if (sightings.length === 0) return
    counts.faultyConversations++
    const counted = new Set<RowFault>()
    for (const sighting of sightings) {
      const { fault } = sighting
      if (counted.has(fault)) continue
      if (!tallies.has(fault)) tallies.set(fault, { tally: new Tally(), reported: new WeakSet() })
      const { tally, reported } = tallies.get(fault)!
      const message = messages[sighting.message ?? -1]
      // The branches of a chain or a tree share their first messages, and one fault is not many.
      if (message && originOf(message)) {
        if (reported.has(message)) continue
        reported.add(message)
      }
      counted.add(fault)
      tally.add(() => describe(sighting, entry))
    }
    for (const code of new Set([...counted].map((fault) => fault.code))) blame(code)
  })

  const notes: string[] = []
  if (tokenizer && controls.length === 0)
    notes.push(`${tokenizer.name} has no special token that text encodes to, so none was looked for.`)
  if (withoutTools > 0)
    notes.push(`Names and keys of calls were not checked in ${plural(withoutTools, 'conversation')} without tools.`)
  const all = plural(checked, 'conversation')
  return createReport({
    check: 'toBeWellFormedConversations',
    checked,
    groups,
    read: `${all} from ${feed.description}`,
    expected: `sound roles, content, tool calls and links${tokenizer ? `, and no special token of ${tokenizer.name}` : ''}`,
    measured: `${figure(counts.faultyConversations)} of ${all} with a fault in their messages`,
    metrics: { conversations: checked, ...counts },
    notes,
    findings: [...tallies]
      .flatMap(([{ code, severity, what, cause, fix }, { tally }]) =>
        tally
          .findings(code, { summary: `${plural(tally.count, 'conversation')} with ${what}`, cause, fix })
          .map((found) => ({ ...found, severity: severity ?? found.severity })),
      )
      .sort((a, b) => a.severity.localeCompare(b.severity)),
  })
}

function describe({ message, note, character, evidence }: Sighting, { value, location }: Entry<Conversation>): Case {
  if (message === undefined) return { location, note }
  const origin = originOf(value.messages[message]!)
  const name = origin?.path ?? `messages[${message}]`
  return {
    location: { ...(origin?.location ?? location), ...(character !== undefined && { character }) },
    note: note === undefined ? `in ${name}` : `${name} ${note}`,
    ...(evidence && { evidence }),
  }
}

function findControlTokens(messages: Message[], controls: TextFault[]): Sighting[] {
  if (controls.length === 0) return []
  const found: Sighting[] = []
  messages.forEach((message, i) => {
    const search = (text: unknown, note?: string): void => {
      if (typeof text !== 'string') return
      for (const fault of controls) {
        const match = fault.find(text)
        if (!match) continue
        const evidence = { text: quote(text, { around: match.index }), ...match.evidence }
        found.push({ fault, message: i, note, character: characterAt(text, match.index), evidence })
      }
    }
    search(textOf(message))
    for (const field of REASONING_FIELDS) search(message[field], 'has it in its reasoning')
    for (const call of callsOf(message)) {
      const given = functionOf(call).arguments
      search(typeof given === 'string' ? given : toJson(given), 'has it in the arguments of a call')
    }
  })
  return found
}
