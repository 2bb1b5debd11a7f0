// Rows that list a whole conversation.
import type { Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import { withoutStrayNulls } from '../stray-nulls.js'
import { isEmptyCell, textCell, without } from './cells.js'
import { besideMessages, readMessages } from './messages.js'
import { isInOtherForm } from './other-forms.js'
import type { RowMessages } from './rounds.js'
import { itemsIn } from './shapes.js'
import { systemCell, textOfBlocks, withBothSystems } from './system.js'

export function readListed(row: Row, column: string, system: string | undefined, location: Location): RowMessages {
  const list = unpack(row[column])
  const items: unknown[] = Array.isArray(list) ? list : []
  if (isInOtherForm(items) || (system !== undefined && textOfBlocks(row[system])))
    return readConverted({ ...row, [column]: list }, column, system, location)
  const isShareGpt = isRecord(items[0]) && items[0].from != null
  return {
    system: systemCell(row, system, location),
    messages: readMessages({ [column]: list }, column, location),
    columns: besideMessages(without(row, [column, system]), location, isShareGpt),
  }
}

export function readResponses(row: Row, system: string | undefined, location: Location): RowMessages {
  const itemsOf = (column: string, role: string): unknown[] => {
    const [cell, items] = [row[column], itemsIn(row[column])]
    if (items.length > 0 || Array.isArray(cell)) return items.length > 0 ? items : (cell as unknown[])
    return isEmptyCell(cell) && role === 'assistant' ? [] : [{ role, content: textCell(row, column, location) }]
  }
  const input = [...itemsOf('input', 'user'), ...itemsOf('output', 'assistant')]
  return readConverted({ ...without(row, ['output']), input }, 'input', system, location)
}

/** No trainer hands such a row to a template as it is, so the nulls of a table are no part of it. */
function readConverted(row: Row, column: string, system: string | undefined, location: Location): RowMessages {
  const text = systemCell(row, system, location)
  const { messages, ...columns } = withoutStrayNulls({
    ...besideMessages(without(row, [column, system]), location, true),
    messages: withBothSystems(text, readMessages(row, column, location, true)),
  })
  return { system: text, messages, columns }
}
