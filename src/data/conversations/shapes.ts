import { InputError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { quoteSome } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { namesOfPart, namesRead, PROMPT_SET_NAMES } from '../../io/column-names.js'
import { cellOf, findColumn, isTurn, missingColumn, withPaths, type Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import { isEmptyCell } from './cells.js'
import { isGeminiTurn, isInOtherForm, isResponseItem } from './other-forms.js'

export interface ConversationColumns {
  /** The column that holds a list of messages. */
  messages?: string
  /** The column that holds the system text. In a chain, only that of the first round is used. */
  system?: string
  /** Several columns are joined by a blank line, empty ones too. */
  prompt?: string | readonly string[]
  answer?: string
  id?: string
  /** The column that holds the id of the row before this one. */
  parentId?: string
  /** `complete` (default): a conversation for each row that is nobody's parent. `every-round`: one for each answer. */
  chains?: 'complete' | 'every-round'
}

/** A row that is one round. All columns here are the row's own keys. */
export interface RoundShape {
  kind: 'round'
  prompt: string[]
  /** Alpaca's, which joins the prompt only if it is not empty. */
  input?: string
  answer: string | undefined
}

export type Shape =
  | { kind: 'messages'; messages: string }
  /** OpenAI's Responses: the items of `input`, and then those of `output`. */
  | { kind: 'responses' }
  | { kind: 'tree' }
  | { kind: 'message'; role: string; text: string }
  | RoundShape

const MESSAGES = namesOfPart('messages')
const TEXTS = namesRead('asTurn')
const PROMPTS = namesRead('asPrompt')
const INPUTS = namesRead('asInput')
const ANSWERS = namesRead('asAnswer')
export const IDS = namesOfPart('id')
export const PARENTS = namesOfPart('parent')

/** The row, with a column for each option that names a path. */
export function withNamedPaths(row: Row, { messages, system, prompt, answer, id, parentId }: ConversationColumns): Row {
  return withPaths(row, [messages, system, prompt, answer, id, parentId])
}

/** The row's key for the column that the user named, or else for the first of the usual names. */
export function pickColumn(row: Row, named: string | undefined, usual: readonly string[]): string | undefined {
  if (named !== undefined) return findColumn(row, named)
  for (const name of usual) if (Object.hasOwn(row, name)) return name
  for (const key of Object.keys(row)) if (usual.includes(key.trim().toLowerCase())) return key
  return undefined
}

/** After a row that was a round, one that lacks only the answer's column is a round too. */
export function shapeOf(row: Row, named: ConversationColumns, location: Location, afterRound: boolean): Shape {
  if (named.messages !== undefined) {
    const messages = findColumn(row, named.messages)
    if (messages === undefined)
      throw missingColumn(row, named.messages, location, 'Check the option messages.', 'messages')
    return { kind: 'messages', messages }
  }
  let messages: string | undefined
  if (named.prompt === undefined && named.answer === undefined) {
    messages = pickColumn(row, undefined, MESSAGES)
    if (messages !== undefined && !isEmptyCell(row[messages])) return { kind: 'messages', messages }
    // In a corpus, `contents` is a document's text.
    if (itemsIn(row.contents).some(isGeminiTurn)) return { kind: 'messages', messages: 'contents' }
    if (isResponses(row)) return { kind: 'responses' }
    if (isRecord(row.prompt) && 'text' in row.prompt && 'role' in row.prompt) return { kind: 'tree' }
    const [role, text] = [findColumn(row, 'role'), pickColumn(row, undefined, TEXTS)]
    if (role !== undefined && text !== undefined && pickColumn(row, named.id, IDS) !== undefined)
      return { kind: 'message', role, text }
  }
  const round = roundOf(row, named, location)
  if (round && (round.answer !== undefined || named.answer !== undefined || afterRound)) return round
  if (messages !== undefined) return { kind: 'messages', messages }
  throw new InputError('This row is not a conversation of any shape that is known.', {
    location,
    evidence: `Its columns: ${quoteSome(Object.keys(row), 20)}`,
    fix: adviceOn(row),
    options: 'chosen' in row ? ['messages'] : ['messages', 'prompt', 'answer'],
  })
}

function adviceOn(row: Row): string {
  if ('chosen' in row)
    return `For preference data use preferencePairs(source), or read one side: conversations(source, { messages: 'chosen' }).`
  const naming = `Name its columns: conversations(source, { messages: 'turns' }), or conversations(source, { prompt: 'ask', answer: 'reply' }).`
  return hasGroundTruth(row)
    ? `If these are prompts for reinforcement learning, check them with describePromptSet, or --as prompts. ${naming}`
    : naming
}

/** As a prompt for reinforcement learning has. */
export function hasGroundTruth(row: Row): boolean {
  return PROMPT_SET_NAMES.groundTruths.some((name) => cellOf(row, name) !== undefined)
}

/** The turns or items that a cell lists, if that is all it holds. */
export function itemsIn(cell: unknown): Row[] {
  const list = unpack(cell)
  const isItem = (item: unknown): item is Row => isTurn(item) || isGeminiTurn(item) || isResponseItem(item)
  return Array.isArray(list) && list.every(isItem) ? list : []
}

/** Other rows have an `input` and an `output` too: Alpaca's, and those of benchmarks, whose input is never answered. */
function isResponses(row: Row): boolean {
  if (row.input == null || pickColumn(row, undefined, PROMPTS) !== 'input') return false
  if ((pickColumn(row, undefined, ANSWERS) ?? 'output') !== 'output') return false
  const [input, output] = [itemsIn(row.input), itemsIn(row.output)]
  if (isInOtherForm([...input, ...output])) return true
  if (!isEmptyCell(row.output)) return 'instructions' in row && pickColumn(row, undefined, PARENTS) === undefined
  return input.length > 0 && ('instructions' in row || input.at(-1)!.role === 'assistant')
}

function roundOf(row: Row, named: ConversationColumns, location: Location): RoundShape | undefined {
  const answer = pickColumn(row, named.answer, ANSWERS)
  if (named.prompt !== undefined) {
    const prompt = [named.prompt].flat().map((name) => {
      const key = findColumn(row, name)
      if (key === undefined) throw missingColumn(row, name, location, 'Check the option prompt.', 'prompt')
      return key
    })
    return { kind: 'round', prompt, answer }
  }
  const prompt = pickColumn(row, undefined, PROMPTS)
  if (prompt === undefined) return undefined
  const input = prompt.toLowerCase() === 'instruction' ? pickColumn(row, undefined, INPUTS) : undefined
  return { kind: 'round', prompt: [prompt], input: input === answer ? undefined : input, answer }
}
