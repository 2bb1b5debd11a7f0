// One block of a message's content, as Anthropic, Bedrock, Gemini, OpenAI's Responses or LLaMA-Factory write it.
import { isRecord, toJson } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import { withoutNullKeys, type Message } from '../messages.js'
import { pruneStructs } from '../stray-nulls.js'

/** What a block adds to a conversation. One that only marks a place, such as a cache point, adds nothing. */
export interface Block {
  part?: unknown
  reasoning?: string
  /** Reasoning that only its provider can read. */
  encrypted?: unknown
  call?: Row
  result?: Message
}

type Reader = (block: Row) => Block | undefined

const SNAKE_CASE: Record<string, string> = {}

/** Gemini takes each name in camel case and in snake case. */
export function fieldOf(holder: unknown, name: string): unknown {
  if (!isRecord(holder)) return undefined
  const inSnakeCase = (SNAKE_CASE[name] ??= name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`))
  return holder[name] ?? holder[inSnakeCase] ?? undefined
}

const text = (value: unknown): Block => ({ part: { type: 'text', text: value ?? '' } })
const reasoning = (value: unknown): Block => ({ reasoning: typeof value === 'string' ? value : toJson(value ?? '') })
const media = (kind: string, source: unknown): Block => ({ part: { type: kind, [kind]: source ?? '' } })

export function call(id: unknown, name: unknown, given: unknown): Block {
  return { call: { ...(id != null && { id }), type: 'function', function: { name, arguments: given ?? {} } } }
}

export function result(id: unknown, output: unknown, others: Row = {}): Block {
  const known = Object.entries({ tool_call_id: id, ...others }).filter(([, value]) => value != null)
  return { result: { role: 'tool', ...Object.fromEntries(known), content: outputOf(output) } }
}

const isBlockList = (list: unknown): list is Row[] =>
  Array.isArray(list) && list.every((each) => readForeign(each) || ['text', 'document'].includes(each?.type as string))

/** What a tool returns is text, blocks, or any other value, which the model is shown as JSON. */
function outputOf(output: unknown): Message['content'] {
  if (output == null || typeof output === 'string') return output ?? ''
  if (!isBlockList(output)) return toJson(pruneStructs(output))
  return contentOf(output.map((each) => readBlock(each).part ?? each))
}

/** Text alone is one string, which every template takes. */
export function contentOf(parts: unknown[]): Message['content'] {
  const isText = (part: unknown): part is { text: string } =>
    isRecord(part) && part.type === 'text' && typeof part.text === 'string'
  return parts.every(isText) ? parts.map((part) => part.text).join('') : (parts as Row[])
}

function inline(mimeType: unknown, data: unknown): unknown {
  return typeof data === 'string'
    ? `data:${(mimeType as string | undefined) ?? 'application/octet-stream'};base64,${data}`
    : data
}

/** The kind of a file whose type is not stated is taken from its name. */
function kindOfFile(mimeType: unknown, address?: unknown): string {
  const stated = /^(image|audio|video)\//.exec(String(mimeType))?.[1]
  return stated ?? (mimeType == null && /\.(png|jpe?g|webp|gif)$/i.test(String(address)) ? 'image' : 'file')
}

function bedrockMedia(kind: string, held: unknown): Block {
  const source = fieldOf(held, 'source')
  if (source === undefined) return media(kind, held)
  const bytes = inline(`${kind}/${String(fieldOf(held, 'format'))}`, fieldOf(source, 'bytes'))
  return media(kind, bytes ?? fieldOf(fieldOf(source, 's3Location'), 'uri'))
}

function anthropicImage({ source }: Row): Block | undefined {
  if (!isRecord(source)) return undefined
  if (source.file_id != null) return { part: { type: 'image', file_id: source.file_id } }
  return media('image', source.url ?? inline(source.media_type, source.data))
}

const BY_TYPE = new Map<unknown, Reader>([
  ['tool_use', ({ id, name, input }) => call(id, name, input)],
  ['tool_result', ({ tool_use_id: id, content, is_error }) => result(id, content, { is_error })],
  ['thinking', ({ thinking }) => (typeof thinking === 'string' ? reasoning(thinking) : undefined)],
  ['redacted_thinking', ({ data }) => ({ encrypted: data })],
  ['image', anthropicImage],
  ['input_text', (block) => text(block.text)],
  ['output_text', (block) => text(block.text)],
  ['refusal', ({ refusal }) => text(refusal)],
  [
    'input_image',
    ({ image_url: url, file_id }) => (file_id && !url ? { part: { type: 'image', file_id } } : media('image', url)),
  ],
])

function readValue({ type, value }: Row): Block | undefined {
  if (type === 'text') return text(value)
  if (type === 'reasoning') return reasoning(value)
  const kind = /^(image|audio|video)(_url)?$/.exec(type as string)?.[1]
  if (kind) return media(kind, value)
  if (type !== 'tool_call') return undefined
  const held = unpack(value)
  return { call: isRecord(held) && 'function' in held ? held : { type: 'function', function: held } }
}

/** Bedrock and Gemini name a block by its key. */
const BY_KEY: Record<string, (held: unknown, block: Row) => Block> = {
  text: (held, { thought }) => (thought === true ? reasoning(held) : text(held)),
  toolUse: (held) => call(fieldOf(held, 'toolUseId'), fieldOf(held, 'name'), fieldOf(held, 'input')),
  toolResult: (held) =>
    result(fieldOf(held, 'toolUseId'), fieldOf(held, 'content'), { status: fieldOf(held, 'status') }),
  json: (held) => text(toJson(pruneStructs(held))),
  reasoningContent(held) {
    const readable = fieldOf(fieldOf(held, 'reasoningText'), 'text')
    return readable === undefined ? { encrypted: held } : reasoning(readable)
  },
  image: (held) => bedrockMedia('image', held),
  audio: (held) => bedrockMedia('audio', held),
  video: (held) => bedrockMedia('video', held),
  document: (document) => ({ part: { type: 'document', document } }),
  functionCall: (held) => call(fieldOf(held, 'id'), fieldOf(held, 'name'), fieldOf(held, 'args')),
  functionResponse(held) {
    const [response, parts] = [fieldOf(held, 'response'), fieldOf(held, 'parts')]
    const output = isBlockList(parts) && parts.length > 0 ? [{ json: response ?? {} }, ...parts] : response
    return result(fieldOf(held, 'id'), output, { name: fieldOf(held, 'name') })
  },
  inlineData: (held) =>
    media(kindOfFile(fieldOf(held, 'mimeType')), inline(fieldOf(held, 'mimeType'), fieldOf(held, 'data'))),
  fileData: (held) => media(kindOfFile(fieldOf(held, 'mimeType'), fieldOf(held, 'fileUri')), fieldOf(held, 'fileUri')),
  cachePoint: () => ({}),
  thoughtSignature: () => ({}),
}
// Text comes late, because a table or an SDK may put an empty one beside the key that counts.
const KEYS = [
  ...Object.keys(BY_KEY).filter((key) => !/^(text|thoughtSignature)$/.test(key)),
  'text',
  'thoughtSignature',
]

/** Undefined for a part of OpenAI's chat form, and for one that we do not know. */
function readForeign(block: unknown): Block | undefined {
  if (!isRecord(block)) return undefined
  if (block.type != null)
    return block.value != null && block.text == null ? readValue(block) : BY_TYPE.get(block.type)?.(block)
  const key = KEYS.find((name) => fieldOf(block, name) !== undefined)
  return key === undefined ? undefined : BY_KEY[key]!(fieldOf(block, key), block)
}

/** Whether only another form than OpenAI's chat has it. Mistral's templates read thinking that has no signature. */
export function isForeignBlock(block: unknown): boolean {
  if (!isRecord(block) || block.type === 'refusal') return false
  return block.type === 'thinking' ? block.signature != null : readForeign(block) !== undefined
}

/** A block that we do not know stays a part, under a type, so that a template which drops it is found out. */
export function readBlock(block: unknown): Block {
  if (typeof block === 'string') return text(block)
  if (!isRecord(block)) return { part: block }
  const own = withoutNullKeys(block)
  const key = Object.keys(own).find((name) => name !== 'thought')
  return readForeign(own) ?? (key === undefined ? {} : { part: { type: key, ...own } })
}
