// The label of an unpaired preference, which says whether its answer is desirable.
import type { Location } from '../core/location.js'
import { isRecord } from '../core/values.js'
import { namesOfPart, namesRead } from '../io/column-names.js'
import { findColumn, type Row } from '../io/columns.js'
import { isCsv } from '../io/detect.js'

const LABELS = ['kto_tag', 'label']
const [CHOSEN, MESSAGES] = [namesOfPart('chosen'), namesOfPart('messages')]
const [PROMPTS, ANSWERS] = [namesRead('asPrompt'), namesRead('asAnswer')]
const ASKING = new Set<unknown>(['system', 'developer', 'user', 'human'])
const WORD = /^(?:true|false)$/i
/** No trainer reads these, and no classifier has them as classes. */
const VERDICT = /^(?:(?:un)?desirable|thumbs?[ _-]?(?:up|down))$/i
const DIGIT = /^\s*[01](?:\.0*)?\s*$/

export function labelColumn(row: Row): string | undefined {
  return LABELS.map((name) => findColumn(row, name)).find((key) => key !== undefined)
}

/** A boolean where `load_dataset` gives one, or 0 or 1. Anything else stays as it is, and an empty cell is null. */
export function readLabel(cell: unknown, { file }: Location): unknown {
  if (typeof cell === 'string' && isCsv(file)) {
    if (WORD.test(cell)) return cell.toLowerCase() === 'true'
    return DIGIT.test(cell) ? Number(cell) === 1 : cell || null
  }
  const isNumber = typeof cell === 'number' || typeof cell === 'bigint'
  return isNumber && [0, 1].includes(Number(cell)) ? Number(cell) === 1 : (cell ?? null)
}

/** Reads the labels of one source, in order. */
export class LabelReader {
  private first: { file: string | undefined; spelling: string } | undefined

  read(row: Row, location: Location): unknown {
    const cell = row[labelColumn(row) ?? 'label']
    const label = readLabel(cell, location)
    if (typeof label !== 'boolean') return label
    const spelling = typeof cell !== 'string' ? 'value' : WORD.test(cell) ? 'word' : 'digit'
    if (!this.first || this.first.file !== location.file) this.first = { file: location.file, spelling }
    // A CSV column with both True and 1 is loaded as text.
    return spelling === 'value' || spelling === this.first.spelling ? label : cell
  }
}

/** Whether a row of unknown kind is an answer with a verdict, as KTO trains on. */
export function isUnpaired(row: Row): boolean {
  const column = labelColumn(row)
  const has = (names: string[]): boolean => names.some((name) => findColumn(row, name) !== undefined)
  if (column === undefined || has(CHOSEN)) return false
  const isAsTrainersHaveIt =
    MESSAGES.some((name) => mayHoldAnswer(row[findColumn(row, name) ?? name])) ||
    (has(['prompt']) && has(['completion']))
  if (!isAsTrainersHaveIt && !(has(PROMPTS) && has(ANSWERS))) return false
  if (column.toLowerCase() === 'kto_tag') return true
  // Beside other columns, 0 and 1 are more likely the classes of a classifier.
  const spelled = typeof row[column] === 'object' ? '' : String(row[column] as string)
  return WORD.test(spelled) || VERDICT.test(spelled) || (isAsTrainersHaveIt && DIGIT.test(spelled))
}

/** Whether a row's label is a class from 2 on. Beside several such rows, 0 and 1 are classes too. */
export function hasThirdClass(row: Row): boolean {
  const label = row[labelColumn(row) ?? 'label']
  return typeof label !== 'object' && Number(label) >= 2
}

/** Beside a question alone, a label is the ground truth of a prompt. */
function mayHoldAnswer(messages: unknown): boolean {
  const isQuestion = (turn: unknown): boolean => isRecord(turn) && ASKING.has(turn.role ?? turn.from)
  return Array.isArray(messages) ? !messages.every(isQuestion) : messages != null
}
