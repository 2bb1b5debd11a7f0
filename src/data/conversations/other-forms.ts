// Turns of Anthropic, Bedrock, Gemini, OpenAI's Responses and LLaMA-Factory, as those of OpenAI's chat form.
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { withoutNullKeys } from '../messages.js'
import { call, contentOf, isForeignBlock, readBlock, result, type Block } from './blocks.js'

/** A turn, before its blocks are sorted into content, reasoning, calls and results. */
interface Turn {
  fields: Row
  blocks: Block[]
}

const RESPONSE_ITEM = /^(reasoning|item_reference|mcp_\w+|\w+_call(_output)?)$/

/** An item of Responses that is no message. */
export function isResponseItem(item: unknown): boolean {
  return isRecord(item) && item.role == null && typeof item.type === 'string' && RESPONSE_ITEM.test(item.type)
}

export function isGeminiTurn(item: unknown): boolean {
  return isRecord(item) && item.parts != null && item.content == null && item.value == null
}

export function isInOtherForm(items: readonly unknown[]): boolean {
  return items.some(
    (item) =>
      isRecord(item) &&
      (isGeminiTurn(item) ||
        isResponseItem(item) ||
        item.loss_weight != null ||
        (Array.isArray(item.content) && item.role !== 'tool' && item.content.some(isForeignBlock))),
  )
}

/** A turn may become several messages, since each result of a tool is one, and several items may become one. */
export function fromOtherForm(items: readonly Row[]): Row[] {
  const turns: Turn[] = []
  items.forEach((item, i) => {
    const [turn, last] = [readTurn(withoutNullKeys(item)), turns.at(-1)]
    if (!last || !continues(last, turn, items, i)) return void turns.push(turn)
    Object.assign(last.fields, turn.fields)
    for (const block of turn.blocks) last.blocks.push(block)
  })
  return turns.flatMap(messagesOf)
}

/** In Responses, the reasoning, the text and each call of one answer are items of their own. */
function continues(last: Turn, turn: Turn, items: readonly Row[], i: number): boolean {
  if (last.fields.role !== 'assistant' || turn.fields.role !== 'assistant') return false
  if (isResponseItem(items[i])) return true
  // Text after a call is the next answer, and the result is lost, unless that result is still to come.
  if (last.blocks.some((block) => block.call)) return isResponseItem(items[i + 1])
  return isResponseItem(items[i - 1]) || items[i - 1]!.phase === 'commentary'
}

function readTurn(item: Row): Turn {
  if (isResponseItem(item)) return readItem(item)
  const { content, loss_weight: weight, ...fields } = item
  if (weight !== undefined) fields.weight ??= weight
  if (fields.type === 'message') delete fields.type
  if (!isGeminiTurn(item)) {
    if (Array.isArray(content)) return { fields, blocks: content.map(readBlock) }
    return typeof content === 'string'
      ? { fields, blocks: [readBlock(content)] }
      : { fields: { ...fields, content }, blocks: [] }
  }
  const { parts, role = 'user', ...rest } = fields
  return { fields: { role: role === 'model' ? 'assistant' : role, ...rest }, blocks: [parts].flat().map(readBlock) }
}

function readItem(item: Row): Turn {
  const { type, call_id: id, name } = item
  const turn = (role: string, ...blocks: Block[]): Turn => ({ fields: { role }, blocks })
  if (type === 'function_call') return turn('assistant', call(id, name, item.arguments))
  if (type === 'custom_tool_call') return turn('assistant', call(id, name, { input: item.input }))
  if (type === 'function_call_output' || type === 'custom_tool_call_output')
    return turn('tool', result(id, item.output))
  // The provider runs its own tools within the answer.
  if (type !== 'reasoning') return turn('assistant', { part: item })
  const texts = (list: unknown): unknown[] => [list ?? []].flat().map((each) => (isRecord(each) ? each.text : each))
  const whole = texts(item.content)
  const reasoning = (whole.length > 0 ? whole : texts(item.summary)).join('\n\n')
  return turn('assistant', { reasoning, encrypted: item.encrypted_content })
}

/** In the order of the blocks: each result, and a message for what stands between the results. */
function messagesOf({ fields, blocks }: Turn): Row[] {
  const messages: Row[] = []
  let run: Block[] = []
  for (const block of blocks) {
    if (!block.result) {
      if (Object.keys(block).length > 0) run.push(block)
      continue
    }
    if (run.length > 0) messages.push(messageOf(fields, run))
    messages.push(block.result)
    run = []
  }
  return run.length > 0 || messages.length === 0 ? [...messages, messageOf(fields, run)] : messages
}

function messageOf(fields: Row, blocks: Block[]): Row {
  const all = (key: keyof Block): unknown[] => blocks.map((block) => block[key]).filter((each) => each !== undefined)
  const [reasoning, encrypted, calls] = [all('reasoning').filter(Boolean), all('encrypted'), all('call')]
  const message: Row = { ...fields, content: fields.content ?? contentOf(all('part')) }
  if (reasoning.length > 0)
    message.reasoning_content = [fields.reasoning_content ?? [], ...reasoning].flat().join('\n\n')
  if (encrypted.length > 0) message.encrypted_reasoning = encrypted
  if (calls.length > 0) message.tool_calls = [fields.tool_calls ?? [], ...calls].flat()
  return message
}
