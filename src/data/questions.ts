import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { InputError, UsageError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import type { Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is, oneOf } from '../core/options.js'
import { withRecipe } from '../core/recipe.js'
import { isRecord, kindOf } from '../core/values.js'
import { asRow, holdsValue, missingColumn, type Row } from '../io/columns.js'
import { openSource, type Source } from '../io/source.js'
import { readSpans, withSpans } from './answer-spans.js'
import { NO_ANSWER } from './conversations/faults.js'
import { DATASET_RULES, type DatasetOptions } from './dataset.js'
import { dropRow } from './groups.js'
import { readEach } from './misfits.js'
import { readAnswers, readNeighbors, readQuestion, type QuestionFields } from './question-fields.js'
import { isSquad, unnestSquad } from './squad.js'

/** With the other columns of its row. */
export interface Question {
  question: string
  /** What is trained: a space, then the first of `answers`. Null with `inferenceOnly`. */
  answer: string | null
  /** Every answer that counts as right. */
  answers: string[]
  /** As the prompt has them: `title: T, source: S`. */
  neighbors: string[]
  /** From a path such as `nq/nq_QA_train.json`, or else the row's own. */
  task?: string
  [column: string]: unknown
}

export interface QuestionsOptions extends DatasetOptions, QuestionFields {}

export const NO_ANSWERS: RowFault = {
  ...NO_ANSWER,
  cause: 'The list of answers is empty, as it is for the unanswerable questions of SQuAD 2.0.',
  fix: 'To train on these rows, give them an answer that says so. Otherwise drop them.',
}

/** Questions with their answers and neighbors, from Megatron, SQuAD and Natural Questions rows. */
export function questions(source: Source<object>, options: QuestionsOptions = {}): Handle<Question> {
  checkOptions('questions', options, {
    question: is.string,
    answer: is.string,
    context: is.string,
    neighborSource: oneOf('gold', 'retrieved', 'bert'),
    fixNewsqa: is.boolean,
    longform: is.boolean,
    inferenceOnly: is.boolean,
    ...DATASET_RULES,
  })
  if (options.context !== undefined && (options.neighborSource ?? 'gold') !== 'gold')
    throw new UsageError('questions: context and neighborSource both say where the neighbors are. Give only one.')
  if (options.inferenceOnly && (options.longform || options.answer !== undefined))
    throw new UsageError('questions: inferenceOnly reads no answer, so it cannot go with answer or longform.')

  const recognises = (row: Row): boolean => isSquad(row) || holdsValue(row, options.question ?? 'question')
  // `expect.rows` counts questions, so it waits until a nested file is taken apart.
  const stored = openSource('questions', source, {
    ...options,
    recognises,
    expect: { ...options.expect, rows: undefined },
  })
  const flat = createHandle({ ...stored, read: (context) => unnestSquad(stored, context) })
  const feed = openSource('questions', flat, { expect: { rows: options.expect?.rows } })
  const read: Feed<Question>['read'] = (context) =>
    readEach(feed.read(context), context, (entry) => toQuestion(asRow(entry), options, context))
  return createHandle(withRecipe({ step: 'questions', args: [stored.origin, options] }, { ...feed, read }))
}

function toQuestion(entry: Entry<Row>, fields: QuestionFields, context: RunContext): Entry<Question> | undefined {
  const { value: row, location } = entry
  const question = readQuestion(entry, fields)
  const answers = fields.inferenceOnly ? [] : withSpans(readAnswers(entry, fields, context), readSpans(row, fields))
  if (answers.length === 0 && !fields.inferenceOnly) {
    if (fields.longform) context.notes.add('With longform, the rows without a longform_answer were left out.')
    else dropRow(context, NO_ANSWERS, entry)
    return undefined
  }
  const task = /([^\\/]+)_QA_(?:train|dev)\.json[^\\/]*$/.exec(location.file ?? '')?.[1]
  const answer = fields.inferenceOnly ? null : ` ${answers[0]}`
  const neighbors = readNeighbors(entry, fields)
  return { value: { ...row, question, answer, answers, neighbors, ...(task !== undefined && { task }) }, location }
}

function isTexts(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((each) => typeof each === 'string')
}

/** An item from `questions`, or one like it that the user made, with an answer. */
export function asAnswered({ value, location }: Entry<unknown>): Question & { answer: string } {
  const fix = 'Read the rows with questions(source).'
  if (!isRecord(value)) throw new InputError(`This item is ${kindOf(value)}, not a question.`, { location, fix })
  const { question, answer, answers, neighbors } = value
  const lacking = ['question', 'neighbors', 'answer'].find((name) => value[name] === undefined)
  if (lacking) throw missingColumn(value, lacking, location, fix)
  if (answer === null)
    throw new InputError('This question has no answer.', { location, fix: 'Read the rows without inferenceOnly.' })
  if (typeof question !== 'string' || typeof answer !== 'string' || !isTexts(neighbors))
    throw new InputError('Its question and answer must be text, and its neighbors a list of texts.', { location, fix })
  return { ...value, question, answer, neighbors, answers: isTexts(answers) && answers.length > 0 ? answers : [answer] }
}
