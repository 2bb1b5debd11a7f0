// What makes two prompts one, within a set and between two.
import type { Entry } from '../../core/entry.js'
import { transform, type Feed } from '../../core/feed.js'
import { strip } from '../../core/text.js'
import { isRecord } from '../../core/values.js'
import { isEmptyCell } from '../../data/conversations/cells.js'
import { meaningOf } from '../../data/ground-truth.js'
import { isMessages, textOf, type Message } from '../../data/messages.js'
import { promptIn, type Prompt } from '../../data/prompts.js'
import { namesOfPart, PROMPT_SET_NAMES } from '../../io/column-names.js'
import type { Row } from '../../io/columns.js'
import { ValueHash } from '../common/hash.js'

/** What a script joins to a bare question before the trainer sees it. */
const MATERIAL = [...namesOfPart('context'), 'input', 'choices', 'options']

function cellsOf(row: Row, names: readonly string[]): unknown[] {
  return names.flatMap((name) => (isEmptyCell(row[name]) ? [] : row[name]))
}

/** Its pictures and recordings, in columns of their own or as parts of its messages. */
function mediaOf(row: Row, messages: readonly Message[]): unknown[] {
  const parts = messages.flatMap(({ content }): unknown[] => (Array.isArray(content) ? content : []))
  return [...cellsOf(row, PROMPT_SET_NAMES.media), ...parts.filter((part) => isRecord(part) && part.text == null)]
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
  return { ...askedBy(prompt), answer: meaningOf(prompt.groundTruth ?? '') }
}

const hashes = new ValueHash()

/** "Find x." is another task with each picture, so such a row is compared as one word for its question and its media. */
function withMediaAsWord(row: Row, column: string | undefined): Row | undefined {
  const cell = promptIn(row, column)
  const messages = typeof cell === 'string' ? [{ role: 'user', content: cell }] : isMessages(cell) ? cell : []
  const media = mediaOf(row, messages)
  if (media.length === 0 || messages.length === 0) return undefined
  const asked = messages.filter(({ role }) => role === 'user').map(textOf)
  const { a, b, c } = hashes.of([asked.join('').replace(/<(image|video|audio)>|\s/g, ''), media])
  return { prompt: `prompt and media ${[a, b, c].map((part) => (part >>> 0).toString(36)).join('')}` }
}

/** The part of each prompt that must not be in a held-out set: its turns, and not its ground truth. */
export function comparedPrompts(prompts: Feed<Prompt>, column: string | undefined): Feed<Row> {
  const compared = (entry: Entry<Prompt>): Entry<Row> => ({
    ...entry,
    value: withMediaAsWord(entry.row!, column) ?? { messages: entry.value.messages },
  })
  return { ...prompts, traits: undefined, read: (context) => transform(prompts.read(context), compared) }
}

/** Rows of any shape, to compare those with. */
export function comparedHeldOut(rows: Feed<unknown>, column: string | undefined): Feed<unknown> {
  const compared = (entry: Entry<unknown>): Entry<unknown> => {
    const { value } = entry
    const word = isRecord(value) && (withMediaAsWord(value, column) ?? withMediaAsWord(value, undefined))
    return word ? { ...entry, value: word } : entry
  }
  return { ...rows, read: (context) => transform(rows.read(context), compared) }
}
