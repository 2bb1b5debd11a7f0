import type { Twins } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { formatLocation } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { originOf } from '../../data/conversations/origin.js'
import { isMessages, showsNothing, textOf, type Message } from '../../data/messages.js'
import type { Marks } from '../check.js'
import { ValueHash } from '../common/hash.js'
import { HashTable, Locations, Numbers } from '../common/tables.js'
import { CONFLICTING } from './faults.js'

/** The same words ask something else of another picture. */
const BESIDE_MESSAGES = /^(tools|variables|images?|audios?|videos?)$/

/** Remembers each prompt in a few bytes, to find the conversations that answer it otherwise than the first did. */
export class Conflicts {
  private readonly hash = new ValueHash()
  private readonly firstRows = new HashTable()
  private readonly locations = new Locations()
  private readonly answers = new Numbers()

  constructor(private readonly twins: Twins | undefined) {}

  add({ value, location }: Entry<unknown>, flag: Marks['flag']): void {
    if (!isRecord(value) || !isMessages(value.messages)) return
    const { messages } = value
    const last = messages.at(-1)
    // The branches of a tree are other answers by design.
    if (last?.role !== 'assistant' || messages.length < 2 || originOf(last)) return
    // An empty turn is a fault of its own.
    if (messages.some(({ role, content }) => role === 'user' && typeof content === 'string' && showsNothing(content)))
      return
    const row = this.locations.add(location)
    this.answers.set(row, this.hash.of(saidBy(last)).a)
    const beside = Object.keys(value).filter((key) => BESIDE_MESSAGES.test(key) && value[key] != null)
    const prompt = [messages.slice(0, -1).map(saidBy), beside.sort().map((key) => value[key])]
    const first = this.firstRows.add(this.hash.of(prompt), row)
    if (this.answers.get(first) === this.answers.get(row)) return
    const earlier = this.locations.get(first)
    this.twins?.add(CONFLICTING.code, location, earlier)
    flag(CONFLICTING, () => ({
      note: `the same prompt as ${formatLocation(earlier)}`,
      evidence: { prompt: quote(textOf(messages.at(-2)!)), answer: quote(textOf(last)) },
    }))
  }
}

/** Without the ids of calls, which differ between any two rows. */
function saidBy({ role, content, tool_calls: calls }: Message): unknown {
  const called = Array.isArray(calls) ? calls.map((call: Message | null) => call?.function ?? call) : []
  return [role, typeof content === 'string' ? content.trim() : content, called]
}
