import type { Entry } from '../../core/entry.js'
import { figure, plural, sum } from '../../core/numbers.js'
import { toJson } from '../../core/values.js'
import type { ConversationsView, Turn } from '../../core/views.js'
import type { Conversation, PreferencePair } from '../../data/messages.js'
import { asMessages } from '../../data/pairs.js'
import { noteOf, turnOf } from './text.js'

export type ConversationRow = ConversationsView['rows'][number]

const [OF_EACH, MOST_ROUNDS] = [5, 15]

/** All lengths that the sample leaves out are one kind. */
export function kindOfRounds(rounds: number): number {
  return Math.min(rounds, MOST_ROUNDS + 1)
}

/** A round starts where the user takes the word. */
export function roundsOf(turns: readonly { role: string }[]): number {
  return Math.max(1, turns.filter(({ role }, i) => role === 'user' && turns[i - 1]?.role !== 'user').length)
}

export function conversationRow({ value: { messages }, location }: Entry<Conversation>): ConversationRow {
  return { location, rounds: roundsOf(messages), turns: messages.map(turnOf) }
}

/** What the sides share is shown once. Then come the roles `chosen` and `rejected`. */
export function pairRow({ value, location }: Entry<PreferencePair>): ConversationRow {
  const prompt = asMessages(value.prompt, 'user')
  const [chosen, rejected] = [asMessages(value.chosen, 'assistant'), asMessages(value.rejected, 'assistant')]
  let shared = 0
  const most = Math.min(chosen.length, rejected.length) - 1
  while (shared < most && toJson(chosen[shared]) === toJson(rejected[shared])) shared++
  const start = chosen.slice(0, shared)
  const hasPrompt = prompt.every((message) => start.some((own) => toJson(own.content) === toJson(message.content)))
  const before = [...(hasPrompt ? [] : prompt), ...start].map(turnOf)
  const side = (name: string, messages: typeof chosen): Turn[] =>
    messages.length === 0
      ? [{ role: name, text: '' }]
      : messages
          .slice(shared)
          .map(turnOf)
          .map(({ role, text }) => ({ role: role === 'assistant' ? name : `${name}: ${role}`, text }))
  return {
    location,
    rounds: roundsOf(before),
    turns: [...before, ...side('chosen', chosen), ...side('rejected', rejected)],
  }
}

/** The first five conversations of each length from 1 to 15 rounds. */
export class ConversationSample {
  private readonly byRounds: ConversationRow[][] = Array.from({ length: MOST_ROUNDS }, () => [])
  private total = 0
  private longer = 0

  constructor(private readonly noun: 'conversation' | 'pair') {}

  /** Returns its row, if that is in the sample. */
  addConversation(entry: Entry<Conversation>): ConversationRow | undefined {
    return this.add(roundsOf(entry.value.messages), () => conversationRow(entry))
  }

  addPair(entry: Entry<PreferencePair>): ConversationRow | undefined {
    const row = pairRow(entry)
    return this.add(row.rounds, () => row)
  }

  private add(rounds: number, make: () => ConversationRow): ConversationRow | undefined {
    this.total++
    const kept = this.byRounds[rounds - 1]
    if (!kept) this.longer++
    if (!kept || kept.length === OF_EACH) return undefined
    kept.push(make())
    return kept.at(-1)
  }

  /** Where it was given only some: how many there are of each number of rounds. */
  readonly recount = (byRounds: ReadonlyMap<number, number>): void => {
    this.total = sum([...byRounds], ([, count]) => count)
    this.longer = sum([...byRounds], ([rounds, count]) => (rounds > MOST_ROUNDS ? count : 0))
  }

  /** `faulty` rows come first, whatever their length. */
  view(faulty: ConversationRow[] = []): ConversationsView {
    const { total, longer, noun } = this
    const sample = this.byRounds.flat().filter((row) => !faulty.includes(row))
    return {
      kind: 'conversations',
      title: noun === 'pair' ? 'Preference pairs' : 'Conversations',
      ...noteOf(
        faulty.length > 0 && `The first ${noun}s with each fault come first.`,
        faulty.length + sample.length < total &&
          `Of ${plural(total, noun)}, the first ${OF_EACH} of each length from 1 to ${MOST_ROUNDS} rounds are shown.`,
        longer > 0 && `${figure(longer)} ${longer === 1 ? 'is' : 'are'} longer than that.`,
      ),
      total,
      rows: [...faulty, ...sample],
    }
  }
}
