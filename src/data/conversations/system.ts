import type { Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import { namesOfPart } from '../../io/column-names.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import type { Message } from '../messages.js'
import { contentOf, readBlock } from './blocks.js'
import { textCell } from './cells.js'

const USUAL = [...namesOfPart('system'), 'systemInstruction', 'system_instruction']
const OF_RESPONSES = [...USUAL, 'instructions']

/** Beside other columns than those of Responses, `instructions` may be anything, such as a recipe's. */
export function systemColumns(isResponses: boolean): string[] {
  return isResponses ? OF_RESPONSES : USUAL
}

/** The text of blocks, as Anthropic, Bedrock and Gemini write a system prompt. Undefined for any other cell. */
export function textOfBlocks(cell: unknown): string | undefined {
  const held = unpack(cell)
  const blocks = isRecord(held) && held.parts != null ? [held.parts].flat() : held
  if (!Array.isArray(blocks) || (typeof cell === 'string' && blocks === held && !blocks.every(isRecord)))
    return undefined
  const read = blocks.map(readBlock).filter((block) => Object.keys(block).length > 0)
  const content = contentOf(read.map(({ part }) => part))
  return typeof content === 'string' ? content : undefined
}

export function systemCell(row: Row, column: string | undefined, location: Location): string {
  return (column === undefined ? undefined : textOfBlocks(row[column])) ?? textCell(row, column, location)
}

/** A system message among the messages wins over the column. */
export function withSystem(system: string, messages: Message[], mark = (message: Message) => message): Message[] {
  if (system === '' || messages[0]?.role === 'system') return messages
  return [mark({ role: 'system', content: system }), ...messages]
}

/** A provider shows the model both the column and a system message. */
export function withBothSystems(system: string, messages: Message[]): Message[] {
  const [first, ...rest] = messages
  if (system === '' || first?.role !== 'system' || typeof first.content !== 'string' || first.content === system)
    return messages
  return [{ ...first, content: `${system}\n\n${first.content}` }, ...rest]
}
