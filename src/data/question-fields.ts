import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { asPythonPrints } from '../core/python/print.js'
import { quote } from '../core/quote.js'
import { strip } from '../core/text.js'
import { isRecord, kindOf } from '../core/values.js'
import { cellOf, findColumn, hasColumn, missingColumn, readColumn, type Row } from '../io/columns.js'
import { unpack } from '../io/text/cells.js'

export interface QuestionFields {
  /** The column of the question. Default: `question`. */
  question?: string
  /** The column of the answer, or of a list of them. Default: `answers`, else `answer`. */
  answer?: string
  /** The column of the passage, or of a list of them. Default: `sub-paragraphs`, `sub_paragraph` or `context`. */
  context?: string
  /** `gold` (default) is the row's own passage, `retrieved` its `ctxs`, `bert` its `bert_pretrain_corpus_neighbours`. */
  neighborSource?: 'gold' | 'retrieved' | 'bert'
  /** False leaves NewsQA's column `sub_paragraph` unread. */
  fixNewsqa?: boolean
  /** Take the answer from `longform_answer`, and skip the rows without one. */
  longform?: boolean
  /** Read no answer. */
  inferenceOnly?: boolean
}

const NULL_ANSWER: RowFault = {
  code: 'empty-text',
  what: 'with null for an answer',
  cause:
    'The answer was never filled in. A trainer prints it as Python does, so the model would learn to answer "None".',
  fix: 'Fill in the answer, or drop the row.',
}

/** A null counts as absent: in a table, it is what a row has in the columns of other rows. */
function cell(row: Row, name: string): unknown {
  return cellOf(row, name) ?? undefined
}

function wrongKind({ location }: Entry<Row>, column: string, value: unknown, wanted: string): InputError {
  return new InputError(`The column ${quote(column)} holds ${kindOf(value)} where ${wanted} should be.`, {
    location,
    fix: 'Mend the row, or leave such rows out: questions(dataset(source).filter((row) => ...)).',
  })
}

function asText(entry: Entry<Row>, column: string, value: unknown): string {
  if (typeof value === 'string') return value
  throw wrongKind(entry, column, value, 'text')
}

function readList(entry: Entry<Row>, column: string, fix: string): unknown[] {
  const value = readColumn(entry.value, column, entry.location, fix)
  if (Array.isArray(value)) return value
  throw wrongKind(entry, column, value, 'a list')
}

export function readQuestion(entry: Entry<Row>, { question: column = 'question' }: QuestionFields): string {
  const fix = `Name the column that holds the question, as in questions(source, { question: 'query' }).`
  const question = asText(entry, column, readColumn(entry.value, column, entry.location, fix, 'question'))
  if (entry.value.qa_type !== 'multi_choice_qa') return question
  const choices = readList(entry, 'multichoice_options', 'A row whose qa_type is multi_choice_qa needs it.').map(
    (choice, i) => `(${String.fromCharCode(65 + i)}) ${asPythonPrints(choice)}`,
  )
  return `${question}\nChoose one based on the following options: ${choices.join(' ')}`
}

/** A CSV cell has SQuAD's answers as JSON, or as Python prints them. */
function withSquadAnswers(stored: unknown): unknown {
  return typeof stored === 'string' && /['"]answer_start['"]:/.test(stored) ? unpack(stored) : stored
}

/** Empty for a row that is to be skipped. */
export function readAnswers(
  entry: Entry<Row>,
  { answer, longform }: QuestionFields,
  { notes, faults }: RunContext,
): string[] {
  const { value: row, location } = entry
  const column = answer ?? (longform ? 'longform_answer' : cell(row, 'answers') === undefined ? 'answer' : 'answers')
  const value = withSquadAnswers(cell(row, column))
  if (value === undefined && longform) return []
  if (cellOf(row, column) === undefined) {
    if (answer === undefined && findColumn(row, 'answers') !== undefined) return []
    const fix = `Name the column that holds the answer, as in { answer: 'label' }, or give { inferenceOnly: true }.`
    throw missingColumn(row, column, location, fix, 'answer')
  }
  // A path such as `answers.text.0` runs out in a question that has no answer.
  if (!hasColumn(row, column)) return []
  const list = isRecord(value) && Array.isArray(value.text) ? value.text : value
  const trained: unknown = Array.isArray(list) ? list[0] : list
  const isEmptyList = Array.isArray(list) && list.length === 0
  if (!isEmptyList && (trained == null || Number.isNaN(trained))) faults.add(NULL_ANSWER, location)
  if (Array.isArray(list))
    return list.map((each) => (isRecord(each) ? strip(asText(entry, column, each.text)) : asPythonPrints(each)))
  if (isRecord(value)) notes.add(`Where ${quote(column)} holds an object, the answer is what Python prints for that.`)
  return [asPythonPrints(value)]
}

export function readNeighbors(entry: Entry<Row>, fields: QuestionFields): string[] {
  const { value: row, location } = entry
  const write = (column: string, title: unknown, source: unknown): string =>
    `title: ${asPythonPrints(title ?? '')}, source: ${asText(entry, column, source)}`
  const fix = `neighborSource: '${fields.neighborSource}' reads it. Choose another source, or add the column.`
  if (fields.neighborSource === 'bert') {
    const column = 'bert_pretrain_corpus_neighbours'
    return readList(entry, column, fix).map((each) => `source: ${asText(entry, column, each)}`)
  }
  const passage = (column: string, each: unknown, title?: unknown): string =>
    isRecord(each) ? write(column, each.title, each.text) : write(column, title, each)
  if (fields.neighborSource === 'retrieved') return readList(entry, 'ctxs', fix).map((each) => passage('ctxs', each))

  if (fields.context === undefined) {
    const gold = cell(row, 'sub-paragraphs')
    if (Array.isArray(gold) && gold.length === 2) return [write('sub-paragraphs', gold[0], gold[1])]
    if (Array.isArray(gold)) throw wrongKind(entry, 'sub-paragraphs', gold, 'just a title and a source')
    if (gold !== undefined) return [write('sub-paragraphs', '', gold)]
    const news = fields.fixNewsqa === false ? undefined : cell(row, 'sub_paragraph')
    if (news !== undefined) return [write('sub_paragraph', '', news)]
  }
  const column = fields.context ?? 'context'
  const context = fields.context
    ? readColumn(row, column, location, 'Check the option context.', 'context')
    : cell(row, column)
  if (context == null) return [write(column, '', '')]
  return [context].flat().map((each) => passage(column, each, cell(row, 'title')))
}
