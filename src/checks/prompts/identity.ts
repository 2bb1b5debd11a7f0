// What makes two prompts one, within a set and between two.
import type { RunContext } from '../../core/context.js'
import type { Chunks, Entry } from '../../core/entry.js'
import { transform, type Feed } from '../../core/feed.js'
import { strip } from '../../core/text.js'
import { isRecord } from '../../core/values.js'
import { isEmptyCell } from '../../data/conversations/cells.js'
import { meaningOf, truthOf } from '../../data/ground-truth.js'
import { mediaColumns } from '../../data/media.js'
import { isMessages, textOf, type Message } from '../../data/messages.js'
import { promptIn, type Prompt } from '../../data/prompts.js'
import { namesOfPart } from '../../io/column-names.js'
import type { Row } from '../../io/columns.js'
import { ValueHash } from '../common/hash.js'
import { frameOf, withoutFrame, type Frame } from './frame.js'

/** What a script joins to a bare question before the trainer sees it. */
const MATERIAL = [...namesOfPart('context'), 'input', 'choices', 'options']

function cellsOf(row: Row, names: readonly string[]): unknown[] {
  return names.flatMap((name) => (isEmptyCell(row[name]) ? [] : row[name]))
}

/** Its pictures and recordings, in columns of their own or as parts of its messages. */
function mediaOf(row: Row, messages: readonly Message[]): unknown[] {
  const parts = messages.flatMap(({ content }): unknown[] => (Array.isArray(content) ? content : []))
  const cells = cellsOf(row, Object.keys(mediaColumns(row))).flat()
  return [...cells, ...parts.filter((part) => isRecord(part) && part.text == null)]
}

const tidy = (text: string): string => strip(text).normalize('NFC').replaceAll('\r\n', '\n')

/** All that the model is given. Inner spaces and case count, since a task may be about them. */
export function askedBy(prompt: Prompt): Row {
  const { messages, tools, variables, isPlainText } = prompt
  return {
    messages: messages.map((each) => ({ role: each.role, content: tidy(textOf(each)), calls: each.tool_calls })),
    tools: tools?.length ? tools : undefined,
    variables,
    media: mediaOf(prompt, messages),
    material: isPlainText ? cellsOf(prompt, MATERIAL) : [],
  }
}

/** For repeats. A prompt that comes again with another ground truth is a conflict, and is reported as that. */
export function exampleOf(prompt: Prompt): Row {
  return { ...askedBy(prompt), answer: meaningOf(truthOf(prompt) ?? '') }
}

/** Of a stored row. None if it has no prompt that we know. */
function messagesIn(row: unknown, column: string | undefined): Message[] {
  const cell = isRecord(row) ? (promptIn(row, column) ?? promptIn(row)) : undefined
  return typeof cell === 'string' ? [{ role: 'user', content: cell }] : isMessages(cell) ? cell : []
}

const hashes = new ValueHash()

/** "Find x." is another task with each picture, so such a row is compared as one word for its question and its media. */
function withMediaAsWord(row: Row, column: string | undefined): Row | undefined {
  const messages = messagesIn(row, column)
  const media = mediaOf(row, messages)
  if (media.length === 0 || messages.length === 0) return undefined
  const asked = messages.filter(({ role }) => role === 'user').map(textOf)
  const { a, b, c } = hashes.of([asked.join('').replace(/<(image|video|audio)>|\s/g, ''), media])
  return { prompt: `prompt and media ${[a, b, c].map((part) => (part >>> 0).toString(36)).join('')}` }
}

function unframed(value: unknown, frame: Frame): unknown {
  if (typeof value === 'string') return withoutFrame(value, frame)
  if (Array.isArray(value)) return value.map((item) => unframed(item, frame))
  if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value
  return Object.fromEntries(Object.entries(value).map(([key, cell]) => [key, unframed(cell, frame)]))
}

/** What must not be shared: the turns of each prompt, without its ground truth, and all text of held-out rows of any shape. */
export function comparedSides(
  prompts: Feed<Prompt>,
  heldOut: Feed<unknown>,
  column: string | undefined,
  frame: Frame,
): Feed<unknown>[] {
  const own = (entry: Entry<Prompt>): Entry<unknown> => ({
    ...entry,
    value: withMediaAsWord(entry.row!, column) ?? unframed({ messages: entry.value.messages }, frame),
  })
  async function* theirs(context: RunContext): Chunks<unknown> {
    let theirFrame: Frame | undefined
    for await (const chunk of heldOut.read(context)) {
      theirFrame ??= frameOf(chunk.map(({ value }) => messagesIn(unframed(value, frame), column)))
      yield chunk.map(({ value, ...entry }) => ({
        ...entry,
        value: (isRecord(value) && withMediaAsWord(value, column)) || unframed(unframed(value, frame), theirFrame!),
      }))
    }
  }
  return [
    { ...prompts, traits: undefined, read: (context) => transform(prompts.read(context), own) },
    { ...heldOut, read: theirs },
  ]
}
