import type { RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import type { Feed } from '../core/feed.js'
import { is, type Rules } from '../core/options.js'
import { needWhole } from '../core/part.js'
import { withRecipe } from '../core/recipe.js'
import { isRecord } from '../core/values.js'
import { namesOfPart, PROMPT_SET_NAMES } from '../io/column-names.js'
import { cellOf, isTurn, missingColumn, type Row } from '../io/columns.js'
import { readCell } from '../io/text/cells.js'
import { isEmptyCell } from './conversations/cells.js'
import { conversationsOf } from './conversations/index.js'
import { createColumnFinder, readByFileColumns } from './file-columns.js'
import type { Conversation } from './messages.js'

export interface PromptColumns {
  /** The column of the prompt, as text or messages. Default: `prompt`, `messages`, `question`, `problem` or the like. */
  prompt?: string
  /** The column that a reward is computed from. Default: `reward_model.ground_truth`, `ground_truth`, `answer` or the like. */
  groundTruth?: string
}

export const PROMPT_RULES: Rules<PromptColumns> = { prompt: is.string, groundTruth: is.string }

/** With the columns of its row. */
export interface Prompt extends Conversation {
  /** The row has it as text, which a trainer gives no template. In `messages` it is the one user turn. */
  isPlainText: boolean
  /** Null where the row lacks it, and undefined where its whole file does. */
  groundTruth: unknown
}

declare module '../core/feed.js' {
  interface Traits {
    prompts?: boolean
  }
}

const { prompts: PROMPTS, groundTruths: TRUTHS, tests: TESTS } = PROMPT_SET_NAMES
const SYSTEMS = namesOfPart('system')
const NAME_THE_PROMPT = `Name the column that holds the prompt, as in { prompt: 'task' }.`

/** Rows as prompts. Those that are prompts already stay as they are. */
export function promptsOf(feed: Feed<unknown>, named: PromptColumns = {}): Feed<Prompt> {
  if (feed.traits?.prompts) return feed as Feed<Prompt>
  const prompts = named.prompt === undefined ? PROMPTS : [named.prompt]
  const truths = named.groundTruth === undefined ? [...TRUTHS, ...TESTS] : [named.groundTruth]
  const namesIn = createColumnFinder([...prompts, ...truths])

  async function* read(context: RunContext): Chunks<unknown> {
    const seen: { first?: Entry<Row>; hasTruth?: boolean } = {}
    yield* readByFileColumns(feed, context, namesIn, (entry, names) => {
      const [prompt, truth] = [prompts, truths].map((usual) => usual.find((name) => names.has(name)))
      const { value: row, location } = entry
      seen.first ??= entry
      if (prompt === undefined) throw missingColumn(row, named.prompt ?? 'prompt', location, NAME_THE_PROMPT, 'prompt')
      seen.hasTruth ||= truth !== undefined
      const groundTruth = truth === undefined ? undefined : (cellOf(row, truth) ?? null)
      return { value: { ...row, ...turnsIn(row, prompt), groundTruth }, location, row: entry.row ?? row }
    })
    const { first, hasTruth } = seen
    if (first && !hasTruth && named.groundTruth !== undefined) {
      needWhole(context, 'some parts lack the column of the option groundTruth')
      const fix = 'No other row has it either. Check the option groundTruth.'
      throw missingColumn(first.value, named.groundTruth, first.location, fix, 'groundTruth')
    }
  }
  const chats = conversationsOf({ ...feed, read }, { messages: 'messages' })
  const recipe = { step: 'promptsOf', args: [feed, { prompt: named.prompt, groundTruth: named.groundTruth }] }
  return withRecipe(recipe, { ...chats, traits: { ...feed.traits, prompts: true } }) as Feed<Prompt>
}

/** The cell of the first usual column of prompts. */
export function promptIn(row: Row, named?: string): unknown {
  const cell = (named === undefined ? PROMPTS : [named]).map((name) => cellOf(row, name)).find((each) => each != null)
  return typeof cell === 'string' ? readCell(cell) : cell
}

/** A cell that is neither text nor a list is left to the reader of conversations, which says what is wrong with it. */
function turnsIn(row: Row, column: string): { messages: unknown; isPlainText: boolean } {
  const cell = promptIn(row, column)
  if (typeof cell === 'object' && cell !== null)
    return { messages: isRecord(cell) && isTurn(cell) ? [cell] : cell, isPlainText: false }
  const input = column === 'instruction' && is.string.accepts(row.input) ? `\n\n${row.input as string}` : ''
  const content = isEmptyCell(cell) ? '' : String(cell as string) + input
  return { messages: [{ role: 'user', content }], isPlainText: SYSTEMS.every((name) => isEmptyCell(row[name])) }
}
