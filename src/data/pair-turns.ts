// The cell of a pair's prompt or side, as text or as messages.
import { InputError } from '../core/errors.js'
import type { Location } from '../core/location.js'
import { quote } from '../core/quote.js'
import { isRecord, kindOf } from '../core/values.js'
import type { Row } from '../io/columns.js'
import { isStructWithNull } from '../io/tables/values.js'
import { readCell } from '../io/text/cells.js'
import { readMessages, SHAREGPT_ROLES } from './conversations/messages.js'
import { isInOtherForm } from './conversations/other-forms.js'
import { withoutNullKeys, type Message } from './messages.js'
import { withoutStrayNulls } from './stray-nulls.js'

export type ReadTurns = (cell: unknown, column: string) => string | Message[] | undefined

/** For the cells of one row. What its sides share must come out alike, so one in a provider's form decides for all. */
export function turnReader(cells: unknown[], location: Location): ReadTurns {
  const unpacked = cells.map(unpackTurns)
  const isOtherForm = unpacked.some((value) => isInOtherForm(Array.isArray(value) ? value : [value]))
  return (cell, column) => readTurns(unpacked[cells.indexOf(cell)] ?? unpackTurns(cell), column, location, isOtherForm)
}

function unpackTurns(cell: unknown): unknown {
  return typeof cell === 'string' ? readCell(cell) : cell
}

function readTurns(
  value: unknown,
  column: string,
  location: Location,
  isOtherForm: boolean,
): string | Message[] | undefined {
  if (typeof value === 'string') return value
  // Pandas writes a missing cell as NaN.
  if (value == null || Number.isNaN(value)) return undefined
  const items: unknown[] = Array.isArray(value) ? value : [value]
  if (isOtherForm) {
    const messages = withoutStrayNulls({ messages: readMessages({ [column]: items }, column, location, true) }).messages
    return messages.map((message) => (message.role ? message : { ...message, role: 'assistant' }))
  }
  const odd = items.findIndex((item) => !isMessage(item))
  if (odd === -1) return (items as Row[]).map(toMessage)
  const held = Array.isArray(value) ? `at index ${odd} ${kindOf(items[odd])}` : kindOf(value)
  throw new InputError(`The column ${quote(column)} must hold text or messages, but holds ${held}.`, {
    location,
    fix: 'Write a string, or a list such as [{"role": "assistant", "content": "..."}].',
  })
}

function isMessage(item: unknown): boolean {
  if (!isRecord(item) || !['role', 'content', 'value', 'tool_calls'].some((key) => key in item)) return false
  const [role, content] = [item.role ?? item.from ?? '', item.content ?? item.value ?? '']
  return typeof role === 'string' && (typeof content === 'string' || Array.isArray(content))
}

/** A message with no role is the assistant's. */
function toMessage(stored: Row): Message {
  // Each column of a table fills its messages with nulls of its own, which would set equal messages apart.
  const item = isStructWithNull(stored) ? withoutNullKeys(stored) : stored
  if (typeof item.role === 'string' && !('value' in item)) return item as Message
  const { from, value, ...rest } = item
  const role = (item.role ?? from ?? 'assistant') as string
  return { ...rest, role: SHAREGPT_ROLES.get(role) ?? role, content: (item.content ?? value) as Message['content'] }
}
