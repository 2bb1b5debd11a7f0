// Tells prompt sets and triplets by a row.
import { isPrefill } from '../checks/prompts/turns.js'
import { isRecord } from '../core/values.js'
import type { Message } from '../data/messages.js'
import { promptIn } from '../data/prompts.js'
import { namesOfPart, PROMPT_SET_NAMES, TRIPLET_NAMES } from '../io/column-names.js'
import { cellOf, hasColumn, isTurns, type Row } from '../io/columns.js'
import { kindOfColumn } from '../io/provenance.js'
import type { Flags } from './arguments.js'

const ANSWERS = ['completion', 'response', 'output']
/** A chat file has a label or a target too, and beside a prompt of plain text an answer is one to imitate. */
const LOOSE = { messages: ['label', 'target', 'answers'], text: ['label', 'target', 'answers', 'answer'] }
const TRUTHS = [...PROMPT_SET_NAMES.groundTruths, ...PROMPT_SET_NAMES.tests, 'reward_model']

export function hasAnswerColumn(row: Row): boolean {
  return ANSWERS.some((name) => hasColumn(row, name))
}

/**
 * Messages that merely lack an answer are a chat file with a fault. It takes a ground truth to make them prompts, or
 * TRL's column `prompt` with nothing that could hold an answer.
 */
export function isPromptRow(row: Row, named: string | undefined): boolean {
  if (hasColumn(row, 'reward_model.ground_truth')) return true
  const column = named ?? ['prompt', ...namesOfPart('messages')].find((name) => hasColumn(row, name))
  if (column === undefined) return isBareProblem(row)
  if (hasAnswerColumn(row)) return false
  const prompt = promptIn(row, column)
  const hasTruth = (loose: string[]): boolean => TRUTHS.some((name) => !loose.includes(name) && hasColumn(row, name))
  if (column === 'prompt' && namesOfPart('messages').some((name) => isAnswered(promptIn(row, name)))) return false
  if (isTurns(prompt))
    return column === 'prompt' ? !isTurns(cellOf(row, 'answer')) : !isAnswered(prompt) && hasTruth(LOOSE.messages)
  if (typeof prompt !== 'string' || (column !== 'prompt' && named === undefined)) return false
  return hasTruth(LOOSE.text) || Object.keys(row).every((key) => key === 'prompt' || kindOfColumn(key) === 'own id')
}

/** A problem and its final answer. Beside what a model has generated, the same problem comes again by design. */
function isBareProblem(row: Row): boolean {
  const hasTruth = ['answer', 'final_answer', 'ground_truth'].some((name) => hasColumn(row, name))
  const isGenerated = Object.keys(row).some((name) => /generat|response|completion|output|reasoning/i.test(name))
  return typeof cellOf(row, 'problem') === 'string' && hasTruth && !isGenerated
}

function isAnswered(turns: unknown): boolean {
  const last: unknown = Array.isArray(turns) && turns.at(-1)
  return isRecord(last) && /^(assistant|gpt|model)$/.test(String(last.role ?? last.from)) && !isPrefill(last as Message)
}

/** Taken for prompts by the name of their column alone. */
export function isBarePromptSet({ kind, first }: { kind: string; first: Row }, flags: Flags): boolean {
  return (
    kind === 'prompts' &&
    !flags.has('as') &&
    !flags.has('groundTruth') &&
    !TRUTHS.some((name) => hasColumn(first, name))
  )
}

export function isTripletRow(row: Row): boolean {
  // A column `positive` may also count votes.
  const holdsTexts = (cell: unknown): boolean =>
    typeof cell === 'object' || (typeof cell === 'string' && /\p{L}/u.test(cell) && !/^(true|false)$/i.test(cell))
  if (['sent0', 'sent1', 'hard_neg'].every((name) => hasColumn(row, name))) return true
  return (
    TRIPLET_NAMES.queries.some((name) => hasColumn(row, name)) &&
    TRIPLET_NAMES.positives.some((name) => holdsTexts(cellOf(row, name)))
  )
}

/** Whether bare prompts are a file of the other set that has lost its answers or its ground truths. */
export function isWholeOf({ kind, first }: { kind: string; first: Row }, bare: { first: Row }): boolean {
  const lost = Object.keys(first).filter((name) => !(name in bare.first))
  const isAnswer = (name: string): boolean => ANSWERS.includes(name) || TRUTHS.includes(name)
  return (kind === 'chat' || kind === 'prompts') && lost.length > 0 && lost.every(isAnswer)
}

/** Sets that agree in these are read as one, so that repeats between them are found. */
export function tellingColumns(row: Row): unknown[] {
  const found = (names: string[]): string | undefined => names.find((name) => hasColumn(row, name))
  return [found(PROMPT_SET_NAMES.prompts), found(TRIPLET_NAMES.positives), found(TRUTHS) !== undefined]
}
