import { plural } from '../../../core/numbers.js'
import type { ConversationsView, Fault, Turn } from '../../../core/views.js'
import { type Child, h } from './dom.js'
import type { Query } from './query.js'
import { codeBadge, rowCard, rowList, toneOf } from './rows.js'
import { prose, visible } from './text.js'

const ROLES = new Map([
  ['system', 'System'],
  ['user', 'Prompt'],
  ['assistant', 'Answer'],
  ['tool', 'Tool'],
])

export function turnList(turns: Turn[], query: Query, faults: Fault[] = []): HTMLElement {
  const items = turns.map(({ role, text }, i) => {
    const own = faults.filter(({ at, to }) => at !== undefined && at <= i && i < (to ?? at + 1))
    return h(
      'div',
      `turn ${ROLES.has(role) ? role : ''} ${own.length > 0 ? `fault ${toneOf(own)}` : ''}`,
      h('dt', {}, ROLES.get(role) ?? visible(role)),
      h(
        'dd',
        {},
        own.map((fault) => codeBadge(fault, query)),
        prose(text, query),
      ),
    )
  })
  return h('dl', 'turns', items)
}

export function conversationList(rows: ConversationsView['rows'], query: Query): Child {
  const lengths = [...new Set(rows.map(({ rounds }) => rounds))].sort((a, b) => a - b)
  return rowList(
    rows,
    5,
    (row) => rowCard(row, query, [plural(row.rounds, 'round')], turnList(row.turns, query, row.faults)),
    lengths.map((length) => [plural(length, 'round'), ({ rounds }) => rounds === length]),
  )
}
