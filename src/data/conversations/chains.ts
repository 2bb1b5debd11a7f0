import { letTimersRun, type RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import { formatLocation, type Location } from '../../core/location.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { toJson } from '../../core/values.js'
import type { Conversation, Message } from '../messages.js'
import { isEmptyCell } from './cells.js'
import { CYCLE, ORPHAN, REPEATED_ID } from './faults.js'
import { withOrigin } from './origin.js'
import type { RowMessages } from './rounds.js'
import { withSystem } from './system.js'

interface Link extends RowMessages {
  location: Location
  row: Entry<unknown>['row']
  id: string | undefined
  parentId: string | undefined
  parent?: Link
}

const CHUNK = 256

/** Ids compare by value: `7`, `"7"` and `"7.0"` are one id. `"007"` is another. */
export function idOf(cell: unknown): string | undefined {
  if (isEmptyCell(cell)) return undefined
  const text = typeof cell === 'object' ? toJson(cell) : String(cell as string).trim()
  return text === '' ? undefined : text.replace(/^(-?\d+)\.0+$/, '$1')
}

/** Rows that name their parents. They are all held, because a child may come before its parent. */
export class Chains {
  private readonly links: Link[] = []

  get started(): boolean {
    return this.links.length > 0
  }

  add(piece: RowMessages, { location, row }: Pick<Link, 'location' | 'row'>, id: unknown, parentId: unknown): void {
    const messages = piece.messages.map((message) => withOrigin(message, { location }))
    this.links.push({ ...piece, messages, location, row, id: idOf(id), parentId: idOf(parentId) })
  }

  /** In row order. A conversation has the location and the columns of its last row. */
  async *read(everyRound: boolean, context: RunContext): Chunks<Conversation> {
    this.findParents(context)
    this.cutCycles(context)
    const parents = new Set(this.links.map(({ parent }) => parent))
    const ends = this.links.filter(
      (link) => !parents.has(link) || (everyRound && link.messages.at(-1)!.role === 'assistant'),
    )
    for (let start = 0; start < ends.length; start += CHUNK) {
      await letTimersRun(context.signal)
      yield ends.slice(start, start + CHUNK).map(conversationTo)
    }
  }

  private findParents({ faults, twins }: RunContext): void {
    const byId = new Map<string, Link>()
    const repeated = new Set<string>()
    for (const link of this.links) {
      const { id, location } = link
      if (id === undefined) continue
      const first = byId.get(id)
      if (!first) {
        byId.set(id, link)
        continue
      }
      repeated.add(id)
      twins?.add(REPEATED_ID.code, location, first.location)
      faults.add(REPEATED_ID, location, () => ({
        note: `first at ${formatLocation(first.location)}`,
        evidence: { id: quote(id) },
      }))
    }
    for (const link of this.links) {
      const { parentId, location } = link
      if (parentId === undefined || repeated.has(parentId)) continue
      link.parent = byId.get(parentId)
      if (!link.parent) faults.add(ORPHAN, location, () => ({ evidence: { parent: quote(parentId) } }))
    }
  }

  private cutCycles({ faults }: RunContext): void {
    const reachedFrom = new Map<Link, Link>()
    for (const start of this.links) {
      let link: Link | undefined = start
      for (; link && !reachedFrom.has(link); link = link.parent) reachedFrom.set(link, start)
      if (!link || reachedFrom.get(link) !== start) continue
      const cycle = [link]
      for (let next = link.parent!; next !== link; next = next.parent!) cycle.push(next)
      for (const member of cycle) {
        member.parent = undefined
        faults.add(CYCLE, member.location, () => ({
          note: cycle.length === 1 ? 'its own parent' : `one of ${plural(cycle.length, 'row')}`,
          evidence: { id: quote(member.id!), parent: quote(member.parentId!) },
        }))
      }
    }
  }
}

function conversationTo(last: Link): Entry<Conversation> {
  const path: Link[] = []
  for (let link: Link | undefined = last; link; link = link.parent) path.push(link)
  const first = path.reverse()[0]!
  const mark = (message: Message): Message => withOrigin(message, { location: first.location })
  // Put in place, so that all branches share one system message, as they share the others.
  first.messages = withSystem(first.system, first.messages, mark)
  const messages = path.flatMap((link) => link.messages)
  const value: Conversation = { ...last.columns, messages }
  if (typeof value.promptMessages === 'number')
    value.promptMessages += messages.length - withSystem(last.system, last.messages).length
  return { value, location: last.location, row: last.row }
}
