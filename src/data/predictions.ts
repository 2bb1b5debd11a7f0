import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { transform, type Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import type { Location } from '../core/location.js'
import { checkOptions, is } from '../core/options.js'
import { isRecord, toJson } from '../core/values.js'
import { namesOfPart, namesRead } from '../io/column-names.js'
import { asRow, findColumn, hasColumn, isTurn, missingColumn, withPaths, type Row } from '../io/columns.js'
import { openSource, type Source } from '../io/source.js'
import { readCell } from '../io/text/cells.js'
import { isEmptyCell, wrongCell } from './conversations/cells.js'
import { readMessages } from './conversations/messages.js'
import { pickColumn } from './conversations/shapes.js'
import { DATASET_RULES, type DatasetOptions } from './dataset.js'
import { textOf, type Message } from './messages.js'

/** With the other columns of its row. */
export interface Prediction {
  /** Text, or a conversation without its last answer. */
  input: string | Message[]
  target: string | undefined
  prediction: string | undefined
  /** Higher is better. */
  score: number | undefined
  explanation: string | undefined
  [column: string]: unknown
}

export interface PredictionColumns {
  /** The column of what the model was given: text or messages. */
  input?: string
  /** The column of the wanted answer. By default also a conversation's last answer. */
  target?: string
  /** The column of the model's answer. */
  prediction?: string
  score?: string
  /** The column of a judge's reasons for the score. */
  explanation?: string
}

export interface PredictionsOptions extends DatasetOptions, PredictionColumns {}

type Field = keyof PredictionColumns

/** A column serves one field, the first here that knows it: `output` is the target only beside another prediction. */
const NAMES: Record<Field, string[]> = {
  input: namesRead('asModelInput'),
  prediction: namesRead('asPrediction'),
  target: namesRead('asTarget'),
  score: namesOfPart('score'),
  explanation: namesOfPart('explanation'),
}
const FIELDS = Object.keys(NAMES) as Field[]
const NAME_THE_COLUMNS = `Name the columns, as in predictions(source, { input: 'query', prediction: 'reply', score: 'bleu' }).`

/** A model's answers, each with its input and, where there are any, its target, score and explanation. */
export function predictions(source: Source<object>, options: PredictionsOptions = {}): Handle<Prediction> {
  const name = is.string
  const rules = { input: name, target: name, prediction: name, score: name, explanation: name }
  checkOptions('predictions', options, { ...rules, ...DATASET_RULES })
  const feed = openSource('predictions', source, options)
  return createHandle({
    ...feed,
    traits: { predictions: true },
    async *read(context) {
      const unseen = new Set(FIELDS.flatMap((field) => options[field] ?? []))
      let first: Entry<Row> | undefined
      yield* transform(feed.read({ ...context, columns: undefined }), (item) => {
        const entry = asRow(item)
        first ??= entry
        for (const column of unseen) if (hasColumn(entry.value, column)) unseen.delete(column)
        return asPrediction(entry, options)
      })
      const [lacking] = unseen
      if (first && lacking !== undefined)
        throw missingColumn(first.value, lacking, first.location, 'No other row has it either. Check its name.')
    },
  })
}

declare module '../core/feed.js' {
  interface Traits {
    predictions?: boolean
  }
}

export function holdsPredictions({ traits }: Feed<unknown>): boolean {
  return traits?.predictions === true
}

/** Reads a row with named or usual columns. A prediction stays as it is. */
export function asPrediction(entry: Entry<unknown>, named: PredictionColumns = {}): Entry<Prediction> {
  const { value: stored, location } = asRow(entry)
  const row = withPaths(
    stored,
    FIELDS.map((field) => named[field]),
  )
  const rest = { ...row }
  const keys: PredictionColumns = {}
  for (const field of FIELDS) if (named[field] !== undefined) keys[field] = findColumn(row, named[field])
  for (const key of Object.values(keys)) if (key !== undefined) delete rest[key]
  for (const field of FIELDS) {
    if (named[field] !== undefined) continue
    const key = (keys[field] = pickColumn(rest, undefined, NAMES[field]))
    if (key !== undefined) delete rest[key]
  }
  if (FIELDS.every((field) => keys[field] === undefined))
    throw missingColumn(row, named.prediction ?? 'prediction', location, NAME_THE_COLUMNS)

  const cell = (field: Field): unknown => (keys[field] === undefined ? undefined : row[keys[field]])
  const { input, answer } = readInput(cell('input'), keys.input, location)
  // Alpaca's input is only the second half of its prompt. A row with all of our fields has been read already.
  const task = named.input === undefined && keys.input === 'input' ? rest.instruction : undefined
  const hasTask = typeof task === 'string' && typeof input === 'string' && !FIELDS.every((field) => field in row)
  if (hasTask) delete rest.instruction
  const value = {
    ...rest,
    input: hasTask ? [task, input].filter(Boolean).join('\n\n') : input,
    target: asText(cell('target')) ?? answer,
    prediction: asText(cell('prediction')),
    score: readScore(cell('score'), keys.score, location),
    explanation: asText(cell('explanation')),
  }
  return { value, location, row: entry.row ?? stored }
}

function isMessages(cell: unknown): cell is Row[] {
  return Array.isArray(cell) && cell.length > 0 && cell.every(isTurn)
}

function readInput(
  cell: unknown,
  key: string | undefined,
  location: Location,
): { input: Prediction['input']; answer?: string } {
  const value = typeof cell === 'string' ? readCell(cell) : cell
  if (!isMessages(value)) return { input: asText(cell) ?? '' }
  const messages = readMessages({ [key!]: value }, key!, location)
  const end = messages.findLastIndex(({ role }) => role !== 'assistant') + 1
  if (end === messages.length) return { input: messages }
  return { input: end === 0 ? '' : messages.slice(0, end), answer: messages.slice(end).map(textOf).join('\n') }
}

/** An empty string stays, because it is an answer too. */
function asText(cell: unknown): string | undefined {
  if (typeof cell === 'string') return cell
  if (isEmptyCell(cell)) return undefined
  const list: unknown = isRecord(cell) ? [cell] : cell
  if (isMessages(list) && list.every((it) => it.content)) return (list as Message[]).map(textOf).join('\n')
  return typeof cell === 'object' ? toJson(cell) : String(cell as string)
}

/** True is 1 and false is 0, so that their mean is an accuracy. */
function readScore(cell: unknown, key: string | undefined, location: Location): number | undefined {
  if (isEmptyCell(cell)) return undefined
  const text = typeof cell === 'object' ? '' : String(cell as string).trim()
  if (/^(true|false)$/i.test(text)) return Number(text.length === 4)
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text))) return Number(text)
  const fix = "Score the row again, or name another column: predictions(source, { score: 'bleu' })."
  throw wrongCell(key!, cell, 'a finite score', location, fix)
}

/** The score of a row that must have one. */
export function scoreOf({ value, location, row }: Entry<Prediction>): number {
  if (value.score !== undefined) return value.score
  const { evidence } = missingColumn(row ?? value, 'score', location, '').split()
  throw new InputError('This row has no score, so there is no mean to judge.', {
    location,
    evidence,
    fix: "Name the column, as in predictions(source, { score: 'bleu' }). To leave such rows out: .filter((row) => row.score !== undefined).",
  })
}
